import type { ControlPlane } from '../control-plane.js'
import { type CronHooks, CronJobs } from './cron-jobs.js'
import { JobClock } from './job-clock.js'
import { type EndHooks, JobTimers } from './job-timers.js'

/** How time passes for jobs in one run. */
export interface PassingTime extends EndHooks, CronHooks {}

/**
 * The one switch that lets jobs end, CronJobs fire and queues time out. It is off for verdicts, and on under `until`,
 * in a look-ahead and in a replay. Call it once the simulation has started.
 */
export function letTimePass(plane: ControlPlane, options: PassingTime = {}): JobTimers {
  const { cluster, clock, loop } = plane
  const jobClock = cluster.part(JobClock)
  loop.jobClock.set(jobClock)
  jobClock.jumpWith(clock, clock.elapsed)
  const cronJobs = options.firesUntil === undefined ? undefined : new CronJobs(plane, options)
  const timers = new JobTimers(plane, {
    mayEnd: options.mayEnd,
    needsAllPods: options.needsAllPods,
    ending(job) {
      options.ending?.(job)
      cronJobs?.jobEnding(job)
    },
  })
  for (const controller of cronJobs ? [timers, cronJobs] : [timers]) {
    loop.add(controller)
    controller.start()
  }
  return timers
}
