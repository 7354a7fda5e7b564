import { type Account, fits, type Usage } from '../account.js'
import { type ClusterQueue, type Holder, highestPreemptible } from '../cluster-queue.js'
import type { Ledger } from '../ledger.js'
import type { PreemptionReason, QuotaWorkload } from '../workload.js'

/** What a workload wants to make room for. */
export interface Claim {
  readonly workload: QuotaWorkload
  readonly queue: ClusterQueue
  readonly usage: Usage
  /** Only a workload that uses one of these flavors and resources is worth preempting. */
  readonly short: readonly Account[]
  /** Whether the topology has room for it now, if it needs any. */
  readonly hasRoom?: (() => boolean) | undefined
  readonly isSpared: (holder: Holder) => boolean
}

export interface Victim {
  readonly holder: Holder
  readonly queue: ClusterQueue
  readonly reason: PreemptionReason
}

/** The workloads of one queue that may be preempted, in order. They are found only as they are needed. */
export interface Candidates {
  readonly queue: ClusterQueue
  /** It is set to `undefined` to give up on the rest. */
  first: Holder | undefined
  dropFirst(): void
}

/** `most` is a limit to their priority, besides the policy's. */
export function candidatesIn(queue: ClusterQueue, claim: Claim, most = Infinity): Candidates {
  const { priority, queuedAt } = claim.workload
  const policy = queue === claim.queue ? claim.queue.withinClusterQueue : claim.queue.reclaimWithinCohort
  const highest = Math.min(most, highestPreemptible(policy, priority))
  const isTooOld = (other: QuotaWorkload) =>
    policy === 'LowerOrNewerEqualPriority' && other.priority === priority && other.queuedAt <= queuedAt
  const isShort = (account: Account) => claim.short.some(({ root }) => root === account.root)
  let position = queue.inactive ? 0 : queue.holders.length
  const next = () => {
    while (position > 0) {
      const holder = queue.holders[--position] as Holder
      const { workload, usage, isEvicted } = holder
      if (workload.priority > highest) {
        if (!isEvicted) position = 0
      } else if (!isTooOld(workload) && usage.some(({ account }) => isShort(account)) && !claim.isSpared(holder))
        return holder
    }
    return undefined
  }
  return {
    queue,
    first: next(),
    dropFirst() {
      this.first = next()
    },
  }
}

export function isMet({ usage, hasRoom }: Claim, mayBorrow: boolean): boolean {
  const borrows = !mayBorrow && usage.some(({ account, amount }) => account.borrowsWith(amount))
  return !borrows && fits(usage) && (hasRoom?.() ?? true)
}

/** Puts back, last first, the vacated victims without whom the claim is still met, and returns the others. */
export function thoseNeeded(victims: readonly Victim[], ledger: Ledger, isStillMet: () => boolean): Victim[] {
  const isNeeded = ({ holder }: Victim, fromLast: number) => {
    if (fromLast === 0) return true
    ledger.occupy(holder)
    if (isStillMet()) return false
    ledger.vacate(holder)
    return true
  }
  return [...victims].reverse().filter(isNeeded).reverse()
}
