import type { Cluster } from '../../cluster/cluster.js'
import type { Pod } from '../../cluster/pod.js'
import { compareText, groupBy, own } from '../../kube/collections.js'
import type { ObjectOf } from '../../kube/kinds.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { PodSpec, PodTemplate, ResourceList } from '../../kube/objects/pod.js'
import { formatAmount } from '../../kube/quantity.js'
import { type Amounts, containerTotals } from '../../kube/requests.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { TASK_KEY, VOLCANO_SCHEDULER } from './gang.js'
import { GROUP_ANNOTATION, isImplicit } from './membership.js'
import { PodGroups } from './pod-groups.js'
import { ResourceSum } from './scheduler/amounts.js'

// How another add-on's operator has Volcano schedule its pods as a gang.

export { GROUP_ANNOTATION, VOLCANO_SCHEDULER }

type PodGroupObject = ObjectOf<'VolcanoPodGroup'>
export type PodGroupSpec = NonNullable<PodGroupObject['spec']>

/** The PodGroup that an operator makes. Once it has the operator's object as its controller, it has no row of its own. */
export function podGroupObject(name: string, namespace: string | undefined, spec: PodGroupSpec): PodGroupObject {
  return { apiVersion: 'scheduling.volcano.sh/v1beta1', kind: 'PodGroup', metadata: { name, namespace }, spec }
}

interface Membership {
  /** The name of the PodGroup, which also says what the pod's queue is. */
  readonly group: string
  readonly task?: string | undefined
  /** Set for an operator that leaves a `schedulerName` which the template has. */
  readonly keepsScheduler?: boolean
}

/** The template, with what makes its pods members of a PodGroup. */
export function inPodGroup({ metadata, spec }: PodTemplate, { group, task, keepsScheduler }: Membership): PodTemplate {
  const annotations = { ...metadata?.annotations, [GROUP_ANNOTATION]: group, ...(task && { [TASK_KEY]: task }) }
  const schedulerName = (keepsScheduler && spec?.schedulerName) || VOLCANO_SCHEDULER
  return { metadata: { ...metadata, annotations }, spec: { ...spec, schedulerName } }
}

/** What a pod's containers request, a limit standing in for an absent request. Most operators leave out init containers. */
export function containerRequests({ containers = [] }: PodSpec = {}): Amounts {
  const defaulted = containers.map(({ resources }) => ({
    resources: { requests: { ...resources?.limits, ...resources?.requests } },
  }))
  return containerTotals({ containers: defaulted }, 'requests')
}

/** A PodGroup's `minResources`, from what each sort of pod requests and how many of them the gang needs. */
export function minResourcesOf(pods: readonly (readonly [requests: Amounts, count: number])[]): ResourceList {
  const sum = new ResourceSum()
  for (const [requests, count] of pods) if (count > 0) sum.add(requests, count)
  const sorted = [...sum].sort(([a], [b]) => compareText(a, b))
  return Object.fromEntries(sorted.map(([resource, amount]) => [resource, formatAmount(resource, amount)]))
}

/** The input's PodGroups, by the API version of their owners. */
class GroupMakers {
  readonly byApiVersion: () => ReadonlyMap<string | undefined, readonly PodGroupObject[]>

  constructor({ objects }: Cluster) {
    this.byApiVersion = objects.derived(['VolcanoPodGroup'], () => {
      // A group that was made in this run has no uid.
      const stored = objects
        .list('VolcanoPodGroup')
        .filter(({ metadata }) => metadata.uid && !isImplicit(metadata.name))
      return groupBy(stored, ({ metadata }) => controllerOf(metadata)?.apiVersion)
    })
  }
}

/** Whether the input shows that the operator of this API version was started with Volcano, which holds for all its objects. */
export function makesPodGroups(apiVersion: string, cluster: Cluster): boolean {
  return cluster.part(GroupMakers).byApiVersion().has(apiVersion)
}

/** Whether the input shows that the operator of this API version splits its PodGroups into sub-groups. */
export function makesSubGroups(apiVersion: string, cluster: Cluster): boolean {
  const groups = cluster.part(GroupMakers).byApiVersion().get(apiVersion) ?? []
  return groups.some(({ spec }) => spec?.subGroupPolicy?.length)
}

/** Whether an operator has put these pods of the input into this PodGroup. `undefined` if there are none. */
export function areInPodGroup(pods: readonly Pod[], group: string): boolean | undefined {
  return pods.length > 0 ? pods.some(({ shape }) => own(shape.annotations, GROUP_ANNOTATION) === group) : undefined
}

/** The gang of a PodGroup, for an operator that makes no pods until Volcano has admitted it. */
export function gangOfPodGroup(name: string, namespace: string, cluster: Cluster): Gang {
  return cluster.part(PodGroups).named(namespace, name)
}

/** Notes that an operator's flag was told from an applied object's settings, unless the input shows it. */
export function noteAssumedGang({ apiVersion, kind, origin, deps: { cluster } }: Workload): void {
  if (!origin || makesPodGroups(apiVersion, cluster)) return
  const message = `The operator of ${kind}s is taken to run with gang scheduling by Volcano, as their settings suggest.`
  cluster.notes.add('assumed-gang', message)
}
