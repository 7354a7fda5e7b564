import type { Cluster } from '../cluster/cluster.js'
import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { scoreFeasibleNodes } from './feasible-nodes.js'
import type { NodeScores } from './node-scores.js'
import { isResolvable } from './plugin.js'
import { PreemptionSearch } from './preemption.js'
import { PreparedPlugins } from './prepared-plugins.js'
import type { Profile } from './profile.js'
import { hashOfShape, Ranking } from './ranking.js'
import { SharedShapes } from './shared-shapes.js'
import type { DisruptionsAllowed, Preemption } from './victims.js'
import { mountsClaims } from './volumes/pod-claims.js'

/** What is kept for one shape between its pods. */
interface Case {
  readonly rules: PreparedPlugins
  ranking?: Ranking
  preemption?: PreemptionSearch
}

/** A ranking takes about 20 bytes for each node. Trials return to the same shapes again and again; a plan does not. */
const NODE_SLOTS_KEPT = { inTrials: 8_000_000, otherwise: 200_000 }

export const PREEMPTED = 'PreemptionByScheduler'

/** One profile's decisions about a cluster. */
export class Scheduler {
  readonly #cluster: Cluster
  readonly #profile: Profile
  /** Oldest first. */
  readonly #cases = new Map<PodShape, Case>()
  #spare: NodeScores | undefined
  /** What `bestNode` last chose from, for `place` to record. */
  #latest: { places: number; isEntangled: boolean } = { places: 1, isEntangled: false }

  constructor(cluster: Cluster, profile: Profile) {
    this.#cluster = cluster
    this.#profile = profile
  }

  #caseOf(shape: PodShape): Case {
    const known = this.#cases.get(shape)
    const cache = known && !known.rules.isStale ? known : this.#prepare(shape, known)
    for (const { code, message } of cache.rules.notes) this.#cluster.notes.add(code, message)
    return cache
  }

  #prepare(shape: PodShape, stale: Case | undefined): Case {
    const { journal, nodes } = this.#cluster
    const slots = journal.recording ? NODE_SLOTS_KEPT.inTrials : NODE_SLOTS_KEPT.otherwise
    this.#spare = stale?.ranking?.scores ?? this.#spare
    for (const [oldest, { ranking }] of this.#cases) {
      if (this.#cases.size * nodes.length < slots) break
      this.#spare = ranking?.scores ?? this.#spare
      this.#cases.delete(oldest)
    }
    this.#cluster.register(shape)
    const fresh = { rules: new PreparedPlugins(shape, this.#profile, this.#cluster) }
    this.#cases.set(shape, fresh)
    return fresh
  }

  pluginsFor(shape: PodShape): PreparedPlugins {
    return this.#caseOf(shape).rules
  }

  /** The feasible node with the highest score. */
  bestNode(shape: PodShape): Node | undefined {
    const kept = this.#caseOf(this.#cluster.part(SharedShapes).for(shape))
    const { rules } = kept
    const { tieBreaker } = this.#cluster.chance
    this.#latest.isEntangled =
      rules.podFilters.length > 0 || mountsClaims(shape) || shape.spec.resourceClaims !== undefined
    if (!kept.ranking || kept.ranking.tieBreaker !== tieBreaker) {
      if (rules.preFilterResult || rules.possibleNodes.length <= 1) return this.#bestOfFew(rules)
      kept.ranking = new Ranking(rules, tieBreaker, kept.ranking?.scores ?? this.#spare)
      this.#spare = undefined
    }
    const node = kept.ranking.best()
    this.#latest.places = kept.ranking.feasibleCount
    return node
  }

  #bestOfFew(rules: PreparedPlugins): Node | undefined {
    const { tieBreaker } = this.#cluster.chance
    const rows = scoreFeasibleNodes(rules)
    this.#latest.places = rows.length
    if (!tieBreaker) return rows[0]?.node
    const drawOf = (node: Node) => tieBreaker(hashOfShape(rules.shape), node)
    return rows.sort((a, b) => b.total - a.total || drawOf(b.node) - drawOf(a.node))[0]?.node
  }

  /** Asks about a Pending pod, which unlike other pods need not leave room for itself on its nominated node. */
  withoutOwnNomination<T>(pod: Pod, ask: () => T): T {
    if (!pod.nominatedNode) return ask()
    return this.#cluster.journal.trial(() => {
      this.#cluster.nominate(pod, undefined)
      return ask()
    })
  }

  /** Where a Pending pod goes: to the node that it was promised if it fits there, else to the best. */
  nodeFor(pod: Pod): Node | undefined {
    const { nominatedNode, shape } = pod
    if (!nominatedNode) return this.bestNode(shape)
    return this.withoutOwnNomination(pod, () => {
      const rules = this.pluginsFor(shape)
      const stillThere = this.#cluster.nodesByName.get(nominatedNode.name) === nominatedNode
      const fitsThere = stillThere && rules.preFilterBlockers.length === 0 && rules.fitsOn(nominatedNode)
      if (fitsThere) this.#latest.places = 1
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

  /** Who would have to go, for a pod of this shape that fits no node. */
  preemptionFor(shape: PodShape, allowance: DisruptionsAllowed): Preemption | undefined {
    const allowed = this.#profile.preempts && shape.spec.preemptionPolicy !== 'Never'
    if (!allowed || !this.#cluster.hasPlacedPodBelow(shape.priority)) return undefined
    const kept = this.#caseOf(this.#cluster.part(SharedShapes).for(shape))
    if (!kept.preemption || kept.preemption.tieBreaker !== this.#cluster.chance.tieBreaker)
      kept.preemption = new PreemptionSearch(kept.rules, allowance)
    return kept.preemption.best()
  }

  /** Reserves the pod's volumes and devices, and binds it. */
  place(pod: Pod, node: Node): void {
    for (const { plugin, filters } of this.#profile.plugins) if (filters) plugin.reserve?.(pod, node, this.#cluster)
    this.#cluster.bind(pod, node)
    this.#cluster.chance.log.record(node, this.#latest.places, this.#latest.isEntangled)
  }
}
