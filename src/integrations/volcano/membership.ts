import type { Cluster } from '../../cluster/cluster.js'
import type { Pod } from '../../cluster/pod.js'
import { podsSelectedBy } from '../../cluster/pod-query.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { own } from '../../kube/collections.js'
import { madeUpUid } from '../../kube/uid.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { VolcanoGangSpec } from './gang.js'
import { VOLCANO_SCHEDULER } from './gang.js'
import { ResourceSum, requestsOf } from './scheduler/amounts.js'

// How a pod comes to be in one of Volcano's gangs: by naming a PodGroup, or in a group that Volcano makes for its owner.

export const GROUP_ANNOTATION = 'scheduling.k8s.io/group-name'
const QUEUE_ANNOTATION = 'scheduling.volcano.sh/queue-name'
const MIN_MEMBER_ANNOTATION = 'scheduling.volcano.sh/group-min-member'
/** Of the groups that Volcano makes for pods that name none. */
const IMPLICIT_PREFIX = 'podgroup-'

export function isImplicit(name: string): boolean {
  return /^podgroup-[0-9a-f]{8}-/.test(name)
}

/** A pod that names Volcano's group, and is no member since it goes to another scheduler. */
export function podWithOtherScheduler({ group }: Gang, { shapes }: Cluster): Pod | undefined {
  const hasOtherScheduler = ({ annotations, schedulerName }: PodShape) =>
    schedulerName !== VOLCANO_SCHEDULER && own(annotations, GROUP_ANNOTATION) === group.name
  const inNamespace = shapes.selectedBy(podsSelectedBy({}, group.namespace))
  return inNamespace.filter(hasOtherScheduler).flatMap(({ pods }) => [...pods])[0]
}

/** The pods of one owner share a group. */
export function implicitGroupName({ shape }: Pod, owner: Workload): string {
  return IMPLICIT_PREFIX + (shape.controller?.uid ?? madeUpUid(owner.kind, owner.namespace, owner.name))
}

/** Volcano takes it from the first pod, and its owner's annotation. */
export function implicitSpec(pod: Pod, owner: Workload): VolcanoGangSpec {
  const { annotations, spec, controller } = pod.shape
  const written = [owner, owner.root].map(({ metadata }) => own(metadata.annotations, MIN_MEMBER_ANNOTATION))
  const minMember = Number((controller && written.find((text) => /^\d+$/.test(text ?? ''))) ?? 1)
  return {
    minMember,
    minResources: new ResourceSum().add(requestsOf([pod]), minMember),
    queue: own(annotations, QUEUE_ANNOTATION),
    priorityClassName: spec.priorityClassName,
  }
}
