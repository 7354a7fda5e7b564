import { type Cache, getOrCreate } from '../../kube/collections.js'
import { type NextRun, parseCron } from '../../kube/cron.js'
import type { CronJobObject } from '../../kube/objects/workloads.js'

function remembering(nextRun: NextRun): NextRun {
  const known: Cache<number, number> = new Map()
  return (after) => getOrCreate(known, after, () => nextRun(after))
}

/** The parsed schedules of a cluster's CronJobs. Many share one, and a time zone makes each answer slow. */
export class Schedules {
  readonly #parsed: Cache<string, NextRun | null> = new Map()

  /** `null` if the schedule cannot be read. */
  of({ spec: { schedule = '', timeZone } }: CronJobObject): NextRun | null {
    return getOrCreate(this.#parsed, `${timeZone} ${schedule}`, () => {
      const nextRun = parseCron(schedule, timeZone)
      return nextRun ? remembering(nextRun) : null
    })
  }
}

/** The last run after `from`, and no later than `to`. It searches backwards, since `from` may be years ago. */
export function lastRunBetween(nextRun: NextRun, from: number, to: number): number | undefined {
  if (nextRun(from) > to) return undefined
  let window = 60
  while (nextRun(Math.max(from, to - window)) > to) window *= 2
  let last = nextRun(Math.max(from, to - window))
  while (nextRun(last) <= to) last = nextRun(last)
  return last
}

/** How many runs there are after `from`, and no later than `to`. It stops counting past `most`. */
export function countRuns(nextRun: NextRun, from: number, to: number, most: number): number {
  let runs = 0
  for (let time = nextRun(from); time <= to && runs <= most; time = nextRun(time)) runs++
  return runs
}
