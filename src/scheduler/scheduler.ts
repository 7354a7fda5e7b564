import type { Cluster } from '../cluster/cluster.js'
import { claimsDevices } from '../cluster/devices/extended-resources.js'
import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { scoreFeasibleNodes } from './feasible-nodes.js'
import type { NodeScores } from './node-scores.js'
import { isResolvable } from './plugin.js'
import { PreemptionSearch } from './preemption.js'
import { PreparedPlugins, passesAll } from './prepared-plugins.js'
import type { Profile } from './profile.js'
import { drawLevel, hashOfShape, Ranking } from './ranking.js'
import { SharedShapes } from './shared-shapes.js'
import { type DisruptionsAllowed, type Preemption, selectVictims } from './victims.js'
import { mountsClaims } from './volumes/pod-claims.js'

/** What is cached for one shape of pod, from one of its pods to the next. */
interface ShapeCache {
  readonly plugins: PreparedPlugins
  ranking?: Ranking
  preemption?: PreemptionSearch
}

/**
 * The most that is cached, as shapes times nodes. A ranking takes about 20 bytes for each node. Trials return to the
 * same shapes again and again, so more is kept during them.
 */
const CACHE_LIMIT = { inTrials: 8_000_000, otherwise: 200_000 }

/** The reason in the `DisruptionTarget` condition of a preempted pod. */
export const PREEMPTED = 'PreemptionByScheduler'

/** kube-scheduler for one profile: chooses a pod's node, or the pods to preempt for it, and binds it. */
export class Scheduler {
  readonly #cluster: Cluster
  readonly #profile: Profile
  /** Oldest first. */
  readonly #caches = new Map<PodShape, ShapeCache>()
  /** The last shape that names its nodes. Each pod of a DaemonSet has one, and they would push out all others. */
  #pinned: ShapeCache | undefined
  /** The scores of a discarded ranking, whose arrays the next ranking takes over. */
  #reusable: NodeScores | undefined
  /** How the last node was chosen. `place` logs it, to show whether another tie-break could change the outcome. */
  #lastChoice: { feasibleCount: number; dependsOnOtherPods: boolean } = { feasibleCount: 1, dependsOnOtherPods: false }

  constructor(cluster: Cluster, profile: Profile) {
    this.#cluster = cluster
    this.#profile = profile
  }

  #cacheOf(shape: PodShape): ShapeCache {
    const known = this.#pinned?.plugins.shape === shape ? this.#pinned : this.#caches.get(shape)
    const cache = known && !known.plugins.isStale ? known : this.#prepare(shape, known)
    for (const { code, message } of cache.plugins.notes) this.#cluster.notes.add(code, message)
    return cache
  }

  #prepare(shape: PodShape, stale: ShapeCache | undefined): ShapeCache {
    this.#cluster.register(shape)
    // One cache of an earlier index would keep that index in memory, with all its shapes.
    const [first] = this.#caches.values()
    if (first && first.plugins.index !== this.#cluster.index) this.#caches.clear()
    const fresh = { plugins: new PreparedPlugins(shape, this.#profile, this.#cluster) }
    const isPinned = fresh.plugins.preFilterResult !== undefined
    if (isPinned || stale === this.#pinned) this.#pinned = isPinned ? fresh : undefined
    if (isPinned) return fresh
    const { journal, nodesByName } = this.#cluster
    const limit = journal.recording ? CACHE_LIMIT.inTrials : CACHE_LIMIT.otherwise
    this.#reusable = stale?.ranking?.scores ?? this.#reusable
    for (const [oldest, { ranking }] of this.#caches) {
      if (this.#caches.size * nodesByName.size < limit) break
      this.#reusable = ranking?.scores ?? this.#reusable
      this.#caches.delete(oldest)
    }
    this.#caches.set(shape, fresh)
    return fresh
  }

  pluginsFor(shape: PodShape): PreparedPlugins {
    return this.#cacheOf(shape).plugins
  }

  /** The feasible node with the highest score. */
  bestNode(shape: PodShape): Node | undefined {
    const cache = this.#cacheOf(this.#cluster.part(SharedShapes).for(shape))
    const { plugins } = cache
    const { tieBreaker } = this.#cluster.chance
    this.#lastChoice.dependsOnOtherPods =
      plugins.podFilters.length > 0 || mountsClaims(shape) || claimsDevices(shape, this.#cluster)
    if (!cache.ranking || cache.ranking.tieBreaker !== tieBreaker || cache.ranking.nodeSet !== plugins.index.nodeSet) {
      if (plugins.preFilterResult || plugins.possibleNodes.length <= 1) return this.#bestOfFew(plugins)
      cache.ranking = new Ranking(plugins, tieBreaker, cache.ranking?.scores ?? this.#reusable)
      this.#reusable = undefined
    }
    const node = cache.ranking.best()
    this.#lastChoice.feasibleCount = cache.ranking.feasibleCount
    return node
  }

  /** Scores each feasible node directly, where there are too few for a `Ranking` to pay. */
  #bestOfFew(plugins: PreparedPlugins): Node | undefined {
    const { tieBreaker } = this.#cluster.chance
    const feasible = plugins.feasibleNodes
    this.#lastChoice.feasibleCount = feasible.length
    if (feasible.length <= 1) return feasible[0]
    const rows = scoreFeasibleNodes(plugins)
    if (!tieBreaker) return rows[0]?.node
    const shapeHash = hashOfShape(plugins.shape)
    const drawOf = (node: Node) => drawLevel(tieBreaker, shapeHash, node)
    return rows.sort((a, b) => b.total - a.total || drawOf(b.node) - drawOf(a.node))[0]?.node
  }

  /** Calls `ask` with the pod's nomination taken away, since a pod need not leave room for itself. */
  withoutOwnNomination<T>(pod: Pod, ask: () => T): T {
    if (!pod.nominatedNode) return ask()
    // Adds the plugins' notes here, where the trial cannot undo them.
    this.#cacheOf(pod.shape)
    return this.#cluster.journal.trial(() => {
      this.#cluster.nominate(pod, undefined)
      return ask()
    })
  }

  /** The node for a Pending pod: its nominated node if it fits there, else the best node. */
  nodeFor(pod: Pod): Node | undefined {
    const { nominatedNode, shape } = pod
    if (!nominatedNode) return this.bestNode(shape)
    return this.withoutOwnNomination(pod, () => {
      const plugins = this.pluginsFor(shape)
      const stillThere = this.#cluster.nodesByName.get(nominatedNode.name) === nominatedNode
      const fitsThere = stillThere && plugins.preFilterBlockers.length === 0 && plugins.fitsOn(nominatedNode)
      if (fitsThere) this.#lastChoice.feasibleCount = 1
      return fitsThere ? nominatedNode : this.bestNode(shape)
    })
  }

  /** Whether the pod has preempted already, and only waits for its victims to go. */
  awaitsVictims(pod: Pod): boolean {
    const { nominatedNode: node, shape } = pod
    const isLeaving = (other: Pod) =>
      other.terminating && other.disruption === PREEMPTED && other.shape.priority < shape.priority
    if (!node?.pods.some(isLeaving) || !this.#cluster.nodesByName.has(node.name)) return false
    const blockers = this.withoutOwnNomination(pod, () => this.pluginsFor(shape).firstBlockers(node))
    return blockers.every(isResolvable)
  }

  #mayPreempt({ spec, priority }: PodShape): boolean {
    return this.#profile.preempts && spec.preemptionPolicy !== 'Never' && this.#cluster.hasPlacedPodBelow(priority)
  }

  /** The node and the victims that would make room for a pod of this shape, which fits no node. */
  preemptionFor(shape: PodShape, disruptionsAllowed: DisruptionsAllowed): Preemption | undefined {
    if (!this.#mayPreempt(shape)) return undefined
    const cache = this.#cacheOf(this.#cluster.part(SharedShapes).for(shape))
    if (!cache.preemption || cache.preemption.tieBreaker !== this.#cluster.chance.tieBreaker)
      cache.preemption = new PreemptionSearch(cache.plugins, disruptionsAllowed)
    return cache.preemption.best()
  }

  /** Whether a pod could go on this node, at once or by preempting, if the filters that read other nodes let it. */
  hasRoomOn(node: Node, plugins: PreparedPlugins): boolean {
    if (!plugins.isCandidate(node) || !passesAll(plugins.groupFilters, node)) return false
    if (plugins.fitsOn(node, plugins.nodeFilters)) return true
    return this.#mayPreempt(plugins.shape) && selectVictims(plugins, plugins.nodeFilters, node, () => 0) !== undefined
  }

  /** Reserves the pod's volumes and devices, and binds it. */
  place(pod: Pod, node: Node): void {
    for (const { plugin, filters } of this.#profile.plugins) if (filters) plugin.reserve?.(pod, node, this.#cluster)
    this.#cluster.bind(pod, node)
    this.#cluster.chance.log.record(node, this.#lastChoice.feasibleCount, this.#lastChoice.dependsOnOtherPods)
  }
}
