import type { Cluster } from '../../cluster/cluster.js'
import { JournalledSet } from '../../cluster/journalled.js'
import { Clock } from '../clock.js'
import { WorkQueue } from '../work-queue.js'

/**
 * The timers that verdicts do not wait for, since they take hours or repeat without end: the ends of jobs, schedules,
 * and a queue's timeouts. They fire only once `letTimePass` has given this clock to the loop. It is a part of a cluster.
 */
export class JobClock {
  readonly #timers: Clock
  readonly #due: WorkQueue<() => void>
  readonly #pending: JournalledSet<{ isWanted(): boolean }>

  constructor(cluster: Cluster) {
    this.#timers = new Clock(cluster)
    this.#pending = new JournalledSet(cluster.journal)
    this.#due = new WorkQueue(cluster.journal)
  }

  /** Sets a timer. It cannot be cancelled, but does nothing unless it `isWanted` when it is due. */
  after(seconds: number, action: () => void, isWanted = () => true): void {
    const timer = { isWanted }
    this.#pending.add(timer)
    this.#timers.after(seconds, () => {
      this.#pending.delete(timer)
      this.#due.add(() => isWanted() && action())
    })
  }

  /** Whether any timer would do something, as things stand. */
  get hasWantedTimer(): boolean {
    return [...this.#pending].some(({ isWanted }) => isWanted())
  }

  /** Like `after`, for a time in seconds from the start. */
  at(time: number, action: () => void): void {
    // Rounding may make a timer a hair early.
    this.after(time - this.#timers.elapsed, () => (this.#timers.elapsed < time ? this.at(time, action) : action()))
  }

  get nextTimer(): number | undefined {
    return this.#timers.nextTimer
  }

  /** Moves on together with the main clock. Each has the new time before any action sets a timer on it. */
  jumpWith(clock: Clock, at: number): void {
    // Timers are overdue if time has passed before the loop was given this clock.
    while ((this.nextTimer ?? at) < at) this.#timers.jumpTo(this.nextTimer ?? at)
    this.#timers.jumpTo(at)
    clock.jumpTo(at)
    for (const action of this.#due.take()) action()
  }
}
