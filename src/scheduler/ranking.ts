import type { TieBreaker } from '../cluster/chance.js'
import { type NodeChange, nodesChangedBetween } from '../cluster/history.js'
import type { Node } from '../cluster/node.js'
import type { Rows } from '../cluster/partitions.js'
import type { PodShape } from '../cluster/pod-shape.js'
import type { Column } from '../cluster/topology.js'
import { distinct, sumOf } from '../kube/collections.js'
import { hashOf } from '../kube/random.js'
import { NodeBatch } from './node-batch.js'
import { NO_GROUP, NodeScores } from './node-scores.js'
import type { CandidateGroup } from './plugin.js'
import { type PreparedPlugins, passesAll } from './prepared-plugins.js'

const TIE_LEVELS = 1024
/** Up to so many changed nodes are looked at one by one, and more in one sweep. */
const FEW = 8
/** If a larger share of the nodes has changed, the next pod will hardly find things as this one leaves them. */
const CHURN = 1 / 16

/** Leads, facet by facet, from a node's values to its group. */
class Branch {
  readonly #branches: (Branch | undefined)[] = []
  /** `NO_GROUP` if the fixed filters fail; `undefined` until a node has come this far. */
  group: number | undefined = undefined

  follow(value: number): Branch {
    this.#branches[value] ??= new Branch()
    return this.#branches[value]
  }
}

interface RankedContender extends CandidateGroup {
  readonly merit: number
}

/** What a tie-breaker knows a pod by. It is the same in every run, unlike the name of a new ReplicaSet's pod. */
export function hashOfShape({ namespace, controller, labels }: PodShape): number {
  return hashOf(JSON.stringify([namespace, controller?.name, labels]))
}

function agreeOn(facet: Column, contenders: readonly CandidateGroup[]): boolean {
  if (!(facet instanceof Int32Array)) return facet.size === 0
  const first = facet[contenders[0]?.node.index ?? 0]
  return contenders.every(({ node }) => facet[node.index] === first)
}

/**
 * Finds the best node for one shape of pod, again and again, without scanning the nodes. Nodes that agree on every
 * facet form a group and get the same relative scores, so only the one with the best score of its own can win for its
 * group; and between two pods only the nodes that were touched need another look.
 */
export class Ranking {
  readonly #rules: PreparedPlugins
  readonly #nodes: readonly Node[]
  readonly #batch: NodeBatch
  readonly #denseFacets: readonly Int32Array[]
  readonly #sparseFacets: readonly ReadonlyMap<number, number>[]
  readonly tieBreaker: TieBreaker | undefined
  readonly #subject: number
  /** How many nodes the pod fitted when `best` was last asked. */
  feasibleCount = 0
  readonly #root = new Branch()
  readonly #groups: number[] = []
  /** Of the nodes that have room for the pod. */
  readonly scores: NodeScores
  /** Nodes whose nominees a filter counts belong to no group: what those pods would do to it is no facet. */
  readonly #promised = new Set<Node>()
  #lastChange: NodeChange

  /** `spare` is of a ranking that is no longer needed. */
  constructor(rules: PreparedPlugins, tieBreaker?: TieBreaker, spare?: NodeScores) {
    const faceted = [...rules.filters, ...rules.relativeScorers.map(({ scorer }) => scorer)]
    const dependsOn = distinct(faceted.flatMap((rule) => (rule.kind === 'node' ? [] : rule.dependsOn)))
    this.#rules = rules
    this.#nodes = rules.index.nodes
    this.#batch = rules.cluster.part(NodeBatch)
    this.#denseFacets = dependsOn.filter((facet) => facet instanceof Int32Array)
    this.#sparseFacets = dependsOn.filter((facet) => facet instanceof Map)
    this.tieBreaker = tieBreaker
    this.#subject = tieBreaker ? hashOfShape(rules.shape) : 0
    this.scores = new NodeScores(this.#nodes.length, spare)
    this.#lastChange = rules.cluster.lastChange
    this.#fileAll()
  }

  #nodeAt(index: number): Node {
    return this.#nodes[index] as Node
  }

  #groupOf(index: number): number {
    let branch = this.#root
    // Shifted by one, since a topology has -1 for nodes without its label.
    for (const facet of this.#denseFacets) branch = branch.follow(1 + (facet[index] ?? 0))
    for (const facet of this.#sparseFacets) branch = branch.follow(facet.get(index) ?? 0)
    if (branch.group === undefined) {
      const isOpen = passesAll(this.#rules.groupFilters, this.#nodeAt(index))
      branch.group = isOpen ? this.scores.addGroup() : NO_GROUP
      if (isOpen) this.#groups.push(branch.group)
    }
    return branch.group
  }

  /** One point of score outweighs any draw. */
  #rank(score: number, index: number): number {
    return this.tieBreaker ? score * TIE_LEVELS + this.#draw(this.tieBreaker, index) : score
  }

  #draw(tieBreaker: TieBreaker, index: number): number {
    return Math.floor(tieBreaker(this.#subject, this.#nodeAt(index)) * TIE_LEVELS)
  }

  /** Files nodes that are in no group, as if none had nominees. Without `common`, each one's group is looked up. */
  #file(some: Rows, common?: number): void {
    const { rows, scores } = this.#batch.filterAndScore(this.#rules, some)
    for (let each = 0; each < rows.length; each++) {
      const index = rows[each] ?? 0
      const group = common ?? this.#groupOf(index)
      if (group !== NO_GROUP) this.scores.add(index, group, this.#rank(scores[each] ?? 0, index))
    }
  }

  /** Whole cells are filed as if no node in them were special, and then those that are get filed again. */
  #fileAll(): void {
    const { index, cluster } = this.#rules
    for (const cell of index.partitions.by(this.#denseFacets)) {
      const typical = cell.find((row) => !this.#sparseFacets.some((facet) => facet.has(row)))
      const group = typical === undefined ? NO_GROUP : this.#groupOf(typical)
      if (group !== NO_GROUP) this.#file(cell, group)
    }
    const counted = this.#sparseFacets.flatMap((facet) => Array.from(facet.keys(), (row) => this.#nodeAt(row)))
    this.#refileAll([...counted, ...cluster.promisedNodes])
  }

  #refile(node: Node): void {
    const rules = this.#rules
    const { index } = node
    if (this.#nodes[index] !== node) return
    this.scores.remove(index)
    if (this.#promised.size > 0) this.#promised.delete(node)
    const group = this.#groupOf(index)
    if (group === NO_GROUP || !rules.fitsOn(node, rules.nodeFilters)) return
    if (node.nominees.length > 0 && rules.countsAnyOf(rules.nomineesOn(node))) this.#promised.add(node)
    else this.scores.add(index, group, this.#rank(rules.nodeScore(node), index))
  }

  #refileAll(nodes: readonly Node[]): void {
    if (nodes.length <= FEW) {
      for (const node of nodes) this.#refile(node)
      return
    }
    const rows = this.#batch.distinctRows(nodes, this.#nodes)
    if (rows.length > CHURN * this.#nodes.length) this.scores.expectChurn()
    for (let each = 0; each < rows.length; each++) this.scores.remove(rows[each] ?? 0)
    const { promisedNodes } = this.#rules.cluster
    const isSpecial = (node: Node) => promisedNodes.has(node) || this.#promised.has(node)
    const special = promisedNodes.size + this.#promised.size > 0 ? new Set(nodes.filter(isSpecial)) : []
    this.#file(rows)
    for (const node of special) this.#refile(node)
  }

  #catchUp(): void {
    const { lastChange } = this.#rules.cluster
    if (lastChange === this.#lastChange) return
    this.#refileAll(nodesChangedBetween(this.#lastChange, lastChange, this.#nodes.length) ?? this.#nodes)
    this.#lastChange = lastChange
  }

  #contenders(): RankedContender[] {
    const [rules, scores] = [this.#rules, this.scores]
    const contenders: RankedContender[] = []
    for (const group of this.#groups) {
      const size = scores.sizeOf(group)
      if (size === 0) continue
      const merit = scores.bestOf(group)
      const node = this.#nodeAt(scores.nodeOf(merit))
      if (passesAll(rules.podFilters, node)) contenders.push({ node, size, merit })
    }
    for (const node of this.#promised) {
      if (!rules.fitsOn(node)) continue
      contenders.push({
        node,
        size: 1,
        merit: scores.pack(node.index, this.#rank(rules.nodeScore(node), node.index)),
      })
    }
    return contenders
  }

  best(): Node | undefined {
    this.#catchUp()
    const contenders = this.#contenders()
    this.feasibleCount = sumOf(contenders, ({ size }) => size)
    if (contenders.length <= 1) return contenders[0]?.node

    const meritPerPoint = this.#nodes.length * (this.tieBreaker ? TIE_LEVELS : 1)
    const totals = contenders.map(({ merit }) => merit)
    for (const { weight, scorer } of this.#rules.relativeScorers) {
      if (scorer.dependsOn.every((facet) => agreeOn(facet, contenders))) continue
      const scores = scorer.scores(contenders)
      for (let each = 0; each < totals.length; each++) {
        totals[each] = (totals[each] ?? 0) + weight * (scores[each] ?? 0) * meritPerPoint
      }
    }
    let winner = 0
    for (let each = 1; each < totals.length; each++) if ((totals[each] ?? 0) > (totals[winner] ?? 0)) winner = each
    return contenders[winner]?.node
  }
}
