import { briefOf } from '../brief/brief.js'
import { fullestBrief } from '../brief/shorten.js'
import type { Shortened } from '../results/brief.js'
import type { CapacityResult } from '../results/capacity.js'

/** What `capacity -o brief` prints. Only `total` has the largest pods. */
export interface BriefCapacityResult extends CapacityResult, Shortened {}

export function briefCapacity(result: CapacityResult): BriefCapacityResult {
  const groups = result.groups.map((group) => ({
    ...group,
    resources: group.resources.map(({ largestPod: _, largestWithTolerations: __, ...amounts }) => amounts),
  }))
  const whole = { ...result, groups }
  return fullestBrief((limits) =>
    briefOf(whole, limits, { groups: limits.subjects, shares: limits.subjects, queues: 2 }),
  )
}
