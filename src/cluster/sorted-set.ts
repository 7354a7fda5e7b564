import { positionInDescending } from '../kube/collections.js'
import type { Journal } from './journal.js'

/** A sorted set whose changes can be undone. Changes are cheapest near its first item. */
export class SortedSet<T> {
  readonly #journal: Journal
  readonly #compare: (a: T, b: T) => number
  readonly #lastToFirst: T[] = []

  constructor(journal: Journal, compare: (a: T, b: T) => number) {
    this.#journal = journal
    this.#compare = compare
  }

  get size(): number {
    return this.#lastToFirst.length
  }

  get first(): T | undefined {
    return this.#lastToFirst.at(-1)
  }

  get last(): T | undefined {
    return this.#lastToFirst[0]
  }

  firstFew(count: number): T[] {
    return count > 0 ? this.#lastToFirst.slice(-count).reverse() : []
  }

  include(item: T, included: boolean): void {
    const items = this.#lastToFirst
    const position = positionInDescending(items, item, this.#compare)
    if ((items[position] === item) === included) return
    this.#journal.onUndo(() => this.include(item, !included))
    if (included) items.splice(position, 0, item)
    else items.splice(position, 1)
  }
}
