import type { Journal } from '../cluster/journal.js'

/** What a controller has yet to look at: each item once, in order of arrival. */
export class WorkQueue<T> {
  readonly #journal: Journal
  #items = new Set<T>()

  constructor(journal: Journal) {
    this.#journal = journal
  }

  get isEmpty(): boolean {
    return this.#items.size === 0
  }

  add(item: T): void {
    this.#journal.include(this.#items, item, true)
  }

  /** Empties the queue. What arrives while the items are dealt with waits for the next call. */
  take(): Iterable<T> {
    const items = this.#items
    if (items.size === 0) return []
    this.#items = new Set()
    this.#journal.onUndo(() => {
      this.#items = items
    })
    return items
  }
}
