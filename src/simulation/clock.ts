import type { Cluster } from '../cluster/cluster.js'

/** The timers that are due at one time. */
interface Instant {
  readonly at: number
  readonly actions: readonly (() => void)[]
}

/** Virtual time, which jumps from one timer to the next. */
export class Clock {
  readonly #cluster: Cluster
  /** The time at which the run starts, in seconds since 1970. */
  readonly start: number
  /** Seconds from the start. */
  readonly elapsed: number = 0
  /** The pending timers, latest first, so that the next one comes off the end. */
  readonly #instants: readonly Instant[] = []

  constructor(cluster: Cluster) {
    this.#cluster = cluster
    this.start = cluster.now
  }

  /** Sets a timer. It cannot be cancelled, so the action must check whether it is still wanted. */
  after(seconds: number, action: () => void): void {
    const { journal } = this.#cluster
    const at = this.elapsed + Math.max(0, seconds)
    let position = this.#instants.length
    while (position > 0 && (this.#instants[position - 1]?.at ?? at) < at) position--
    const same = this.#instants[position - 1]
    if (same?.at === at) journal.push(same.actions, action)
    else journal.insert(this.#instants, position, { at, actions: [action] })
  }

  get nextTimer(): number | undefined {
    return this.#instants.at(-1)?.at
  }

  /** Moves on to a time that is no later than the next timer, and fires what is due. */
  jumpTo(at: number): void {
    const { journal } = this.#cluster
    journal.set<Clock, 'elapsed'>(this, 'elapsed', at)
    journal.set(this.#cluster, 'now', this.start + at)
    const due = this.#instants.at(-1)
    if (due?.at !== at) return
    journal.remove(this.#instants, due)
    for (const action of due.actions) action()
  }
}
