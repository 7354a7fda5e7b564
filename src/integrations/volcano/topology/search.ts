import type { Cluster } from '../../../cluster/cluster.js'
import type { Pod } from '../../../cluster/pod.js'
import { compareText, groupBy } from '../../../kube/collections.js'
import { hashOf } from '../../../kube/random.js'
import type { Amounts } from '../../../kube/requests.js'
import { MemberCount } from '../../../scheduler/gangs/gang.js'
import { type Placer, Turns } from '../../../scheduler/gangs/turns.js'
import { type CandidateGroup, MAX_SCORE } from '../../../scheduler/plugin.js'
import type { VolcanoConfig } from '../config/config.js'
import { isRequestless, type VolcanoGang } from '../gang.js'
import { askedFor, totalRequestsOf } from '../scheduler/amounts.js'
import { STEPS_PER_POINT } from '../scheduler/profile.js'
import { type HyperNode, HyperNodes, type HyperNodeTree } from './hyper-nodes.js'
import { allowedIn, heedsTopology, tierLimit } from './limits.js'
import { closeness, fullnessAfter, hyperNodeWeights, NETWORK_PLUGIN } from './scores.js'
import { type SubGroupRule, subGroupOf } from './sub-groups.js'

export interface SearchDeps {
  readonly cluster: Cluster
  readonly config: VolcanoConfig
}

/** Pods of a gang that are placed together: a sub-group, or else all those that are in none. */
export interface Part {
  readonly name: string
  readonly index: number
  readonly rule: SubGroupRule | undefined
  readonly members: readonly Pod[]
  /** The members that are still to be tried, in order. */
  readonly line: readonly Pod[]
}

/** The outcome of trying a gang in one HyperNode. */
export interface Attempt {
  /** The sum of the scores of the HyperNodes that its parts got. */
  readonly score: number
  /** The parts that have pods left to try. */
  readonly rest: readonly Part[]
  readonly unplaced: readonly Part[]
  readonly isMet: boolean
}

export function isPlaced({ node, terminating }: Pod): boolean {
  return node !== undefined && !terminating
}

/** Places the parts of one gang within HyperNodes, as Volcano's allocate action does. */
export class HyperNodeSearch {
  readonly tree: HyperNodeTree
  /** The highest tier that may hold the whole gang, if there is a limit. */
  readonly limit: number | undefined
  readonly #gang: VolcanoGang
  readonly #cluster: Cluster
  readonly #heedsTopology: boolean
  readonly #keepsSubGroupsWhole: boolean
  /** The resources by which HyperNodes are scored. */
  readonly #weights: ReadonlyMap<string, number>

  constructor(gang: VolcanoGang, { cluster, config }: SearchDeps) {
    const plugin = config.plugin(NETWORK_PLUGIN)
    this.#gang = gang
    this.#cluster = cluster
    this.#heedsTopology = heedsTopology(config)
    this.#keepsSubGroupsWhole = config.plugin('gang')?.isEnabled('enabledSubJobReady') ?? false
    this.#weights = plugin?.isEnabled('enabledHyperNodeOrder') ? hyperNodeWeights(plugin.arguments) : new Map()
    this.tree = cluster.part(HyperNodes).tree
    this.limit = this.#heedsTopology ? tierLimit(gang.spec?.networkTopology, this.tree) : undefined
  }

  /** The gang's parts that have pods in the line, in order. Those that its rules' minimums need come first. */
  partsOf(line: readonly Pod[]): Part[] {
    const rules = this.#gang.subGroupRules
    const nameOf = (pod: Pod) => subGroupOf(pod, rules)?.name ?? ''
    const lines = groupBy(line, nameOf)
    const live = this.#gang.members.filter(({ terminating }) => !terminating)
    const parts = [...groupBy(live, nameOf)].map(([name, members]): Part => {
      const { rule, index = 0 } = subGroupOf(members[0] as Pod, rules) ?? {}
      return { name, index, rule, members, line: lines.get(name) ?? [] }
    })
    const isReady = new Set(parts.filter((part) => this.countOf(part).isMet))
    const priorityOf = ({ members }: Part) => members.reduce((most, { shape }) => Math.max(most, shape.priority), 0)
    const order = (a: Part, b: Part) =>
      priorityOf(b) - priorityOf(a) || a.index - b.index || compareText(a.name, b.name)
    parts.sort((a, b) => Number(isReady.has(a)) - Number(isReady.has(b)) || order(a, b))
    const needed = new Set(
      rules.flatMap((rule) => {
        const unready = parts.filter((part) => part.rule === rule && !isReady.has(part))
        const readyCount = parts.filter((part) => part.rule === rule).length - unready.length
        return unready.slice(0, Math.max(0, rule.minimum - readyCount))
      }),
    )
    return [...needed, ...parts.filter((part) => !needed.has(part))].filter((part) => part.line.length > 0)
  }

  /** Counts a part against its size. A gang without sub-groups is one part, with the gang's own minimums. */
  countOf({ rule, members }: Part): MemberCount {
    if (this.#gang.subGroupRules.length === 0) return this.#gang.placedCount
    // Pods that have succeeded still count, and are not known by their sub-group.
    const size = Math.min(rule?.size ?? 1, this.#gang.hasSucceeded ? members.length : Number.POSITIVE_INFINITY)
    const counted = members.filter((pod) => isPlaced(pod) || isRequestless(pod))
    return new MemberCount({ minMember: this.#keepsSubGroupsWhole ? size : 0 }, counted, () => '')
  }

  /** The highest tier that may hold a part, if there is a limit. */
  limitOf({ rule }: Part): number | undefined {
    if (!rule || !this.#heedsTopology) return this.limit
    return tierLimit(rule.networkTopology, this.tree, this.limit)
  }

  /** The HyperNodes to try for some pods, tier by tier. Until one is placed, those with too little free are left out. */
  #tiers(within: HyperNode, limit: number | undefined, members: readonly Pod[], needs: Amounts[]): HyperNode[][] {
    if (limit === undefined) return [[within]]
    const placed = members.filter(isPlaced)
    const amounts = placed.length > 0 ? [] : needs.flatMap(askedFor)
    const eligible = allowedIn(within, limit, placed, this.tree)
      .filter((each) => amounts.every(([resource, amount]) => amount <= each.futureIdle(resource)))
      .sort((a, b) => a.tier - b.tier)
    return [...groupBy(eligible, ({ tier }) => tier).values()]
  }

  /** Best first. Volcano picks at random among equals. */
  #ranked(scores: ReadonlyMap<HyperNode, number>): HyperNode[] {
    const { tieBreaker, log } = this.#cluster.chance
    const subject = hashOf(this.#gang.key)
    const rows = [...scores].map(([hyperNode, score]) => {
      const [node] = hyperNode.nodes
      return { hyperNode, score, draw: tieBreaker && node ? tieBreaker(subject, node) : 0 }
    })
    if (new Set(scores.values()).size < scores.size) log.recordChoice()
    rows.sort((a, b) => b.score - a.score || b.draw - a.draw || compareText(a.hyperNode.name, b.hyperNode.name))
    return rows.map(({ hyperNode }) => hyperNode)
  }

  /** A part's turn on the nodes of one HyperNode. The turn is not undone if it fails. */
  turnIn(hyperNode: HyperNode, part: Part, placer: Placer): Turns {
    const scores = (groups: readonly CandidateGroup[]) =>
      closeness(groups, part.members, this.tree).map((each) => Math.round(each * MAX_SCORE * STEPS_PER_POINT))
    const hasTopology = (part.rule ?? this.#gang.spec)?.networkTopology && this.tree.tiers.length > 0
    const scorers = hasTopology ? new Map([[NETWORK_PLUGIN, { scores }]]) : undefined
    const choice = scorers || hyperNode !== this.tree.top ? { nodes: hyperNode.nodes, scorers } : undefined
    const turns = new Turns(this.#gang, part.line, this.countOf(part))
    turns.advance({ ...placer, nodeFor: (pod) => placer.nodeFor(pod, choice) })
    return turns
  }

  /** Places a part in the best HyperNode of the lowest tier that takes it. */
  #placePart(part: Part, within: HyperNode, placer: Placer): { score: number; line: readonly Pod[] } | undefined {
    const all = totalRequestsOf(part.members)
    const fullnessOf = fullnessAfter(all, this.#weights)
    const placed = part.members.filter(isPlaced)
    const needs = this.#gang.subGroupRules.length > 0 ? [all] : [all, this.#gang.spec?.minResources ?? all]
    for (const tier of this.#tiers(within, this.limitOf(part), part.members, needs)) {
      const scores = new Map(tier.map((each) => [each, fullnessOf(each)]))
      // Among the best, those that have more of the part's pods win.
      const best = Math.max(...scores.values())
      const tied = new Set(tier.filter((each) => scores.get(each) === best))
      for (const each of placed.flatMap(({ node }) => (node ? this.tree.above(node) : [])))
        if (tied.size > 1 && tied.has(each)) scores.set(each, (scores.get(each) ?? 0) + 1 / part.members.length)
      for (const hyperNode of this.#ranked(scores)) {
        const hasWorked = ({ headcount, left, untried }: Turns) =>
          headcount.isMet && left.length + untried.length < part.line.length
        const turns = this.#cluster.journal.trial(() => this.turnIn(hyperNode, part, placer), hasWorked)
        if (hasWorked(turns)) return { score: scores.get(hyperNode) ?? 0, line: turns.untried }
      }
    }
    return undefined
  }

  /** Places parts within a HyperNode until the gang has its minimum, or one more part if it had that already. */
  attemptIn(within: HyperNode, parts: readonly Part[], placer: Placer): Attempt {
    const [rest, unplaced, headcount] = [[...parts], [] as Part[], this.#gang.placedCount]
    let score = 0
    for (let part = rest.shift(); part; part = rest.shift()) {
      const outcome = this.#placePart(part, within, placer)
      if (!outcome) {
        unplaced.push(part)
        continue
      }
      score += outcome.score
      for (const pod of part.line.filter(isPlaced)) headcount.add(pod)
      if (outcome.line.length > 0) rest.push({ ...part, line: outcome.line })
      if (headcount.isMet) return { score, rest, unplaced, isMet: true }
    }
    return { score, rest, unplaced, isMet: false }
  }

  /** One turn, in the best HyperNode of the lowest tier where the gang gets its minimum. Returns the parts left. */
  place(parts: readonly Part[], placer: Placer): readonly Part[] | undefined {
    const { journal } = this.#cluster
    const { spec, members, subGroupRules } = this.#gang
    // The search for a gang's only part is the search for the gang.
    const limit = subGroupRules.length > 0 ? this.limit : undefined
    // If the gang needs every pod, there is no use in trying a HyperNode that has less free than they ask for.
    const needsAll = spec?.minMember === members.length && !this.#gang.hasSucceeded
    const needs = [spec?.minResources ?? new Map(), ...(needsAll ? [totalRequestsOf(members)] : [])]
    for (const tier of this.#tiers(this.tree.top, limit, members, needs)) {
      const scored = () =>
        tier.flatMap((each) => {
          const { isMet, score } = journal.trial(() => this.attemptIn(each, parts, placer))
          return isMet ? [[each, score] as const] : []
        })
      const [best] = tier.length > 1 ? this.#ranked(new Map(scored())) : tier
      const attempt =
        best &&
        journal.trial(
          () => this.attemptIn(best, parts, placer),
          ({ isMet }) => isMet,
        )
      if (attempt?.isMet) return attempt.rest
    }
    return undefined
  }
}
