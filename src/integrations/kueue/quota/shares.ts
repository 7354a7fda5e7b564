import { amountIn, passedOn, type Usage } from './account.js'
import type { QuotaNode } from './node.js'

/** A dominant resource share: how much a queue or cohort borrows, for fair sharing. */
export interface Share {
  /** The largest, over resources, of what it borrows in thousandths of what its parent can lend. */
  readonly ratio: number
  /** The ratio over the weight. It is infinite for a borrower of weight 0. */
  readonly weighted: number
  readonly isBorrowing: boolean
}

export const SHARE_SCALE = 1000

/** The node's share, were its accounts charged with `change`. */
export function shareOf({ parent, resources, weight }: QuotaNode, change: Usage = []): Share {
  let ratio = 0
  let isBorrowing = false
  for (const { resource, accounts } of resources) {
    let borrowed = 0
    for (const account of accounts)
      borrowed += Math.max(0, account.used + amountIn(change, account) - account.quota.total)
    if (borrowed === 0 || !parent) continue
    isBorrowing = true
    const lendable = parent.lendable(resource)
    if (lendable > 0) ratio = Math.max(ratio, (borrowed * SHARE_SCALE) / lendable)
  }
  return { ratio, weighted: ratio && ratio / weight, isBorrowing }
}

/** What a cohort above a queue, or the queue itself, would be charged for a change in the queue's use. */
export function chargedTo(ancestor: QuotaNode, node: QuotaNode, change: Usage): Usage {
  return node === ancestor || !node.parent ? change : chargedTo(ancestor, node.parent, passedOn(change))
}

/** A lower share is admitted first, and preempted last. */
export function compareShares(a: Share, b: Share): number {
  return a.weighted === Infinity && b.weighted === Infinity ? a.ratio - b.ratio : a.weighted - b.weighted
}
