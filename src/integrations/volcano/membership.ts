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
import type { NetworkTopology } from './objects.js'
import { ResourceSum, totalRequestsOf } from './scheduler/amounts.js'

// How a pod joins a Volcano gang: it names a PodGroup, or Volcano creates an implicit one for its owner.

export const GROUP_ANNOTATION = 'scheduling.k8s.io/group-name'
export const QUEUE_ANNOTATION = 'scheduling.volcano.sh/queue-name'
const MIN_MEMBER_ANNOTATION = 'scheduling.volcano.sh/group-min-member'
/** The name prefix of the PodGroups that Volcano creates for pods that name none. */
const IMPLICIT_PREFIX = 'podgroup-'

export function isImplicit(name: string): boolean {
  return /^podgroup-[0-9a-f]{8}-/.test(name)
}

/** Finds a pod that names this PodGroup but is not a member, because it asks for another scheduler. */
export function podWithOtherScheduler({ group }: Gang, { shapes }: Cluster): Pod | undefined {
  const hasOtherScheduler = ({ annotations, schedulerName }: PodShape) =>
    schedulerName !== VOLCANO_SCHEDULER && own(annotations, GROUP_ANNOTATION) === group.name
  const inNamespace = shapes.selectedBy(podsSelectedBy({}, group.namespace))
  return inNamespace.filter(hasOtherScheduler).flatMap(({ pods }) => [...pods])[0]
}

/** The name of the implicit PodGroup, which all pods of one owner share. */
export function implicitGroupName({ shape }: Pod, owner: Workload): string {
  return IMPLICIT_PREFIX + (shape.controller?.uid ?? madeUpUid(owner.kind, owner.namespace, owner.name))
}

export const TOPOLOGY_ANNOTATIONS = ['mode', 'highest-tier'].map((name) => `volcano.sh/network-topology-${name}`)

/** The network topology that a pod asks for its implicit PodGroup. A value that is not valid counts as absent. */
function annotatedTopology(annotations: PodShape['annotations']): NetworkTopology | undefined {
  const [mode, tier] = TOPOLOGY_ANNOTATIONS.map((key) => own(annotations, key))
  if (mode === undefined && tier === undefined) return undefined
  const highestTierAllowed = /^[+-]?\d+$/.test(tier ?? '') ? Number(tier) : undefined
  return { mode: mode?.toLowerCase() === 'soft' ? 'soft' : 'hard', highestTierAllowed }
}

/** The spec of an implicit PodGroup. Volcano derives it from the first pod and from its owner's annotation. */
export function implicitSpec(pod: Pod, owner: Workload): VolcanoGangSpec {
  const { annotations, spec, controller } = pod.shape
  const written = [owner, owner.root].map(({ metadata }) => own(metadata.annotations, MIN_MEMBER_ANNOTATION))
  const minMember = Number((controller && written.find((text) => /^\d+$/.test(text ?? ''))) ?? 1)
  return {
    minMember,
    minResources: new ResourceSum().add(totalRequestsOf([pod]), minMember),
    queue: own(annotations, QUEUE_ANNOTATION),
    priorityClassName: spec.priorityClassName,
    networkTopology: annotatedTopology(annotations),
  }
}
