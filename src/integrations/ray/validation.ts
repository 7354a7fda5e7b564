import type { KubeObject } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { Field } from '../../kube/validation/field.js'
import { listOf, open, struct } from '../../kube/validation/layout.js'
import { podTemplate } from '../../kube/validation/layouts/pod.js'
import { caveatsOf } from '../../simulation/operators/caveats.js'
import { VOLCANO_SCHEDULER } from '../volcano/operators.js'
import { schedulerAskedFor } from './gangs.js'
import { UNBOUNDED } from './groups.js'
import type { ClusterSpec, RayJobObject } from './objects.js'
import { selectedCluster } from './submitter.js'

const group = open(struct({}, { template: podTemplate }))

/** KubeRay adds fields often, so only its pod templates are checked for misspelt ones. */
export const clusterLayout = open(struct({}, { headGroupSpec: group, workerGroupSpecs: listOf(group) }))

/** What the CRD requires. */
export function checkClusterSpec(spec: ClusterSpec | undefined, field: Field): void {
  if (!spec) return
  if (!spec.headGroupSpec?.template) field.at('headGroupSpec', 'template').refuse('is required')
  field.at('workerGroupSpecs').each(spec.workerGroupSpecs, ({ groupName, template }, at) => {
    if (groupName === undefined) at.at('groupName').refuse('is required')
    if (!template) at.at('template').refuse('is required')
  })
}

/** The API server accepts these faults, and the controller of a recent KubeRay then makes no pods. */
function clusterFault({ workerGroupSpecs: groups = [], enableInTreeAutoscaling }: ClusterSpec): string | undefined {
  const faults = groups.map(({ groupName, minReplicas = 0, maxReplicas = UNBOUNDED, suspend }, position) => {
    if (minReplicas > maxReplicas) return `worker group ${groupName} has minReplicas above its maxReplicas`
    if (suspend && enableInTreeAutoscaling) return `worker group ${groupName} is suspended under the autoscaler`
    const isRepeated = groups.findIndex((other) => other.groupName === groupName) < position
    return isRepeated ? `two worker groups are named ${groupName}` : undefined
  })
  return faults.find(Boolean)
}

export function jobFault(job: RayJobObject): string | undefined {
  const { rayClusterSpec, suspend, shutdownAfterJobFinishes } = job.spec ?? {}
  if (!rayClusterSpec && !selectedCluster(job)) return 'it has neither a rayClusterSpec nor a selected cluster'
  return suspend && !shutdownAfterJobFinishes ? 'it is suspended without shutdownAfterJobFinishes' : undefined
}

/** What the real KubeRay may do otherwise with an applied object, whose clusters have this spec. */
export function rayCaveats(
  { kind, metadata, spec: own }: KubeObject & { readonly spec?: { readonly managedBy?: string | undefined } },
  spec: ClusterSpec = {},
  ownFault?: string,
): Caveat[] {
  const title = `${kind} ${keyOf(metadata)}`
  const longest = kind === 'RayCluster' ? 53 : 47
  const tooLong = metadata.name.length > longest ? `its name has more than ${longest} characters` : undefined
  const fault = ownFault ?? clusterFault(spec) ?? tooLong
  const scheduler = schedulerAskedFor(metadata.labels)
  return caveatsOf([
    fault && `A recent KubeRay makes no pods for ${title}: ${fault}. Mend that first.`,
    scheduler &&
      scheduler !== VOLCANO_SCHEDULER &&
      `The labels of ${title} ask for gang scheduling by ${scheduler}, which is not modelled. Remove them to see whether its pods fit.`,
    own?.managedBy &&
      own.managedBy !== 'ray.io/kuberay-operator' &&
      `${title} is managed by ${own.managedBy}, which may run it in another cluster. Plan it there, without managedBy.`,
    spec.historyServerOptions &&
      `The collector that historyServerOptions adds to each pod of ${title} is not modelled. Add it to the templates to plan with it.`,
    spec.gcsFaultToleranceOptions?.storage &&
      `The volume that gcsFaultToleranceOptions.storage gives the head of ${title} is not modelled. Add it to the template to plan with it.`,
  ])
}
