import type { Cluster } from '../cluster/cluster.js'
import { JournalledMap } from '../cluster/journalled.js'
import { MaxHeap } from '../scheduler/heap.js'

/** Virtual time, which jumps from one timer to the next. */
export class Clock {
  readonly #cluster: Cluster
  /** The time at which the run starts, in seconds since 1970. */
  readonly start: number
  /** Seconds from the start. */
  readonly elapsed: number = 0
  /** The actions of the pending timers, by when they are due. */
  readonly #due: JournalledMap<number, readonly (() => void)[]>
  /** An index of those times, negated. It may also have times that have passed or were undone, which are skipped. */
  readonly #times = new MaxHeap()
  readonly #index = (at: number) => this.#times.push(-at)

  constructor(cluster: Cluster) {
    this.#cluster = cluster
    this.start = cluster.now
    this.#due = new JournalledMap(cluster.journal)
  }

  /** Sets a timer. It cannot be cancelled, so the action must check whether it is still wanted. */
  after(seconds: number, action: () => void): void {
    const at = this.elapsed + Math.max(0, seconds)
    const actions = this.#due.get(at)
    if (actions) {
      this.#cluster.journal.push(actions, action)
    } else {
      this.#due.set(at, [action])
      this.#index(at)
    }
  }

  get nextTimer(): number | undefined {
    for (let top = this.#times.top; top !== undefined; top = this.#times.top) {
      if (this.#due.has(-top)) return -top
      this.#times.pop()
    }
    return undefined
  }

  /** Moves on to a time that is no later than the next timer, and fires what is due. */
  jumpTo(at: number): void {
    const { journal } = this.#cluster
    journal.set<Clock, 'elapsed'>(this, 'elapsed', at)
    journal.set(this.#cluster, 'now', this.start + at)
    const actions = this.#due.get(at)
    if (!actions) return
    this.#due.delete(at)
    journal.onUndo(this.#index, at, undefined, undefined)
    for (const action of actions) action()
  }
}
