import { changesBetween, type Moment } from '../cluster/history.js'
import { ABSENT, type Node } from '../cluster/node.js'
import type { Rows } from '../cluster/partitions.js'
import { MaxHeap } from './heap.js'
import type { Contender } from './plugin.js'
import { passesAll, type Rulebook } from './rulebook.js'
import { sweep } from './sweep.js'

/** Draws a number in [0, 1) to break ties with. Without one, the first node by name wins. */
export type TieBreaker = () => number

const TIE_LEVELS = 1024
const NO_GROUP = 0

/** Nodes that agree on every facet, and have room for the pod. */
class Group {
  readonly #subgroups: (Group | undefined)[] = []
  /** Whether the fixed filters pass; `undefined` until a node has come this far. */
  open: boolean | undefined = undefined
  id = NO_GROUP
  size = 0
  /** The merits of its nodes, and outdated ones, which are dropped when they reach the top. */
  readonly merits = new MaxHeap()
  /** Of the nodes that it began with, only the best is in the heap until that one is outdated: it may never be. */
  founders: Rows | undefined = undefined

  /** Its nodes that have this value in one more facet. */
  subgroup(value: number): Group {
    this.#subgroups[value] ??= new Group()
    return this.#subgroups[value]
  }
}

interface RankedContender extends Contender {
  readonly merit: number
}

/**
 * Finds the best node for one shape of pod, again and again, without scanning the nodes. Nodes that agree on every
 * facet get the same relative scores, so only the one with the best score of its own can win for its group; and
 * between two pods only the nodes that were touched need another look.
 */
export class Ranking {
  readonly #rules: Rulebook
  readonly #nodes: readonly Node[]
  readonly #denseFacets: readonly Int32Array[]
  readonly #sparseFacets: readonly ReadonlyMap<number, number>[]
  readonly #tieBreaker: TieBreaker | undefined
  /** One step of a node's own score is worth this much merit. Below it lie the draw and the node's place by name. */
  readonly #meritPerPoint: number
  readonly #root = new Group()
  /** The open ones. A group's id is its place here, from 1. */
  readonly #groups: Group[] = []
  readonly #groupIdOf: Int32Array
  readonly #meritOf: Float64Array
  /** Nodes whose nominees a filter counts belong to no group: what those pods would do to it is no facet. */
  readonly #promised = new Set<Node>()
  #moment: Moment

  /** `spare` is a ranking that is no longer needed. Taking over its columns is much quicker than getting new ones. */
  constructor(rules: Rulebook, tieBreaker?: TieBreaker, spare?: Ranking) {
    const { nodes, partitions } = rules.index
    const faceted = [...rules.filters, ...rules.relativeScorers.map(({ scorer }) => scorer)]
    const facets = [...new Set(faceted.flatMap(({ facets = [] }) => facets))]
    this.#rules = rules
    this.#nodes = nodes
    this.#denseFacets = facets.filter((facet) => facet instanceof Int32Array)
    this.#sparseFacets = facets.filter((facet) => facet instanceof Map)
    this.#tieBreaker = tieBreaker
    this.#meritPerPoint = nodes.length * (tieBreaker ? TIE_LEVELS : 1)
    const isReusable = spare && spare.#nodes.length === nodes.length
    this.#groupIdOf = isReusable ? spare.#groupIdOf.fill(NO_GROUP) : new Int32Array(nodes.length)
    this.#meritOf = isReusable ? spare.#meritOf : new Float64Array(nodes.length)
    this.#moment = rules.cluster.moment

    // Whole cells are filed as if no node in them were special, and then those that are get filed again.
    for (const cell of partitions.by(this.#denseFacets)) this.#found(cell)
    for (const facet of this.#sparseFacets) for (const index of facet.keys()) this.#refile(nodes[index] as Node)
    for (const node of rules.cluster.promisedNodes) this.#refile(node)
  }

  #groupFor(node: Node): Group {
    let group = this.#root
    // Shifted by one, since a topology has -1 for nodes without its label.
    for (const facet of this.#denseFacets) group = group.subgroup(1 + (facet[node.index] ?? 0))
    for (const facet of this.#sparseFacets) group = group.subgroup(facet.get(node.index) ?? 0)
    if (group.open === undefined) {
      group.open = passesAll(this.#rules.fixedFilters, node)
      if (group.open) group.id = this.#groups.push(group)
    }
    return group
  }

  #merit(index: number, score: number): number {
    const count = this.#nodes.length
    const draw = this.#tieBreaker ? Math.floor(this.#tieBreaker() * TIE_LEVELS) : 0
    return score * this.#meritPerPoint + draw * count + (count - 1 - index)
  }

  #found(cell: Rows): void {
    const typical = cell.find((index) => !this.#sparseFacets.some((facet) => facet.has(index)))
    const group = typical === undefined ? undefined : this.#groupFor(this.#nodes[typical] as Node)
    if (!group?.open) return
    const { rows, scores } = sweep(this.#rules, cell)
    if (rows.length === 0) return
    let best = 0
    for (let each = 0; each < rows.length; each++) {
      const index = rows[each] ?? 0
      const merit = this.#merit(index, scores[each] ?? 0)
      this.#groupIdOf[index] = group.id
      this.#meritOf[index] = merit
      if (merit > best) best = merit
    }
    group.size = rows.length
    group.merits.push(best)
    group.founders = cell
  }

  #refile(node: Node): void {
    const { index } = node
    if (index === ABSENT || this.#nodes[index] !== node) return
    const formerId = this.#groupIdOf[index] ?? NO_GROUP
    if (formerId !== NO_GROUP) (this.#groups[formerId - 1] as Group).size--
    this.#groupIdOf[index] = NO_GROUP
    if (this.#promised.size > 0) this.#promised.delete(node)

    const rules = this.#rules
    const group = this.#groupFor(node)
    if (!group.open || !rules.admits(node, rules.nodeFilters)) return
    if (node.nominees.length > 0 && rules.countsAnyOf(rules.nomineesOn(node))) {
      this.#promised.add(node)
      return
    }
    const merit = this.#merit(index, rules.ownScore(node))
    if (formerId !== group.id || this.#meritOf[index] !== merit) group.merits.push(merit)
    this.#groupIdOf[index] = group.id
    this.#meritOf[index] = merit
    group.size++
  }

  #catchUp(): void {
    const { moment } = this.#rules.cluster
    for (const node of changesBetween(this.#moment, moment, this.#nodes.length) ?? this.#nodes) this.#refile(node)
    this.#moment = moment
  }

  #leaderOf(group: Group): RankedContender | undefined {
    const count = this.#nodes.length
    for (let merit = group.merits.top; merit !== undefined; merit = group.merits.top) {
      const index = count - 1 - (merit % count)
      const node = this.#nodes[index]
      const isCurrent = this.#groupIdOf[index] === group.id && this.#meritOf[index] === merit
      if (node && isCurrent) return { node, size: group.size, merit }
      group.merits.pop()
      if (group.founders) this.#rankFounders(group, group.founders)
    }
    return undefined
  }

  #rankFounders(group: Group, founders: Rows): void {
    for (const index of founders) {
      if (this.#groupIdOf[index] === group.id) group.merits.push(this.#meritOf[index] ?? 0)
    }
    group.founders = undefined
  }

  #contenders(): RankedContender[] {
    const contenders: RankedContender[] = []
    for (const group of this.#groups) {
      const leader = group.size > 0 ? this.#leaderOf(group) : undefined
      if (leader && passesAll(this.#rules.countingFilters, leader.node)) contenders.push(leader)
    }
    for (const node of this.#promised) {
      if (!this.#rules.admits(node)) continue
      contenders.push({ node, size: 1, merit: this.#merit(node.index, this.#rules.ownScore(node)) })
    }
    return contenders
  }

  best(): Node | undefined {
    this.#catchUp()
    const contenders = this.#contenders()
    if (contenders.length <= 1) return contenders[0]?.node

    const totals = contenders.map(({ merit }) => merit)
    for (const { weight, scorer } of this.#rules.relativeScorers) {
      const scores = scorer.scores(contenders)
      for (let each = 0; each < totals.length; each++) {
        totals[each] = (totals[each] ?? 0) + weight * (scores[each] ?? 0) * this.#meritPerPoint
      }
    }
    return contenders[totals.indexOf(totals.reduce((a, b) => Math.max(a, b)))]?.node
  }
}
