import type { Node } from '../cluster/node.js'
import { isMirror, type Pod } from '../cluster/pod.js'
import { PodShape } from '../cluster/pod-shape.js'
import { trialKeepingNotes } from '../cluster/trials.js'
import type { FindingCode } from '../kube/codes.js'
import { sumOf } from '../kube/collections.js'
import type { PodObject } from '../kube/objects/pod.js'
import { pendingResizeOf, resizeCondition, withHeldResources } from '../kube/pod-status.js'
import { describeAmount } from '../kube/quantity.js'
import { type Amounts, podRequests } from '../kube/requests.js'
import { listSome } from '../kube/wording.js'
import type { Simulation } from '../simulation/simulation.js'
import { type Judgement, judgeRunning } from './judgement.js'
import type { PendingResize, ResizedResource } from './results.js'
import type { Raised } from './verdict/verdict.js'
import type { Waits } from './waits.js'

// Explains an in-place resize that the kubelet holds up. It calls one `Infeasible` if the pod asks for more than the
// node's allocatable, and `Deferred` if the pod does not fit beside what the node's other pods have been given.

export const RESIZE_PENDING: Raised<FindingCode> = {
  code: 'resize-pending',
  message: 'An in-place resize is deferred or infeasible.',
}

const RESIZABLE = ['cpu', 'memory']

export function awaitsResize({ node, stored, terminating }: Pod): boolean {
  return node !== undefined && stored !== undefined && !terminating && pendingResizeOf(stored) !== undefined
}

/** What the kubelet has given a pod. Unlike the scheduler, it does not count what a deferred resize asks for. */
function heldBy({ stored, shape }: Pod): Amounts {
  return stored?.status?.containerStatuses || stored?.status?.initContainerStatuses
    ? podRequests(withHeldResources(stored.spec, stored))
    : shape.demands.requests
}

/** How much of a resource the scheduler counts on a node for resizes that the kubelet has not granted. */
export function askedByResizes({ pods }: Node, resource: string): number {
  return sumOf(pods.filter(awaitsResize), (pod) =>
    Math.max(0, (pod.shape.demands.requests.get(resource) ?? 0) - (heldBy(pod).get(resource) ?? 0)),
  )
}

function resourcesOf({ cluster }: Simulation, pod: Pod, stored: PodObject, node: Node): ResizedResource[] {
  const [held, asked] = [heldBy(pod), podRequests(stored.spec)]
  return RESIZABLE.filter((resource) => held.get(resource) !== asked.get(resource)).map((resource) => {
    const amounts = { resource, held: held.get(resource) ?? 0, asked: asked.get(resource) ?? 0 }
    if (!cluster.nodesByName.has(node.name)) return amounts
    const allocatable = cluster.index.resources.of(resource).allocatable[node.index] ?? 0
    const taken = sumOf(node.pods, (each) => heldBy(each).get(resource) ?? 0)
    return { ...amounts, allocatable, free: allocatable - taken }
  })
}

function lackOf({ held, asked, free }: ResizedResource): number {
  return free === undefined || asked <= held ? 0 : Math.max(0, asked - held - free)
}

function isTooLarge({ asked, allocatable }: ResizedResource): boolean {
  return allocatable !== undefined && asked > allocatable
}

function amounts(resources: readonly ResizedResource[], amountOf: (each: ResizedResource) => number): string {
  return resources.map((each) => `${describeAmount(each.resource, amountOf(each))} ${each.resource}`).join(' and ')
}

/** A few pods whose leaving makes the room, or none if that cannot be done. Each has an owner to replace it elsewhere. */
function neighboursToMove(pod: Pod, node: Node, short: readonly ResizedResource[]): Pod[] {
  const mayMove = ({ shape }: Pod) => !shape.isDaemon && !shape.isOwnerless && shape.priority <= pod.shape.priority
  const held = new Map(node.pods.filter((each) => each !== pod && mayMove(each)).map((each) => [each, heldBy(each)]))
  const lacks = new Map(short.map((each) => [each.resource, lackOf(each)]))
  const chosen: Pod[] = []
  while (lacks.size > 0) {
    const ranked = [...held].map(([neighbour, has]) => {
      const shares = [...lacks].map(([resource, lack]) => (has.get(resource) ?? 0) / lack)
      return { neighbour, has, help: sumOf(shares, (share) => Math.min(1, share)), size: sumOf(shares, Number) }
    })
    // The one that helps most, and of those the smallest.
    const [best] = ranked.sort((a, b) => b.help - a.help || a.size - b.size)
    if (!best?.help) return []
    chosen.push(best.neighbour)
    held.delete(best.neighbour)
    for (const [resource, lack] of lacks) {
      const left = lack - (best.has.get(resource) ?? 0)
      if (left > 0) lacks.set(resource, left)
      else lacks.delete(resource)
    }
  }
  return chosen
}

/** What would let the resize through on the pod's own node. */
function remediesInPlace(pod: Pod, node: Node, { reason, resources }: Omit<PendingResize, 'remedies'>): string[] {
  const short = resources.filter((each) => lackOf(each) > 0)
  // An infeasible resize that is not too large has another cause, which room does not mend.
  if (short.length === 0 || (reason === 'Infeasible' && !short.some(isTooLarge))) return []
  const neighbours = reason === 'Deferred' ? neighboursToMove(pod, node, short).map(({ key }) => key) : []
  const most = ({ held, free = 0 }: ResizedResource) => held + Math.max(0, free)
  return [
    ...(neighbours.length > 0
      ? [`free ${amounts(short, lackOf)} on ${node.name}, as by moving ${listSome(neighbours)} off it`]
      : []),
    ...(short.some(({ free = 0 }) => free > 0) ? [`ask for at most ${amounts(short, most)} in the whole pod`] : []),
  ]
}

/** "from 1 to 2 cpu", after a space. Empty if no request changes. */
export function describeResize(resources: readonly ResizedResource[]): string {
  const changes = resources.map(
    ({ resource, held, asked }) =>
      ` from ${describeAmount(resource, held)} to ${describeAmount(resource, asked)} ${resource}`,
  )
  return changes.join(' and')
}

function messageOf(node: Node, { reason, resources }: Omit<PendingResize, 'remedies'>): string {
  const start = `Its resize${describeResize(resources)} is ${reason.toLowerCase()}`
  const [tooLarge, short] = [resources.filter(isTooLarge), resources.filter((each) => lackOf(each) > 0)]
  if (resources.length === 0) return `${start}.`
  if (resources.some(({ free }) => free === undefined)) return `${start}, and the input lacks its node.`
  if (tooLarge.length > 0)
    return `${start}: ${node.name} has only ${amounts(tooLarge, ({ allocatable = 0 }) => allocatable)} allocatable.`
  if (reason === 'Infeasible')
    return `${start}, though ${node.name} is large enough. A static CPU or memory manager, swap or Windows can rule it out.`
  if (short.length > 0) return `${start}: ${node.name} has ${amounts(short, ({ free = 0 }) => Math.max(0, free))} free.`
  return `${start}, though ${node.name} seems to have the room now. Its kubelet tries again by itself.`
}

/** Judges a pod that `awaitsResize`. The fields about nodes say where a pod of the size that it asks for would fit. */
export function judgeResize(sim: Simulation, pod: Pod, waits: Waits): Judgement {
  const { cluster } = sim
  const { stored, node, shape } = pod
  const reason = stored && pendingResizeOf(stored)
  if (!stored || !node || !reason) throw new Error(`${pod.key} has no pending resize.`)
  const { lastTransitionTime, message } = resizeCondition(stored) ?? {}
  const resize = { ...waits.since(lastTransitionTime), reason, message, resources: resourcesOf(sim, pod, stored, node) }

  const { caveat: _caveat, ...anew } = trialKeepingNotes(cluster, () => {
    const { containers, initContainers } = stored.spec
    cluster.reshape(pod, new PodShape({ ...shape, spec: { ...shape.spec, containers, initContainers } }))
    return judgeRunning(sim, pod, node)
  })
  const { feasible = [], scores = {} } = anew
  const remedies = remediesInPlace(pod, node, resize)
  if (!isMirror(pod) && Object.keys(scores).length > 0) {
    const how = shape.isOwnerless ? 'make the pod again at that size' : 'put that size in its template, for a new pod'
    remedies.push(`${how}: it fits ${listSome(feasible, 2)}`)
  } else if (resize.resources.some(isTooLarge))
    remedies.push('run it on a larger node: none has room for that size now')
  return {
    ...anew,
    verdict: 'pending',
    message: messageOf(node, resize),
    preemption: null,
    resize: { ...resize, remedies },
  }
}
