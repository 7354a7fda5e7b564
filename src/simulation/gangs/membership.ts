import type { Cluster } from '../../cluster/cluster.js'
import type { Pod } from '../../cluster/pod.js'
import { podsSelectedBy } from '../../cluster/pod-query.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { ObjectStore } from '../../cluster/store.js'
import { own } from '../../kube/collections.js'
import { VOLCANO_SCHEDULER } from '../../kube/well-known.js'
import { amountsIn, requestsOf, Sum } from '../../scheduler/gangs/amounts.js'
import type { Gang, GroupName, Terms } from '../../scheduler/gangs/gang.js'
import type { Workload } from '../workloads/workload.js'

export const GROUP_ANNOTATION = 'scheduling.k8s.io/group-name'
const QUEUE_ANNOTATION = 'scheduling.volcano.sh/queue-name'
const MIN_MEMBER_ANNOTATION = 'scheduling.volcano.sh/group-min-member'
/** Of the groups that Volcano makes for pods that name none. */
const IMPLICIT_PREFIX = 'podgroup-'

type PodFields = Pick<PodShape, 'namespace' | 'annotations' | 'spec'>

export function isImplicit(name: string): boolean {
  return /^podgroup-[0-9a-f]{8}-/.test(name)
}

/** The group that a pod says it belongs to. */
export function groupNamedBy({ namespace, annotations, spec }: PodFields): GroupName | undefined {
  if (spec.schedulerName === VOLCANO_SCHEDULER) {
    const name = own(annotations, GROUP_ANNOTATION)
    return name ? { kind: 'VolcanoPodGroup', namespace, name } : undefined
  }
  const { schedulingGroup, workloadRef } = spec
  if (schedulingGroup?.podGroupName) return { kind: 'PodGroup', namespace, name: schedulingGroup.podGroupName }
  if (!workloadRef?.name) return undefined
  const { name, podGroup: part, podGroupReplicaKey: replica } = workloadRef
  return { kind: 'Workload', namespace, name, part, replica }
}

/** A pod that names Volcano's group, and is no member since it goes to another scheduler. */
export function strayOf({ group, isVolcano }: Gang, { shapes }: Cluster): Pod | undefined {
  const isStray = ({ annotations, schedulerName }: PodShape) =>
    isVolcano && schedulerName !== VOLCANO_SCHEDULER && own(annotations, GROUP_ANNOTATION) === group.name
  const inNamespace = shapes.selectedBy(podsSelectedBy({}, group.namespace))
  return inNamespace.filter(isStray).flatMap(({ pods }) => [...pods])[0]
}

/** The pods of one owner share a group. */
export function implicitGroupOf(uid: string, namespace: string): GroupName {
  return { kind: 'VolcanoPodGroup', namespace, name: IMPLICIT_PREFIX + uid }
}

/** Volcano takes them from the first pod, and its owner's annotation. */
export function implicitTerms(pod: Pod, owner: Workload): Terms {
  const { annotations, spec, controller } = pod.shape
  const written = [owner, owner.root].map(({ metadata }) => own(metadata.annotations, MIN_MEMBER_ANNOTATION))
  const minMember = Number((controller && written.find((text) => /^\d+$/.test(text ?? ''))) ?? 1)
  return {
    minMember,
    minResources: new Sum().add(requestsOf([pod]), minMember),
    queue: own(annotations, QUEUE_ANNOTATION),
    priorityClassName: spec.priorityClassName,
  }
}

/** What the group's object asks for, if it exists. One of Kubernetes' own with the `basic` policy asks for nothing. */
export function storedTerms(objects: ObjectStore, { kind, name, namespace, part }: GroupName): Terms | undefined {
  if (kind === 'Workload') {
    const group = objects.get(kind, name, namespace)?.spec?.podGroups?.find((each) => each.name === part)
    return group && { minMember: group.policy?.gang?.minCount ?? 0 }
  }
  if (kind === 'PodGroup') {
    const group = objects.get(kind, name, namespace)
    return group && { minMember: group.spec?.schedulingPolicy?.gang?.minCount ?? 0 }
  }
  const group = objects.get(kind, name, namespace)
  if (!group) return undefined
  const { minMember = 0, minTaskMember = {}, minResources, queue, priorityClassName } = group.spec ?? {}
  const succeeded = group.status?.succeeded ?? 0
  return {
    minMember,
    // The status does not say of which tasks the finished pods were.
    minTaskMember: new Map(succeeded > 0 ? [] : Object.entries(minTaskMember)),
    minResources: minResources && amountsIn(minResources),
    queue,
    priorityClassName,
    succeeded: new Map([['', succeeded]]),
  }
}
