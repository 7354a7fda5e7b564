import { fullestBrief, shortened } from '../brief/shorten.js'
import type { BriefCauses, Shortened } from '../results/brief.js'
import type { DiffResult, StrandedWorkload } from '../results.js'
import { groupByBlame } from './same-blame.js'

/** What `diff -o brief` prints. */
export interface BriefDiffResult extends Omit<DiffResult, 'stranded'>, Shortened {
  /** One workload for each cause. `moreWorkloads` counts the others that have the same. */
  stranded: (StrandedWorkload & BriefCauses & { moreWorkloads?: number })[]
}

export function briefDiff(result: DiffResult): BriefDiffResult {
  const { findings, doubts } = result
  const stranded = groupByBlame(result.stranded).map(([first, ...others]) => ({
    ...first,
    moreWorkloads: others.length || undefined,
  }))
  const notes = result.notes.filter((note) => !doubts.some(({ message }) => message === note.message))
  return fullestBrief((limits) =>
    shortened({ ...result, stranded, notes }, limits, {
      most: {
        findings: findings.length,
        doubts: doubts.length,
        stranded: limits.subjects,
        unreplaced: limits.subjects,
        changes: limits.subjects,
      },
      leftOut: { notes: result.notes.length - notes.length },
    }),
  )
}
