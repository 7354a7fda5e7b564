import type { Cluster } from '../cluster/cluster.js'
import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { PreemptionSearch } from './preemption.js'
import type { Profile } from './profile.js'
import { Ranking, type TieBreaker } from './ranking.js'
import { Rulebook } from './rulebook.js'
import { scoreboard } from './scoreboard.js'
import { StandIns } from './stand-ins.js'
import type { Standings } from './standings.js'
import type { Allowance, Preemption } from './victims.js'

/** What is kept for one shape between its pods. */
interface Case {
  readonly rules: Rulebook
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
  readonly #tieBreaker: TieBreaker | undefined
  /** Oldest first. */
  readonly #cases = new Map<PodShape, Case>()
  #spare: Standings | undefined

  constructor(cluster: Cluster, profile: Profile, tieBreaker?: TieBreaker) {
    this.#cluster = cluster
    this.#profile = profile
    this.#tieBreaker = tieBreaker
  }

  #caseOf(shape: PodShape): Case {
    const known = this.#cases.get(shape)
    if (known && !known.rules.isStale) return known

    const { journal, nodes } = this.#cluster
    const slots = journal.recording ? NODE_SLOTS_KEPT.inTrials : NODE_SLOTS_KEPT.otherwise
    this.#spare = known?.ranking?.standings ?? this.#spare
    for (const [oldest, { ranking }] of this.#cases) {
      if (this.#cases.size * nodes.length < slots) break
      this.#spare = ranking?.standings ?? this.#spare
      this.#cases.delete(oldest)
    }
    this.#cluster.register(shape)
    const fresh = { rules: new Rulebook(shape, this.#profile, this.#cluster) }
    this.#cases.set(shape, fresh)
    return fresh
  }

  rulesFor(shape: PodShape): Rulebook {
    return this.#caseOf(shape).rules
  }

  /** The feasible node with the highest score. */
  bestNode(shape: PodShape): Node | undefined {
    const kept = this.#caseOf(this.#cluster.part(StandIns).for(shape))
    if (!kept.ranking) {
      if (kept.rules.shortlist || kept.rules.hopefuls.length <= 1) return scoreboard(kept.rules)[0]?.node
      kept.ranking = new Ranking(kept.rules, this.#tieBreaker, this.#spare)
      this.#spare = undefined
    }
    return kept.ranking.best()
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
      const rules = this.rulesFor(shape)
      const stillThere = this.#cluster.nodesByName.get(nominatedNode.name) === nominatedNode
      const fitsThere = stillThere && rules.vetoes.length === 0 && rules.admits(nominatedNode)
      return fitsThere ? nominatedNode : this.bestNode(shape)
    })
  }

  /** Whether the pod has preempted already, and only waits for its victims to go. */
  awaitsVictims(pod: Pod): boolean {
    const { nominatedNode: node, shape } = pod
    const isLeaving = (other: Pod) =>
      other.terminating && other.disruption === PREEMPTED && other.shape.priority < shape.priority
    if (!node?.pods.some(isLeaving) || !this.#cluster.nodesByName.has(node.name)) return false
    const blockers = this.withoutOwnNomination(pod, () => this.rulesFor(shape).firstBlockers(node))
    return !blockers.some(({ unresolvable }) => unresolvable)
  }

  /** Who would have to go, for a pod of this shape that fits no node. */
  preemptionFor(shape: PodShape, allowance: Allowance): Preemption | undefined {
    const allowed = this.#profile.preempts && shape.spec.preemptionPolicy !== 'Never'
    if (!allowed || !this.#cluster.hasPlacedPodBelow(shape.priority)) return undefined
    const kept = this.#caseOf(this.#cluster.part(StandIns).for(shape))
    kept.preemption ??= new PreemptionSearch(kept.rules, allowance)
    return kept.preemption.best()
  }

  /** Reserves the pod's volumes and devices, and binds it. */
  place(pod: Pod, node: Node): void {
    for (const { plugin, filters } of this.#profile.plugins) if (filters) plugin.reserve?.(pod, node, this.#cluster)
    this.#cluster.bind(pod, node)
  }
}
