import { briefOf } from '../brief/brief.js'
import { fullestBrief } from '../brief/shorten.js'
import type { BriefReplayResult, ReplayResult } from '../results/replay.js'

/** What `simulate --arrivals -o brief` prints. */
export function briefReplay({ samples, ...result }: ReplayResult): BriefReplayResult {
  return fullestBrief((limits) =>
    briefOf(result, limits, { queues: limits.subjects, stuck: limits.subjects }, { samples: samples.length }),
  )
}
