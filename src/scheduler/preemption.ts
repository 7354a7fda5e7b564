import { Budgets } from '../cluster/budgets.js'
import type { TieBreaker } from '../cluster/chance.js'
import { type NodeChange, nodesChangedBetween } from '../cluster/history.js'
import type { Node } from '../cluster/node.js'
import { positionInDescending } from '../kube/collections.js'
import type { BudgetObject } from '../kube/objects/policy.js'
import { isResolvable } from './plugin.js'
import { type PreparedPlugins, passesAll } from './prepared-plugins.js'
import { type DisruptionsAllowed, lowerPriorityPods, lowestCostOn, type Preemption, selectVictims } from './victims.js'

interface Harmful {
  readonly node: Node
  readonly cost: readonly number[]
  /** Of nodes with equal harm, the one with the highest draw wins. */
  readonly draw: number
}

/** What is known of one node, good until it is touched or a budget changes. */
interface Prospect extends Harmful {
  /**
   * `unexamined`: its harm is only a lower bound. `entangled`: it stays one, since a counting filter counts a pod that
   * might go, and so the answer depends on other nodes too. Else the answer by the other filters alone.
   */
  state: 'unexamined' | 'entangled' | Preemption
}

function byHarm(a: Harmful, b: Harmful): number {
  for (let measure = 0; measure < a.cost.length; measure++) {
    if (a.cost[measure] !== b.cost[measure]) return (a.cost[measure] ?? 0) - (b.cost[measure] ?? 0)
  }
  return b.draw - a.draw || a.node.index - b.node.index
}

/**
 * Chooses the node and the victims for one shape of pod, as DefaultPreemption does when it looks at every node. Nodes
 * wait in order of the least harm that they could do, so most of them never need their victims worked out.
 */
export class PreemptionSearch {
  readonly #rules: PreparedPlugins
  readonly #allowance: DisruptionsAllowed
  readonly #allowancesSeen = new Map<BudgetObject, number>()
  readonly #prospects = new Map<Node, Prospect>()
  /** The same, the least harmful last, where taking one out moves no others. */
  #queue: Prospect[] = []
  readonly tieBreaker: TieBreaker | undefined
  #lastChange: NodeChange
  #budgetRevision: number

  constructor(rules: PreparedPlugins, allowance: DisruptionsAllowed) {
    this.#rules = rules
    this.#allowance = allowance
    this.tieBreaker = rules.cluster.chance.tieBreaker
    this.#lastChange = rules.cluster.lastChange
    this.#budgetRevision = rules.cluster.objects.revision('PodDisruptionBudget')
    this.#startOver()
  }

  readonly #trackedAllowance: DisruptionsAllowed = (budget) => {
    const allowed = this.#allowance(budget)
    this.#allowancesSeen.set(budget, allowed)
    return allowed
  }

  #unexamined(node: Node): Prospect | undefined {
    const rules = this.#rules
    const cost = passesAll(rules.groupFilters, node) ? lowestCostOn(node, rules.shape.priority) : undefined
    return cost && { node, cost, draw: this.tieBreaker?.(rules.shape.priority, node) ?? 0, state: 'unexamined' }
  }

  #startOver(): void {
    this.#queue = this.#rules.candidates.flatMap((node) => this.#unexamined(node) ?? []).sort((a, b) => byHarm(b, a))
    this.#prospects.clear()
    for (const prospect of this.#queue) this.#prospects.set(prospect.node, prospect)
    this.#allowancesSeen.clear()
  }

  #replace(node: Node, next: Prospect | undefined): void {
    const former = this.#prospects.get(node)
    const queue = this.#queue
    if (former) queue.splice(positionInDescending(queue, former, byHarm), 1)
    if (next) queue.splice(positionInDescending(queue, next, byHarm), 0, next)
    if (next) this.#prospects.set(node, next)
    else this.#prospects.delete(node)
  }

  #forgetWhatChanged(): void {
    const { cluster, index, preFilterResult, preFilterBlockers } = this.#rules
    const budgetRevision = cluster.objects.revision('PodDisruptionBudget')
    const changed = nodesChangedBetween(this.#lastChange, cluster.lastChange, index.nodes.length)
    const budgetsChanged = budgetRevision !== this.#budgetRevision
    this.#lastChange = cluster.lastChange
    this.#budgetRevision = budgetRevision
    if (!changed || budgetsChanged || preFilterResult || preFilterBlockers.length > 0) {
      this.#startOver()
      return
    }
    for (const [budget, allowed] of this.#allowancesSeen) {
      if (this.#allowance(budget) === allowed) continue
      this.#allowancesSeen.delete(budget)
      for (const { node } of cluster.part(Budgets).podsUnder(budget)) if (node) changed.push(node)
    }
    for (const node of new Set(changed)) {
      if (index.nodes[node.index] === node) this.#replace(node, this.#unexamined(node))
    }
  }

  #examine(prospect: Prospect): void {
    const rules = this.#rules
    const { node } = prospect
    if (rules.countsAnyOf(lowerPriorityPods(rules, node))) {
      prospect.state = 'entangled'
      return
    }
    const found = selectVictims(rules, rules.nodeFilters, node, this.#trackedAllowance)
    this.#replace(node, found && { ...prospect, cost: found.cost, state: found })
  }

  #preemptionOn(node: Node, state: 'entangled' | Preemption): Preemption | undefined {
    const rules = this.#rules
    if (state === 'entangled') return selectVictims(rules, rules.filters, node, this.#allowance)
    return rules.fitsOn(node, rules.podFilters) ? state : undefined
  }

  /** For a pod that fits no node as things are. */
  best(): Preemption | undefined {
    this.#forgetWhatChanged()
    let best: (Preemption & Harmful) | undefined
    for (let passed = 0; passed < this.#queue.length; ) {
      const prospect = this.#queue.at(-1 - passed) as Prospect
      if (best && byHarm(best, prospect) < 0) break
      if (prospect.state === 'unexamined') {
        // It can only move back in the queue, so this place is looked at again.
        this.#examine(prospect)
        continue
      }
      passed++
      const preemption = this.#preemptionOn(prospect.node, prospect.state)
      const found = preemption && { ...preemption, draw: prospect.draw }
      if (!found || (best && byHarm(best, found) < 0)) continue
      if (this.#rules.firstBlockers(found.node).every(isResolvable)) best = found
    }
    if (best && this.#queue.length > 1) {
      // Another node may do as little harm, and its victims may fare worse.
      const { log } = this.#rules.cluster.chance
      log.recordChoice()
      log.record(best.node, 1, true)
    }
    return best
  }
}
