import { Budgets } from '../../cluster/budgets.js'
import type { Pod } from '../../cluster/pod.js'
import { sumOf } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { BudgetObject } from '../../kube/objects/policy.js'
import { scaleIntOrPercent } from '../../kube/quantity.js'
import type { DisruptionsAllowed } from '../../scheduler/victims.js'
import type { Controller } from '../controller.js'
import type { Simulation } from '../simulation.js'
import { WorkQueue } from '../work-queue.js'
import type { Workload } from '../workloads/workload.js'

interface Status {
  readonly healthy: number
  readonly needed: number
  readonly allowed: number
  /** Set if the budget needs the size of an owner that has none. */
  readonly unscalable?: string
}

/** Why the Eviction API turns a pod down. */
export interface Objection {
  readonly budgets: readonly BudgetObject[]
  readonly reason: string
  /** Asking again is of no use. */
  readonly isFinal: boolean
}

/** Keeps each PodDisruptionBudget's status, and answers for the Eviction API. */
export class DisruptionBudgets implements Controller {
  readonly #sim: Simulation
  /** Dropped when a pod under the budget changes. */
  readonly #statuses = new Map<BudgetObject, Status>()

  readonly #noLongerReady: WorkQueue<Pod>
  /** With `watchesBudgets`: each time that a workload's loss of a pod left a budget with too few. */
  readonly breaches: { readonly workload: Workload; readonly budget: BudgetObject }[] = []

  constructor(sim: Simulation) {
    this.#sim = sim
    this.#noLongerReady = new WorkQueue(sim.cluster.journal)
  }

  lostReadiness(pod: Pod): void {
    if (this.#sim.settings.watchesBudgets) this.#noLongerReady.add(pod)
  }

  /** At the end of an instant. */
  noteBreaches(): void {
    const { cluster, workloads } = this.#sim
    for (const pod of this.#noLongerReady.take()) {
      for (const budget of cluster.part(Budgets).covering(pod.shape)) {
        const { healthy, needed } = this.#statusOf(budget)
        if (healthy < needed) cluster.journal.push(this.breaches, { workload: workloads.ownerOf(pod).root, budget })
      }
    }
  }

  readonly allowance: DisruptionsAllowed = (budget) => this.#statusOf(budget).allowed

  #statusOf(budget: BudgetObject): Status {
    const known = this.#statuses.get(budget)
    if (known) return known
    const status = this.#compute(budget)
    this.#sim.cluster.journal.put(this.#statuses, budget, status)
    return status
  }

  #compute(budget: BudgetObject): Status {
    const { cluster, workloads } = this.#sim
    const { minAvailable, maxUnavailable } = budget.spec ?? {}
    const pods = cluster.part(Budgets).podsUnder(budget)
    const healthy = pods.filter((pod) => pod.ready && !pod.terminating).length
    if (maxUnavailable === undefined && typeof minAvailable !== 'string') {
      const needed = minAvailable ?? 0
      return { healthy, needed, allowed: minAvailable === undefined ? 0 : Math.max(0, healthy - needed) }
    }

    // Percentages and maxUnavailable are of what the owners ask for, not of the pods that there are.
    const owners = new Set(pods.filter((pod) => pod.shape.controller).map((pod) => workloads.ownerOf(pod).root))
    const unscalable = [...owners]
      .filter((owner) => owner.scale === undefined)
      .map(({ kind }) => kind)
      .sort()[0]
    const expected = sumOf(owners, (owner) => owner.scale ?? 0)
    const needed =
      maxUnavailable === undefined
        ? scaleIntOrPercent(minAvailable ?? 0, expected, 'up')
        : Math.max(0, expected - scaleIntOrPercent(maxUnavailable, expected, 'up'))
    return { healthy, needed, unscalable, allowed: unscalable || expected === 0 ? 0 : Math.max(0, healthy - needed) }
  }

  podChanged(pod: Pod): void {
    if (this.#statuses.size === 0) return
    const { cluster } = this.#sim
    for (const budget of cluster.part(Budgets).covering(pod.shape)) {
      cluster.journal.put(this.#statuses, budget, undefined)
    }
  }

  podCreated(pod: Pod): void {
    this.podChanged(pod)
  }

  podGone(pod: Pod): void {
    this.podChanged(pod)
  }

  objectChanged(): void {
    for (const budget of [...this.#statuses.keys()]) this.#sim.cluster.journal.put(this.#statuses, budget, undefined)
  }

  objectionToEvicting(pod: Pod): Objection | undefined {
    // A pod in phase Pending serves nobody yet, so no budget is asked.
    const hasRun = pod.ready || (pod.stored !== undefined && pod.stored.status?.phase !== 'Pending') || !pod.node?.alive
    const budgets = hasRun ? this.#sim.cluster.part(Budgets).covering(pod.shape) : []
    const [budget, second] = budgets
    if (!budget) return undefined
    const names = budgets.map(({ metadata }) => keyOf(metadata)).join(' and ')
    if (second) {
      const reason = `budgets ${names} both cover it, and the Eviction API refuses such a pod`
      return { budgets, isFinal: true, reason }
    }

    const { healthy, needed, allowed, unscalable } = this.#statusOf(budget)
    const isHealthy = healthy >= needed && needed > 0
    const mayShedUnready = isHealthy || budget.spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow'
    if (allowed > 0 || (!pod.ready && mayShedUnready)) return undefined
    const why = unscalable
      ? `it cannot be worked out for the pods of a ${unscalable}`
      : `it needs ${needed} Ready and has ${healthy}`
    return { budgets, isFinal: false, reason: `budget ${names} allows no eviction: ${why}` }
  }
}
