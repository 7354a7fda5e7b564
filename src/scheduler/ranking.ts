import { changesBetween, type Moment } from '../cluster/history.js'
import { ABSENT, type Node } from '../cluster/node.js'
import type { Column } from '../cluster/topology.js'
import { MaxHeap } from './heap.js'
import type { Contender } from './plugin.js'
import { passesAll, type Rulebook } from './rulebook.js'

/** Draws a number in [0, 1) to break ties with. Without one, the first node by name wins. */
export type TieBreaker = () => number

const TIE_LEVELS = 1024

/** Nodes that agree on every facet, and have room for the pod. */
class Group {
  /** The groups that agree on one more facet, by its value. */
  readonly subgroups: (Group | undefined)[] = []
  /** Whether the fixed filters pass; `undefined` until a node has come this far. */
  open: boolean | undefined = undefined
  size = 0
  /** The merits of its nodes, and outdated ones, which are dropped when they reach the top. */
  readonly merits = new MaxHeap()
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
  readonly #facets: readonly Column[]
  readonly #tieBreaker: TieBreaker | undefined
  /** One step of a node's own score is worth this much merit. Below it lie the draw and the node's place by name. */
  readonly #meritPerPoint: number
  readonly #root = new Group()
  readonly #groups: Group[] = []
  readonly #groupOf: (Group | undefined)[]
  readonly #meritOf: Float64Array
  /** Nodes with nominees belong to no group: what those pods would do to the filters is no facet. */
  readonly #promised = new Set<Node>()
  #moment: Moment

  constructor(rules: Rulebook, tieBreaker?: TieBreaker) {
    const { nodes } = rules.index
    const faceted = [...rules.filters, ...rules.relativeScorers.map(({ scorer }) => scorer)]
    this.#rules = rules
    this.#nodes = nodes
    this.#facets = [...new Set(faceted.flatMap(({ facets = [] }) => facets))]
    this.#tieBreaker = tieBreaker
    this.#meritPerPoint = nodes.length * (tieBreaker ? TIE_LEVELS : 1)
    this.#groupOf = new Array(nodes.length).fill(undefined)
    this.#meritOf = new Float64Array(nodes.length)
    this.#moment = rules.cluster.moment
    for (const node of nodes) this.#file(node)
  }

  #groupFor(node: Node): Group {
    let group = this.#root
    for (const facet of this.#facets) {
      // Shifted by one, since a topology has -1 for nodes without its label.
      const value = 1 + ((facet instanceof Int32Array ? facet[node.index] : facet.get(node.index)) ?? 0)
      group.subgroups[value] ??= new Group()
      group = group.subgroups[value]
    }
    if (group.open === undefined) {
      group.open = passesAll(this.#rules.fixedFilters, node)
      if (group.open) this.#groups.push(group)
    }
    return group
  }

  #merit(node: Node): number {
    const count = this.#nodes.length
    const draw = this.#tieBreaker ? Math.floor(this.#tieBreaker() * TIE_LEVELS) : 0
    return this.#rules.ownScore(node) * this.#meritPerPoint + draw * count + (count - 1 - node.index)
  }

  #file(node: Node): void {
    const group = this.#groupFor(node)
    if (!group.open || !passesAll(this.#rules.nodeFilters, node)) return
    if (node.nominees.length > 0) {
      this.#promised.add(node)
      return
    }
    const merit = this.#merit(node)
    this.#groupOf[node.index] = group
    this.#meritOf[node.index] = merit
    group.size++
    group.merits.push(merit)
  }

  #refile(node: Node): void {
    if (node.index === ABSENT || this.#nodes[node.index] !== node) return
    const group = this.#groupOf[node.index]
    if (group) group.size--
    this.#groupOf[node.index] = undefined
    if (this.#promised.size > 0) this.#promised.delete(node)
    this.#file(node)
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
      if (node && this.#groupOf[index] === group && this.#meritOf[index] === merit)
        return { node, size: group.size, merit }
      group.merits.pop()
    }
    return undefined
  }

  #contenders(): RankedContender[] {
    const contenders: RankedContender[] = []
    for (const group of this.#groups) {
      const leader = group.size > 0 ? this.#leaderOf(group) : undefined
      if (leader && passesAll(this.#rules.countingFilters, leader.node)) contenders.push(leader)
    }
    for (const node of this.#promised) {
      if (this.#rules.admits(node)) contenders.push({ node, size: 1, merit: this.#merit(node) })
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
