import { type Account, amountIn, type Usage } from './account.js'
import type { ClusterQueue } from './cluster-queue.js'
import type { Need, Option } from './demand.js'
import type { Preemptor } from './preemption/preemptor.js'
import type { QuotaWorkload } from './workload.js'

/** How a request can be met, from worst to best. With `noVictims` the quota would do, but nobody may be preempted. */
export const Mode = { noFit: 0, noVictims: 1, preempt: 2, reclaim: 3, fit: 4 } as const

export interface Rating {
  readonly mode: (typeof Mode)[keyof typeof Mode]
  /** The height of the lowest subtree whose own quota holds the request: 0 if the queue's does. */
  readonly borrowing: number
}

/** A workload that is being given flavors. */
export interface Requester {
  readonly workload: QuotaWorkload
  readonly queue: ClusterQueue
  readonly preemptor: Preemptor
}

const NO_FIT: Rating = { mode: Mode.noFit, borrowing: 0 }
const BEST: Rating = { mode: Mode.fit, borrowing: 0 }

function rate({ workload, queue, preemptor }: Requester, account: Account, amount: number): Rating {
  if (amount > account.capacity) return NO_FIT
  const lowest = queue.lowestWithRoom(account, amount)
  if (account.fits(amount)) return { mode: Mode.fit, borrowing: lowest.height }
  const mayPreempt =
    amount <= account.quota.nominal ||
    lowest.parent !== undefined ||
    queue.mayPreemptWhileBorrowing ||
    (preemptor.rules.fairSharing !== undefined && queue.reclaimWithinCohort !== 'Never')
  if (!mayPreempt) return NO_FIT
  const victims = preemptor.victimsIn(account, amount, workload, queue)
  if (victims.length === 0) return { mode: Mode.noVictims, borrowing: lowest.height }
  return {
    mode: victims.some((victim) => victim.queue === queue) ? Mode.preempt : Mode.reclaim,
    borrowing: preemptor.without(victims, () => queue.lowestWithRoom(account, amount).height),
  }
}

function isBetter(a: Rating, b: Rating, { spec }: ClusterQueue): boolean {
  const [byMode, byBorrowing] = [a.mode - b.mode, b.borrowing - a.borrowing]
  const bothWork = a.mode > Mode.noVictims && b.mode > Mode.noVictims
  const borrowingFirst = bothWork && spec.flavorFungibility?.preference === 'PreemptionOverBorrowing'
  return (borrowingFirst ? byBorrowing || byMode : byMode || byBorrowing) > 0
}

function endsSearch({ mode, borrowing }: Rating, { spec }: ClusterQueue): boolean {
  const { whenCanBorrow, whenCanPreempt } = spec.flavorFungibility ?? {}
  if (borrowing > 0 && whenCanBorrow === 'TryNextFlavor') return false
  return mode === Mode.fit || (mode > Mode.noVictims && whenCanPreempt === 'MayStopSearch')
}

export interface Choice {
  readonly option: Option
  /** By resource. */
  readonly ratings: readonly Rating[]
  /** The position of the first flavor that the search did not reach, or 0 if it reached all. */
  readonly untried: number
}

interface Request {
  readonly options: Need['options']
  readonly amounts: Need['amounts']
  /** What the workload's earlier pod sets take. */
  readonly taken: Usage
  readonly from: number
}

/** The flavor for one need, as the queue's flavorFungibility has it. A flavor is as good as its worst resource. */
export function chooseFlavor(requester: Requester, { options, amounts, taken, from }: Request): Choice | undefined {
  const { queue } = requester
  let best: Choice | undefined
  let bestRating = NO_FIT
  for (let position = from; position < options.length; position++) {
    const option = options[position] as Option
    if (option.mismatch) continue
    const ratings: Rating[] = []
    let worst = BEST
    for (const account of option.accounts) {
      const rating = rate(requester, account, (amounts[ratings.length] ?? 0) + amountIn(taken, account))
      ratings.push(rating)
      if (isBetter(worst, rating, queue)) worst = rating
      if (worst === NO_FIT) break
    }
    if (endsSearch(worst, queue)) return { option, ratings, untried: (position + 1) % options.length }
    if (isBetter(worst, bestRating, queue)) [best, bestRating] = [{ option, ratings, untried: 0 }, worst]
  }
  return best
}
