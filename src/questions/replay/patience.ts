import type { Simulation } from '../../simulation/simulation.js'
import { durationOf, willEnd } from '../../simulation/time/durations.js'
import type { JobTimers } from '../../simulation/time/job-timers.js'
import { DAY } from './trace/units.js'

/**
 * Tells when a replay gets no further, although its timers never run out: a queue may admit and evict a job without
 * end. That is when, after the last arrival and step, no job has begun or ended for a day longer than any running one takes.
 */
export class Patience {
  readonly #sim: Simulation
  #since: number
  #nextCheck = 0

  constructor(sim: Simulation, since: number) {
    this.#sim = sim
    this.#since = since
  }

  /** Call it when a job first starts, and when it ends. */
  renew(): void {
    this.#since = Math.max(this.#since, this.#sim.clock.elapsed)
  }

  hasRunOut(timers: JobTimers): boolean {
    const { clock, workloads } = this.#sim
    if (clock.elapsed < Math.max(this.#since + DAY, this.#nextCheck)) return false
    const running = [...workloads.unsorted].filter((each) => timers.isWorking(each) && willEnd(each))
    const longest = running.reduce((most, job) => Math.max(most, durationOf(job) ?? job.jobRun?.deadline ?? 0), 0)
    this.#nextCheck = this.#since + DAY + longest
    return clock.elapsed >= this.#nextCheck
  }
}
