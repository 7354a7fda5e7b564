import { Node } from '../../../cluster/node.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { getOrCreate, groupBy, own, sumOf } from '../../../kube/collections.js'
import type { NodeObject } from '../../../kube/objects/node.js'
import { amountOf } from '../../../kube/quantity.js'
import { repellingTaints } from '../../../kube/tolerations.js'
import { matchesNodeAffinity } from '../../../scheduler/plugins/node-affinity.js'
import { type PendingPodContext, pendingPodsOf } from '../trial-context.js'

// Guesses how many new nodes a workload needs. A trial confirms the guess, and bisection brings it down.

/** The scheduler spreads pods, and so leaves room that none can use. */
const SLACK = 1.25
/** So few nodes cost a trial no more than one does. */
const FEW = 8

export function takenByDaemons({ pods }: Node, resource: string): number {
  return sumOf(pods, ({ shape }) => (shape.isDaemon ? (shape.demands.requests.get(resource) ?? 0) : 0))
}

const queues = new WeakMap<PendingPodContext, ReadonlyMap<PodShape, readonly unknown[]>>()

/** The Pending pods that get a new node's room before the last pod of this shape does, by shape. */
function queueAhead(pending: PendingPodContext): ReadonlyMap<PodShape, readonly unknown[]> {
  return getOrCreate(queues, pending, () => {
    const { priority } = pending.shape
    const all = pendingPodsOf(pending.sim)
    const last = all.findLast(({ shape }) => shape === pending.shape)?.id ?? Number.POSITIVE_INFINITY
    const ahead = all.filter(
      ({ shape, id }) => shape.priority > priority || (shape.priority === priority && id <= last),
    )
    return groupBy(ahead, ({ shape }) => shape)
  })
}

/** Enough nodes from the template, which is a copy of `model`, for the workload's Pending pods and those ahead of them. */
export function estimateNodes(pending: PendingPodContext, model: Node, template: NodeObject): number {
  const node = new Node(template)
  const free = new Map<string, number>()
  const freeOf = (resource: string) =>
    getOrCreate(
      free,
      resource,
      () => amountOf(resource, own(template.status?.allocatable, resource) ?? 0) - takenByDaemons(model, resource),
    )
  const podsPerNode = ({ demands }: PodShape) => {
    const byResource = [...demands.requests].map(([resource, amount]) =>
      amount > 0 ? freeOf(resource) / amount : Number.POSITIVE_INFINITY,
    )
    return Math.floor(Math.min(freeOf('pods'), ...byResource))
  }
  const competes = ({ spec }: PodShape) =>
    matchesNodeAffinity(spec, node) && repellingTaints(node.taints, spec.tolerations).length === 0

  const { shape, wanted } = pending
  const queue = queueAhead(pending)
  // A gang that is not admitted has no pods yet.
  const ownPods = queue.get(shape)?.length ?? wanted
  const ofOthers = sumOf(queue, ([other, { length }]) => {
    const perNode = other !== shape && competes(other) ? podsPerNode(other) : 0
    return perNode > 0 ? length / perNode : 0
  })
  const mayNeedOneEach = shape.spec.affinity?.podAntiAffinity ?? shape.spec.resourceClaims ?? shape.demands.hostPorts[0]
  const ofOwn = ownPods / (mayNeedOneEach ? 1 : Math.max(1, podsPerNode(shape)))
  return Math.max(Math.ceil(SLACK * (ofOthers + ofOwn)), Math.min(FEW, wanted))
}
