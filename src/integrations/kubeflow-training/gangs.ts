import type { Cluster } from '../../cluster/cluster.js'
import { own, sumOf } from '../../kube/collections.js'
import type { KubeObject } from '../../kube/kinds.js'
import type { PodSpec, PodTemplate, ResourceList } from '../../kube/objects/pod.js'
import type { Amounts } from '../../kube/requests.js'
import {
  containerRequests,
  GROUP_ANNOTATION,
  inPodGroup,
  makesPodGroups,
  minResourcesOf,
  podGroupObject,
  VOLCANO_SCHEDULER,
} from '../volcano/operators.js'
import { isOfMpiOperator, type Role, rolesOf } from './frameworks.js'
import type { TrainingJobObject } from './objects.js'
import type { RolePodSet } from './pod-sets.js'

// Gang scheduling is a flag of the operator, so it is told from the job's own settings and from the cluster.

function queueOf(job: TrainingJobObject): string | undefined {
  const annotated = isOfMpiOperator(job) ? own(job.metadata.annotations, 'scheduling.volcano.sh/queue-name') : undefined
  return job.spec?.runPolicy?.schedulingPolicy?.queue || annotated
}

/** Whether the job has settings that only a gang scheduler reads. Kueue reads the priority class too. */
export function hasGangSettings({ spec }: TrainingJobObject): boolean {
  const { minAvailable, minResources, scheduleTimeoutSeconds } = spec?.runPolicy?.schedulingPolicy ?? {}
  return (minAvailable ?? minResources ?? scheduleTimeoutSeconds) !== undefined
}

/** Whether a new job is taken to get a PodGroup of Volcano's. */
export function usesVolcano(job: TrainingJobObject, cluster: Cluster): boolean {
  if (makesPodGroups(job.apiVersion, cluster)) return true
  const templates = rolesOf(job).map(({ template }) => template)
  if (templates.some((template) => own(template?.metadata?.annotations, GROUP_ANNOTATION))) return false
  const named = templates.flatMap((template) => template?.spec?.schedulerName || [])
  if (named.length > 0) return named.includes(VOLCANO_SCHEDULER)
  return queueOf(job) !== undefined || (hasGangSettings(job) && cluster.objects.count('Queue') > 0)
}

/** The training operator reads a container's limits only if it has no requests at all. */
function requestsOrLimits({ containers = [] }: PodSpec = {}): Amounts {
  const either = containers.map(({ resources }) => ({
    resources: { requests: resources?.requests ?? resources?.limits },
  }))
  return containerRequests({ containers: either })
}

/** The resources of the first `minMember` pods, in the order of their priority. */
function minimumOf(job: TrainingJobObject, minMember: number, { objects }: Cluster): ResourceList {
  const priorityOf = ({ template }: Role) =>
    objects.get('PriorityClass', template?.spec?.priorityClassName ?? '')?.value ?? 0
  const requestsOf = isOfMpiOperator(job) ? containerRequests : requestsOrLimits
  let left = minMember
  return minResourcesOf(
    rolesOf(job)
      .sort((a, b) => priorityOf(b) - priorityOf(a))
      .map(({ template, replicas }) => {
        const count = Math.min(left, replicas)
        left -= count
        return [requestsOf(template?.spec), count]
      }),
  )
}

export function podGroupOf(job: TrainingJobObject, cluster: Cluster): KubeObject {
  const { minAvailable, minResources, priorityClass } = job.spec?.runPolicy?.schedulingPolicy ?? {}
  const roles = rolesOf(job)
  const minMember = minAvailable ?? sumOf(roles, ({ replicas }) => replicas)
  const ofTemplates = isOfMpiOperator(job) ? roles.map(({ template }) => template?.spec?.priorityClassName) : []
  return podGroupObject(job.metadata.name, job.metadata.namespace, {
    minMember,
    minResources: minResources ?? minimumOf(job, minMember, cluster),
    queue: queueOf(job),
    priorityClassName: [priorityClass, ...ofTemplates].find(Boolean),
  })
}

/** The pod set as a part of the job's gang. */
export function inGang(podSet: RolePodSet, job: TrainingJobObject): RolePodSet {
  const ofTrainingOperator = isOfMpiOperator(job) ? {} : { task: podSet.role.type, keepsScheduler: true }
  const complete = (template: PodTemplate) =>
    inPodGroup(podSet.complete?.(template) ?? template, { group: job.metadata.name, ...ofTrainingOperator })
  return { ...podSet, complete }
}
