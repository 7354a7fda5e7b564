import type { Journal } from '../cluster/journal.js'

/** A journalled queue of the items that a controller has yet to process: each once, in order of arrival. */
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

  /**
   * Empties the queue and returns its items. An item that is added while they are processed waits for the next call.
   */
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
