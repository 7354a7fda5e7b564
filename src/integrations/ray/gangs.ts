import type { Cluster } from '../../cluster/cluster.js'
import { own, sumOf } from '../../kube/collections.js'
import type { KubeObject } from '../../kube/kinds.js'
import type { Labels, Metadata } from '../../kube/objects/meta.js'
import type { PodSpec, PodTemplate } from '../../kube/objects/pod.js'
import type { OperatedPodSet } from '../../simulation/operators/pod-set.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import {
  containerRequests,
  inPodGroup,
  makesPodGroups,
  makesSubGroups,
  minResourcesOf,
  podGroupObject,
  VOLCANO_SCHEDULER,
} from '../volcano/operators.js'
import { podCountOf } from './groups.js'
import type { ClusterSpec } from './objects.js'

// KubeRay's batch scheduling. The scheduler is a flag of the operator, so it is told from the labels that only it reads.

const QUEUE_LABEL = 'volcano.sh/queue-name'
const TOPOLOGY_LABEL = 'volcano.sh/network-topology-mode'
const TIER_LABEL = 'volcano.sh/network-topology-highest-tier-allowed'
const PRIORITY_LABEL = 'ray.io/priority-class-name'

const SCHEDULER_BY_LABEL: readonly (readonly [label: string, scheduler: string])[] = [
  [QUEUE_LABEL, VOLCANO_SCHEDULER],
  [TOPOLOGY_LABEL, VOLCANO_SCHEDULER],
  ['yunikorn.apache.org/app-id', 'yunikorn'],
  ['yunikorn.apache.org/queue', 'yunikorn'],
  ['kai.scheduler/queue', 'kai-scheduler'],
  ['ray.io/gang-scheduling-enabled', 'scheduler-plugins-scheduler'],
]

/** The batch scheduler that an object's labels ask for. */
export function schedulerAskedFor(labels: Labels | undefined): string | undefined {
  const [, scheduler] = SCHEDULER_BY_LABEL.find(([label]) => own(labels, label) !== undefined) ?? []
  return own(labels, 'ray.io/scheduler-name') || scheduler
}

/** The batch scheduler for a new cluster, if there is one. */
export function schedulerOf({ labels }: Metadata, cluster: Cluster): string | undefined {
  return makesPodGroups('ray.io/v1', cluster) ? VOLCANO_SCHEDULER : schedulerAskedFor(labels)
}

export function podGroupName(owner: string): string {
  return `ray-${owner}-pg`
}

/** The gang is the head and the workers, or with the autoscaler their minimum. A submitter only adds to its resources. */
export function podGroupOf({ name, namespace, labels }: Metadata, spec: ClusterSpec, submitter?: PodSpec): KubeObject {
  const groups = (spec.workerGroupSpecs ?? []).filter(({ suspend }) => !suspend)
  const isElastic = spec.enableInTreeAutoscaling
  const workers = groups.map((group) => {
    // The resources follow the replicas as they are written, even outside the group's bounds.
    const unbounded = { ...group, minReplicas: 0, maxReplicas: undefined }
    const count = isElastic ? podCountOf(group, 0) : podCountOf(unbounded)
    return [containerRequests(group.template?.spec), count] as const
  })
  const single = [spec.headGroupSpec?.template?.spec, submitter].map((pod) => [containerRequests(pod), 1] as const)
  const mode = own(labels, TOPOLOGY_LABEL)
  const tier = own(labels, TIER_LABEL) ?? ''
  const highestTierAllowed = /^\d+$/.test(tier) ? Number(tier) : undefined
  return podGroupObject(podGroupName(name), namespace, {
    minMember: 1 + sumOf(groups, (group) => podCountOf(group, isElastic ? 0 : undefined)),
    minResources: minResourcesOf([...single, ...workers]),
    queue: own(labels, QUEUE_LABEL),
    priorityClassName: own(labels, PRIORITY_LABEL),
    networkTopology: mode === undefined ? undefined : { mode, highestTierAllowed },
  })
}

/** Sub-groups of one pod change nothing, so only an applied cluster with replicas of several hosts is in doubt. */
export function doubtSubGroups(root: Workload, { workerGroupSpecs = [] }: ClusterSpec): void {
  const { cluster, doubts } = root.deps
  const multiHost = workerGroupSpecs.find(({ numOfHosts = 1, suspend }) => numOfHosts > 1 && !suspend)
  if (!root.origin || !multiHost || !makesSubGroups('ray.io/v1', cluster)) return
  const message = `This cluster's KubeRay writes a subGroupPolicy, which is not modelled. It may tie together the hosts of each replica in worker group ${multiHost.groupName} of ${root.title}.`
  doubts.raise({ code: 'volcano-configuration', message }, root)
}

/** The pod set as the batch scheduler changes it. `owner` is the name of the object that has the PodGroup. */
export function scheduledBy(
  schedulerName: string | undefined,
  podSet: OperatedPodSet,
  { owner, task }: { readonly owner: string; readonly task: string },
): OperatedPodSet {
  if (!schedulerName) return podSet
  const scheduled = (template: PodTemplate) =>
    schedulerName === VOLCANO_SCHEDULER
      ? inPodGroup(template, { group: podGroupName(owner), task })
      : { ...template, spec: { ...template.spec, schedulerName } }
  return { ...podSet, complete: (template) => scheduled(podSet.complete?.(template) ?? template) }
}
