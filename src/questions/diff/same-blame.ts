import { groupBy } from '../../kube/collections.js'
import type { StrandedWorkload } from '../results.js'

/** Workloads that the same changes have stranded, or that have no such change for the same reason. */
export type SameBlame = [StrandedWorkload, ...StrandedWorkload[]]

const CONFIRMED_FIRST: readonly StrandedWorkload['explanation'][] = ['changes', 'limit', 'none', 'unknown', 'fits']

/** How many more pods a workload lacks than it did, of those that are Pending or of those that are not made. */
export function newlyLacking({ before, after }: StrandedWorkload, state: 'pending' | 'unmade'): number {
  return Math.max(0, after[state] - before[state])
}

export function countStranded(workloads: readonly StrandedWorkload[]): number {
  return workloads.reduce((sum, each) => sum + newlyLacking(each, 'pending') + newlyLacking(each, 'unmade'), 0)
}

/** The groups with a confirmed change come first, and among those the ones with the most pods. */
export function groupByBlame(stranded: readonly StrandedWorkload[]): SameBlame[] {
  const groups = groupBy(stranded, ({ explanation, changes }) => `${explanation} ${changes.map(({ id }) => id).sort()}`)
  const rank = ([{ explanation }]: SameBlame) => CONFIRMED_FIRST.indexOf(explanation)
  return ([...groups.values()] as SameBlame[]).sort((a, b) => rank(a) - rank(b) || countStranded(b) - countStranded(a))
}
