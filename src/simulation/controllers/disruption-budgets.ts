import { Budgets } from '../../cluster/budgets.js'
import { Cell, JournalledList, JournalledMap } from '../../cluster/journalled.js'
import { isMirror, type Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { compareText, groupBy, sumOf } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { BudgetObject } from '../../kube/objects/policy.js'
import { scaleIntOrPercent } from '../../kube/quantity.js'
import { plural } from '../../kube/wording.js'
import type { DisruptionsAllowed } from '../../scheduler/victims.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import { WorkQueue } from '../work-queue.js'
import type { Workload } from '../workloads/workload.js'

/** A PodDisruptionBudget's `currentHealthy`, `desiredHealthy` and `disruptionsAllowed`. */
interface BudgetStatus {
  readonly healthy: number
  readonly needed: number
  readonly allowed: number
  /** The kind of an owner that has no scale, if the budget needs that owner's size. */
  readonly unscalable?: string
}

/** A time in which a budget has too few Ready pods. */
interface Shortfall {
  /** The Ready pods before it. A budget that had too few even then is back where it was once it has as many. */
  readonly healthyBefore: number
  readonly endedAt: number | undefined
}

/** A budget that had too few Ready pods after this workload lost one. */
export interface BudgetViolation {
  readonly workload: Workload
  readonly budget: BudgetObject
  readonly at: number
  readonly shortfall: Shortfall
}

/** Why the Eviction API refuses to evict a pod. */
export interface EvictionRefusal {
  readonly budgets: readonly BudgetObject[]
  readonly reason: string
  /** Whether retrying cannot help. */
  readonly isFinal: boolean
}

type Deps = Pick<ControlPlane, 'cluster' | 'clock' | 'settings' | 'workloads'>

/** Keeps each PodDisruptionBudget's status, and answers for the Eviction API. */
export class DisruptionBudgets implements Controller {
  readonly #deps: Deps
  /** A cache. An entry is dropped when a pod under its budget changes. */
  readonly #statuses: JournalledMap<BudgetObject, BudgetStatus>
  readonly #noLongerReady: WorkQueue<Pod>
  /** The shortfalls that have not ended. */
  readonly #shortfalls: JournalledMap<BudgetObject, Shortfall>
  readonly #mayHaveRecovered: WorkQueue<BudgetObject>
  /** Whether `violations` are recorded. */
  readonly isWatching: Cell<boolean>
  /** Each time that a workload lost a Ready pod and left a budget with too few. */
  readonly violations: JournalledList<BudgetViolation>

  constructor(deps: Deps) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#statuses = new JournalledMap(journal)
    this.violations = new JournalledList(journal)
    this.#noLongerReady = new WorkQueue(journal)
    this.#shortfalls = new JournalledMap(journal)
    this.#mayHaveRecovered = new WorkQueue(journal)
    this.isWatching = new Cell(journal, deps.settings.watchesBudgets ?? false)
  }

  podLostReadiness(pod: Pod): void {
    if (this.isWatching.value && this.#covering(pod.shape).length > 0) this.#noLongerReady.add(pod)
  }

  instantEnded(): void {
    for (const budget of this.#mayHaveRecovered.take()) this.#endShortfallIfOver(budget)
    if (this.#noLongerReady.isEmpty) return
    const losses = [...this.#noLongerReady.take()].flatMap((pod) =>
      this.#covering(pod.shape).map((budget) => ({ pod, budget })),
    )
    const lostUnder = groupBy(losses, ({ budget }) => budget)
    const { clock, workloads } = this.#deps
    for (const { pod, budget } of losses) {
      const { healthy, needed } = this.#statusOf(budget)
      if (healthy >= needed) continue
      const healthyBefore = healthy + (lostUnder.get(budget)?.length ?? 0)
      const shortfall = this.#shortfalls.get(budget) ?? { healthyBefore, endedAt: undefined }
      this.#shortfalls.set(budget, shortfall)
      this.violations.push({ workload: workloads.ownerOf(pod).root, budget, at: clock.elapsed, shortfall })
    }
  }

  #endShortfallIfOver(budget: BudgetObject): void {
    const shortfall = this.#shortfalls.get(budget)
    const { healthy, needed } = this.#statusOf(budget)
    if (!shortfall || healthy < Math.min(needed, shortfall.healthyBefore)) return
    this.#deps.cluster.journal.set(shortfall, 'endedAt', this.#deps.clock.elapsed)
    this.#shortfalls.delete(budget)
  }

  #covering(shape: PodShape): readonly BudgetObject[] {
    return this.#deps.cluster.part(Budgets).covering(shape)
  }

  readonly allowance: DisruptionsAllowed = (budget) => this.#statusOf(budget).allowed

  #statusOf(budget: BudgetObject): BudgetStatus {
    const known = this.#statuses.get(budget)
    if (known) return known
    const status = this.#compute(budget)
    this.#statuses.set(budget, status)
    return status
  }

  #compute(budget: BudgetObject): BudgetStatus {
    const { cluster, workloads } = this.#deps
    const { minAvailable, maxUnavailable } = budget.spec ?? {}
    const pods = cluster.part(Budgets).podsUnder(budget)
    const healthy = pods.filter((pod) => pod.ready && !pod.terminating).length
    if (maxUnavailable === undefined && typeof minAvailable !== 'string') {
      const needed = minAvailable ?? 0
      return { healthy, needed, allowed: minAvailable === undefined ? 0 : Math.max(0, healthy - needed) }
    }

    // Percentages and maxUnavailable are of what the owners ask for, not of the pods that there are.
    const owners = new Set(pods.filter((pod) => pod.shape.controller).map((pod) => workloads.ownerOf(pod).scaledAs))
    const unscalable = [...owners]
      .filter((owner) => owner.scaleFor(budget) === undefined)
      .map(({ kind }) => kind)
      .sort()[0]
    const expected = sumOf(owners, (owner) => owner.scaleFor(budget) ?? 0)
    const needed =
      maxUnavailable === undefined
        ? scaleIntOrPercent(minAvailable ?? 0, expected, 'up')
        : Math.max(0, expected - scaleIntOrPercent(maxUnavailable, expected, 'up'))
    return { healthy, needed, unscalable, allowed: unscalable || expected === 0 ? 0 : Math.max(0, healthy - needed) }
  }

  /** Why the budget allows no eviction even while every pod that it should cover is Ready, if that is so. */
  whyAlwaysBlocks(budget: BudgetObject): string | undefined {
    const { cluster, workloads } = this.#deps
    const budgets = cluster.part(Budgets)
    const pods = budgets.podsUnder(budget).filter(({ terminating }) => !terminating)
    // A drain leaves these pods alone.
    const evictable = pods.filter((pod) => !pod.shape.isDaemon && !isMirror(pod))
    if (evictable.length === 0) return undefined
    const others = evictable.flatMap(({ shape }) => budgets.covering(shape)).filter((other) => other !== budget)
    const [second] = others.map(({ metadata }) => keyOf(metadata)).sort(compareText)
    if (second) return `budget ${second} covers the same pods, and the Eviction API refuses a pod that has two`

    const ruling = workloads.ownerOf(evictable[0] as Pod).root.budgetRuling?.(budget)
    if (ruling) return ruling.blocks
    const { needed, unscalable } = this.#compute(budget)
    if (unscalable) return `it cannot be worked out for the pods of a ${unscalable}. Give minAvailable as a number`
    const byOwner = groupBy(pods, (pod) => workloads.ownerOf(pod).root)
    const wanted = sumOf(byOwner, ([{ active, desired }, { length }]) => (length === active ? desired : length))
    if (needed < wanted) return undefined
    return `it needs ${needed} Ready of ${plural(wanted, 'pod')}. Use maxUnavailable: 1`
  }

  #invalidate(shape: PodShape): void {
    if (this.#statuses.size === 0) return
    for (const budget of this.#covering(shape)) this.#statuses.delete(budget)
  }

  podChanged(pod: Pod): void {
    this.#invalidate(pod.shape)
    if (this.#shortfalls.size === 0 || !(pod.ready || pod.gone)) return
    for (const budget of this.#covering(pod.shape)) if (this.#shortfalls.has(budget)) this.#mayHaveRecovered.add(budget)
  }

  podUpdated(_pod: Pod, before: PodShape): void {
    this.#invalidate(before)
  }

  podCreated(pod: Pod): void {
    this.podChanged(pod)
  }

  podGone(pod: Pod): void {
    this.podChanged(pod)
  }

  objectChanged({ key }: ObjectChange): void {
    this.#statuses.clear()
    // A budget needs fewer pods once their owner is scaled down.
    if (this.#shortfalls.size === 0 || !this.#deps.workloads.find(key)) return
    for (const budget of this.#shortfalls.keys()) this.#mayHaveRecovered.add(budget)
  }

  whyNotEvictable(pod: Pod): EvictionRefusal | undefined {
    // The Eviction API checks no budget for a pod in phase Pending.
    const hasRun = pod.ready || (pod.stored !== undefined && pod.stored.status?.phase !== 'Pending') || !pod.node?.alive
    const budgets = hasRun ? this.#covering(pod.shape) : []
    const [budget, second] = budgets
    if (!budget) return undefined
    const names = budgets.map(({ metadata }) => keyOf(metadata)).join(' and ')
    if (second) {
      const reason = `budgets ${names} both cover it, and the Eviction API refuses such a pod`
      return { budgets, isFinal: true, reason }
    }

    const { healthy, needed, allowed, unscalable } = this.#statusOf(budget)
    const isHealthy = healthy >= needed && needed > 0
    const mayEvictUnready = isHealthy || budget.spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow'
    if (allowed > 0 || (!pod.ready && mayEvictUnready)) return undefined
    const why = unscalable
      ? `it cannot be worked out for the pods of a ${unscalable}`
      : `it needs ${needed} Ready and has ${healthy}`
    return { budgets, isFinal: false, reason: `budget ${names} allows no eviction: ${why}` }
  }
}
