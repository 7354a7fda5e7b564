import type { Node } from '../../../cluster/node.js'
import type { Pod } from '../../../cluster/pod.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { getOrCreate, groupBy, own, sumOf } from '../../../kube/collections.js'
import { isTolerated, repellingTaints } from '../../../kube/tolerations.js'
import { HOSTNAME_LABEL, SYSTEM_PRIORITIES } from '../../../kube/well-known.js'
import { matchesNodeAffinity } from '../../../scheduler/plugins/node-affinity.js'
import { CORDON_TAINT } from '../../../scheduler/plugins/node-unschedulable.js'
import { passesAll } from '../../../scheduler/prepared-plugins.js'
import { Gangs } from '../../../simulation/gangs/gangs.js'
import type { Simulation } from '../../../simulation/simulation.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import type { FixChange } from '../fix-change.js'
import { countedTrial } from '../trial.js'
import type { TrialContext } from '../trial-context.js'
import { WORK } from '../work-budget.js'
import { preparedPluginsFor } from '../workload-hints.js'
import { evictAndWait, type Move, moveChange } from './whole-nodes-moves.js'
import { fewestMoves, type Moves, slotsOn, type WantedRoom } from './whole-nodes-search.js'

/** The work after which no other set of pods is tried. It is a small part of what one search for fixes may do. */
const MOST_WORK = 40_000
const MOST_PODS = 64

/** Whether its annotations ask that it be left where it is, as those for node autoscalers do. */
function asksToStay({ annotations = {} }: PodShape): boolean {
  return Object.entries(annotations).some(([key, value]) =>
    /\/(do-not-disrupt=true|safe-to-evict=false)$/.test(`${key}=${value}`),
  )
}

/** Whether the user could evict the pod today, and expect just that pod to start again on another node. */
function mayMove({ cluster, budgets }: Simulation, pod: Pod): boolean {
  const { shape, stored, node } = pod
  if (stored?.spec.nodeName !== node?.name || pod.terminating || shape.isOwnerless || shape.isDaemon) return false
  if (shape.priority >= SYSTEM_PRIORITIES['system-cluster-critical'] || asksToStay(shape)) return false
  const needsItsGang = (cluster.part(Gangs).of(pod)?.spec?.minMember ?? 1) > 1
  return !needsItsGang && !isTolerated(CORDON_TAINT, shape.spec.tolerations) && !budgets.whyNotEvictable(pod)
}

/** A quick test before the trial. A host name in the selector may be a queue's choice, which it then makes again. */
function hasOtherPlace({ cluster }: Simulation, { shape: { spec, demands }, node }: Pod): boolean {
  if (own(spec.nodeSelector, HOSTNAME_LABEL) !== undefined) return true
  const { resources, nodes } = cluster.index
  const requests = [...demands.requests]
  const hasRoom = (other: Node) => requests.every(([resource, amount]) => resources.free(resource, other) >= amount)
  const admits = (other: Node) =>
    matchesNodeAffinity(spec, other) && repellingTaints(other.taints, spec.tolerations).length === 0
  return nodes.some((other) => other !== node && !other.unschedulable && hasRoom(other) && admits(other))
}

/** Moving pods makes no room, so the cluster must have enough in all. */
function hasEnoughInAll({ cluster }: Simulation, { requests, count }: WantedRoom): boolean {
  const { resources, nodes } = cluster.index
  const freeOf = (resource: string) =>
    sumOf(nodes, (node) => (node.unschedulable ? 0 : Math.max(0, resources.free(resource, node))))
  return requests.size > 0 && [...requests].every(([resource, amount]) => freeOf(resource) >= amount * count)
}

/** Cordons each node on which the moved pods could take room that the workload needs, whichever the scheduler prefers. */
function moveFor(wanted: WantedRoom, { pods, domain }: Moves, workload: Workload): Move {
  const freed = new Set(pods.map(({ node }) => node))
  // These pods are not there yet when the user makes the move.
  const promised = new Set(workload.allPods.filter(({ stored }) => !stored?.spec.nodeName).map(({ node }) => node))
  const isAtRisk = (node: Node) => promised.has(node) || slotsOn(wanted, node, pods, -1) < slotsOn(wanted, node)
  return {
    pods: pods.map(({ key }) => key),
    cordoned: domain.filter((node) => freed.has(node) || isAtRisk(node)).map(({ name }) => name),
  }
}

/**
 * Moves the fewest running pods of others so that the room which the cluster has in pieces holds the workload's pods.
 * It is not combined with other changes, since each search for it runs trials of its own.
 */
export function freeRoom(context: TrialContext, workload: Workload, wanted: WantedRoom): FixChange[] {
  const { sim, changes } = context
  if (changes.length > 0 || !hasEnoughInAll(sim, wanted)) return []
  const work = context.work.share(MOST_WORK, 1)
  const rootOf = (pod: Pod) => sim.workloads.ownerOf(pod).root
  const [staying, movable] = [new Set<Pod | PodShape>(), new Map<Node, Pod[]>()]
  const movableOn = (node: Node) => {
    const pods = getOrCreate(movable, node, () =>
      node.pods.filter((pod) => rootOf(pod) !== workload && mayMove(sim, pod)),
    )
    work.spend(WORK.node + WORK.indexedPod * pods.length)
    return pods.filter((pod) => !staying.has(pod) && !staying.has(pod.shape))
  }
  while (!work.isSpent) {
    const moves = fewestMoves(wanted, movableOn)
    if (!moves || moves.pods.length > MOST_PODS) break
    const { pods } = moves
    work.spend(WORK.rankedNode * sim.cluster.nodes.length * pods.length)
    const placeless = pods.filter((pod) => !hasOtherPlace(sim, pod))
    for (const { shape } of placeless) staying.add(shape)
    if (placeless.length > 0) continue
    const move = moveFor(wanted, moves, workload)
    const harmed = countedTrial(sim, work, () => evictAndWait(sim, move))
    if (harmed.length === 0) return [moveChange(sim, pods, move, wanted.requests)]
    for (const root of harmed) staying.add(pods.findLast((pod) => rootOf(pod) === root) as Pod)
  }
  return []
}

/** A gang needs only enough to start, and an owner that makes its pods one by one has more to come. */
function podsWanted({ cluster }: Simulation, { desired, active }: Workload, pending: readonly Pod[]): number {
  const short = cluster.part(Gangs).of(pending[0] as Pod)?.placedCount.shortfall
  return short ? short.needed - short.count : pending.length + Math.max(0, desired - active)
}

/** `freeRoom` for the first kind of a workload's Pending pods that lacks it. */
export function freeRoomForPods(context: TrialContext, workload: Workload, pods = workload.allPods): FixChange[] {
  const { sim, changes } = context
  if (changes.length > 0) return []
  const pending = pods.filter(({ node, terminating }) => !node && !terminating)
  const kinds = [...groupBy(pending, ({ shape }) => JSON.stringify([...shape.demands.requests])).values()]
  for (const alike of kinds) {
    const { shape } = alike[0] as Pod
    const plugins = preparedPluginsFor(sim, shape)
    if (!plugins || shape.isDaemon || plugins.preFilterBlockers.length > 0) continue
    const nodes = plugins.possibleNodes.filter((node) => node.alive && passesAll(plugins.groupFilters, node))
    const wanted: WantedRoom = {
      requests: shape.demands.requests,
      count: kinds.length === 1 ? podsWanted(sim, workload, alike) : alike.length,
      domains: [nodes],
      free: (resource, node) => sim.cluster.index.resources.free(resource, node),
    }
    if (sumOf(nodes, (node) => slotsOn(wanted, node)) < wanted.count) return freeRoom(context, workload, wanted)
  }
  return []
}
