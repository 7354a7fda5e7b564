import { Budgets } from '../cluster/budgets.js'
import { changesBetween, type Moment } from '../cluster/history.js'
import type { Node } from '../cluster/node.js'
import type { BudgetObject } from '../kube/objects/policy.js'
import type { Filter } from './plugin.js'
import type { Rulebook } from './rulebook.js'
import { type Allowance, lowerPriorityPods, type Preemption, selectVictims } from './victims.js'

/** What was found on one node, good until it is touched or a budget changes. */
interface Finding {
  /** A counting filter counts a pod that might go, so the answer depends on other nodes too, and cannot be kept. */
  readonly entangled: boolean
  /** By the other filters alone. */
  readonly preemption: Preemption | undefined
}

function doesLessHarm(a: Preemption, b: Preemption): boolean {
  for (let measure = 0; measure < a.harm.length; measure++) {
    if (a.harm[measure] !== b.harm[measure]) return (a.harm[measure] ?? 0) < (b.harm[measure] ?? 0)
  }
  return false
}

/** Chooses the node and the victims for one shape of pod, as DefaultPreemption does when it looks at every node. */
export class PreemptionSearch {
  readonly #rules: Rulebook
  readonly #allowance: Allowance
  readonly #lastingFilters: readonly Filter[]
  readonly #allowancesSeen = new Map<BudgetObject, number>()
  #findings: (Finding | undefined)[] = []
  #moment: Moment
  #budgetRevision: number

  constructor(rules: Rulebook, allowance: Allowance) {
    this.#rules = rules
    this.#allowance = allowance
    this.#lastingFilters = [...rules.fixedFilters, ...rules.nodeFilters]
    this.#moment = rules.cluster.moment
    this.#budgetRevision = rules.cluster.objects.revision('PodDisruptionBudget')
  }

  readonly #trackedAllowance: Allowance = (budget) => {
    const allowed = this.#allowance(budget)
    this.#allowancesSeen.set(budget, allowed)
    return allowed
  }

  #forgetWhatChanged(): void {
    const { cluster, index } = this.#rules
    const budgetRevision = cluster.objects.revision('PodDisruptionBudget')
    const changed = changesBetween(this.#moment, cluster.moment, index.nodes.length)
    if (!changed || budgetRevision !== this.#budgetRevision) {
      this.#findings = []
      this.#allowancesSeen.clear()
    }
    for (const [budget, allowed] of this.#allowancesSeen) {
      if (this.#allowance(budget) === allowed) continue
      this.#allowancesSeen.delete(budget)
      for (const { node } of cluster.part(Budgets).podsUnder(budget)) if (node) changed?.push(node)
    }
    for (const node of changed ?? []) if (this.#findings[node.index]) this.#findings[node.index] = undefined
    if (this.#findings.length === 0) this.#findings = new Array(index.nodes.length).fill(undefined)
    this.#moment = cluster.moment
    this.#budgetRevision = budgetRevision
  }

  #examine(node: Node): Finding {
    const rules = this.#rules
    if (!rules.admits(node, rules.fixedFilters)) return { entangled: false, preemption: undefined }
    const entangled = rules.countingFilters.some((filter) =>
      lowerPriorityPods(rules, node).some((pod) => filter.counts?.(pod)),
    )
    const preemption = entangled ? undefined : selectVictims(rules, this.#lastingFilters, node, this.#trackedAllowance)
    return { entangled, preemption }
  }

  /** For a pod that fits no node as things are. */
  best(): Preemption | undefined {
    const rules = this.#rules
    this.#forgetWhatChanged()
    let best: Preemption | undefined
    for (const node of rules.candidates) {
      const finding = this.#findings[node.index] ?? this.#examine(node)
      this.#findings[node.index] = finding
      const found = finding.entangled ? selectVictims(rules, rules.filters, node, this.#allowance) : finding.preemption
      if (!found || (best && !doesLessHarm(found, best))) continue
      if (!finding.entangled && !rules.admits(node, rules.countingFilters)) continue
      if (!rules.firstBlockers(node).some((blocker) => blocker.unresolvable)) best = found
    }
    return best
  }
}
