import type { Cluster } from '../../cluster/cluster.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { Field } from '../../kube/validation/field.js'
import { caveatsOf } from '../../simulation/operators/caveats.js'
import { frameworkOf, isOfMpiOperator, rolesOf } from './frameworks.js'
import { hasGangSettings, usesVolcano } from './gangs.js'
import type { TrainingJobObject } from './objects.js'

/** What the CRD and the training operator's webhook refuse. */
export function checkTrainingJob(job: TrainingJobObject, root: Field): void {
  const { field, container, types, single } = frameworkOf(job)
  const specs = root.at('spec', field)
  if (job.spec && !job.spec[field]) specs.refuse('is required')
  for (const { key, replicas, template } of container ? rolesOf(job) : []) {
    if (types) specs.at(key).oneOf(key, types)
    if (key === single && replicas !== 1) specs.at(key, 'replicas').refuse(`must be 1, not ${replicas}`)
    if (!template?.spec?.containers?.some(({ name }) => name === container))
      specs.at(key, 'template', 'spec', 'containers').refuse(`must have a container named ${container}`)
  }
}

/** The API server accepts these faults in an MPIJob, and the MPI operator then makes no pods. */
function mpiFault(job: TrainingJobObject): string | undefined {
  const roles = rolesOf(job)
  if (roles.find(({ key }) => key === 'Launcher')?.replicas !== 1) return 'it needs exactly one Launcher'
  if (roles.some(({ replicas }) => replicas === 0)) return 'Worker needs at least one replica'
  const odd = roles.find(({ restartPolicy }) => restartPolicy !== 'Never' && restartPolicy !== 'OnFailure')
  return odd && `the restartPolicy of ${odd.key} must be Never or OnFailure`
}

export function trainingCaveats(job: TrainingJobObject, cluster: Cluster): Caveat[] {
  const title = `${job.kind} ${keyOf(job.metadata)}`
  const { managedBy } = job.spec?.runPolicy ?? {}
  const fault = isOfMpiOperator(job) ? mpiFault(job) : undefined
  return caveatsOf([
    fault && `The MPI operator makes no pods for ${title}: ${fault}. Mend that first.`,
    hasGangSettings(job) &&
      !usesVolcano(job, cluster) &&
      `${title} has a schedulingPolicy, and of the gang schedulers only Volcano is modelled. If the operator uses that, set schedulerName: volcano; if it uses none, remove the policy.`,
    managedBy &&
      !managedBy.startsWith('kubeflow.org/') &&
      `${title} is managed by ${managedBy}, which may run it in another cluster. Plan it there, without managedBy.`,
  ])
}
