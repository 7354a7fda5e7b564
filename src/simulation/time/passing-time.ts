import type { ControlPlane } from '../control-plane.js'
import { JobClock } from './job-clock.js'
import { type EndHooks, JobTimers } from './job-timers.js'

/** How time passes for jobs in one run. */
export interface PassingTime extends EndHooks {
  /** The last second at which a CronJob fires. Without one, none does. */
  readonly firesUntil?: number | undefined
}

/**
 * The one switch that lets jobs end, CronJobs fire and queues time out. It is off for verdicts, and on under `until`,
 * in a look-ahead and in a replay. Call it once the simulation has started, and before any time has passed.
 */
export function letTimePass(plane: ControlPlane, options: PassingTime = {}): JobTimers {
  const { cluster, loop } = plane
  const timers = new JobTimers(plane, options)
  loop.jobClock.set(cluster.part(JobClock))
  loop.add(timers)
  timers.start()
  return timers
}
