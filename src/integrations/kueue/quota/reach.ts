import { type Cache, getOrCreate } from '../../../kube/collections.js'
import type { Account } from './account.js'
import { type ClusterQueue, highestPreemptible } from './cluster-queue.js'
import type { Demand } from './demand.js'
import type { QuotaNode } from './node.js'
import { SHARE_SCALE, shareOf } from './shares.js'

/** More than the error in a share, and less than the difference between two. */
const ROUNDING = 1e-13

/**
 * An upper bound on what a workload could get, by any preemption that its queue allows. It is read from sums, so most
 * workloads that must go on waiting are told so without a search. One is valid for as long as no use changes.
 */
export class Reach {
  readonly #sharesFairly: boolean
  readonly #highestShares: Cache<Account, number> = new Map()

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
      !account.borrowsWith(amount - this.#fairlyBorrowed(node, parent, account.parent)) ||
      this.#isEntitled(parent, account.parent, amount - account.unusedKept)
    )
  }

  /** The most that a node can borrow and still preempt a sibling. */
  #fairlyBorrowed(node: QuotaNode, parent: QuotaNode, pool: Account): number {
    if (!this.#sharesFairly) return 0
    const highest = getOrCreate(this.#highestShares, pool, () =>
      parent.children.reduce((most, child) => Math.max(most, highestToPreempt(child, pool)), 0),
    )
    const lendable = parent.lendable(pool.quota.resource)
    return highest === Infinity || lendable === 0 ? Infinity : (highest * node.weight * lendable) / SHARE_SCALE
  }
}

/**
 * The highest share at which a sibling can take a resource from this node: below the node's own, or equal to it if that
 * does not fall. Where cohorts nest, a preemptor's share may fall on the way, so a tie is never ruled out.
 */
function highestToPreempt(node: QuotaNode, pool: Account): number {
  const { weighted } = shareOf(node)
  const account = node.root.height === 1 && weighted > 0 ? node.counterpartOf(pool) : undefined
  const falls = account && shareOf(node, [{ account, amount: -1 }]).weighted < weighted
  return weighted * (falls ? 1 - ROUNDING : 1 + ROUNDING)
}
