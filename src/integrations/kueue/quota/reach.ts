import { type Cache, getOrCreate } from '../../../kube/collections.js'
import type { Account } from './account.js'
import { type ClusterQueue, highestPreemptible } from './cluster-queue.js'
import type { Demand } from './demand.js'
import type { QuotaNode } from './node.js'
import { SHARE_SCALE, shareOf } from './shares.js'

/** Keeps the rounding of shares from making a bound too low. */
const ROUNDING = 1 + 1e-9

/**
 * An upper bound on what a workload could get, by any preemption that its queue allows. It is read from sums, so most
 * workloads that must go on waiting are told so without a search. One is valid for as long as no use changes.
 */
export class Reach {
  readonly #sharesFairly: boolean
  readonly #highestShares: Cache<QuotaNode, number> = new Map()

  constructor(sharesFairly: boolean) {
    this.#sharesFairly = sharesFairly
  }

  /** If not, no workload with this demand and priority can be admitted, or preempt. */
  mayMeet({ queue, needs, uncovered }: Demand, priority: number): boolean {
    return (
      uncovered.length === 0 &&
      needs.every(({ options, least }) =>
        options.some(
          ({ accounts, mismatch }) =>
            !mismatch && accounts.every((account, at) => this.covers(queue, priority, account, least[at] ?? 0)),
        ),
      )
    )
  }

  covers(queue: ClusterQueue, priority: number, account: Account, amount: number): boolean {
    const { available, root, capacity, used } = account
    if (amount <= Math.max(0, available)) return true
    const own = account.heldUpTo(highestPreemptible(queue.withinClusterQueue, priority))
    if (amount <= available + own) return true
    if (queue.reclaimWithinCohort === 'Never' || amount > capacity - used + own) return false
    const fitsWithout = (highest: number) =>
      amount <= available + own + root.heldUpTo(highest) - account.heldUpTo(highest)
    if (!this.#sharesFairly && fitsWithout(queue.highestWhileBorrowing(priority))) return true
    return (
      this.#isEntitled(queue, account, amount - own) &&
      fitsWithout(highestPreemptible(queue.reclaimWithinCohort, priority))
    )
  }

  /** Whether the queue, or a cohort below the root, could take this much from its siblings. */
  #isEntitled(node: QuotaNode, account: Account, amount: number): boolean {
    const { parent } = node
    if (!parent || !account.parent) return false
    return (
      !account.borrowsWith(amount - this.#fairlyBorrowed(node, parent, account.quota.resource)) ||
      this.#isEntitled(parent, account.parent, amount - account.unusedKept)
    )
  }

  /** The most that a node can borrow without its share passing every sibling's. */
  #fairlyBorrowed({ weight }: QuotaNode, parent: QuotaNode, resource: string): number {
    if (!this.#sharesFairly) return 0
    const highest = getOrCreate(this.#highestShares, parent, () =>
      parent.children.reduce((most, child) => Math.max(most, shareOf(child).weighted), 0),
    )
    const lendable = parent.lendable(resource)
    return highest === Infinity || lendable === 0 ? Infinity : (highest * weight * lendable * ROUNDING) / SHARE_SCALE
  }
}
