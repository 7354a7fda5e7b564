import type { Journal } from './journal.js'

// Containers that record every change in the journal, so that a trial undoes it automatically.

/** One value that can change. */
export class Cell<T> {
  readonly value: T
  readonly #journal: Journal

  constructor(journal: Journal, value: T) {
    this.#journal = journal
    this.value = value
  }

  set(value: T): void {
    if (value !== this.value) this.#journal.set<Cell<T>, 'value'>(this, 'value', value)
  }
}

/** A map whose changes can be undone. An undo does not restore the order of keys, so nothing may depend on it. */
export class JournalledMap<K, V> implements Iterable<[K, V]> {
  readonly #journal: Journal
  readonly #map: ReadonlyMap<K, V> = new Map()

  constructor(journal: Journal) {
    this.#journal = journal
  }

  get size(): number {
    return this.#map.size
  }

  get(key: K): V | undefined {
    return this.#map.get(key)
  }

  has(key: K): boolean {
    return this.#map.has(key)
  }

  /** Deletes the key if the value is `undefined`. */
  set(key: K, value: V | undefined): void {
    this.#journal.put(this.#map, key, value)
  }

  delete(key: K): void {
    if (this.#map.has(key)) this.set(key, undefined)
  }

  clear(): void {
    if (this.size > 0) for (const key of [...this.keys()]) this.delete(key)
  }

  keys(): Iterable<K> {
    return this.#map.keys()
  }

  values(): Iterable<V> {
    return this.#map.values()
  }

  [Symbol.iterator](): Iterator<[K, V]> {
    return this.#map.entries()
  }
}

/** A set whose changes can be undone. An undo does not restore the order of items, so nothing may depend on it. */
export class JournalledSet<T> implements Iterable<T> {
  readonly #journal: Journal
  readonly #set: ReadonlySet<T> = new Set()

  constructor(journal: Journal) {
    this.#journal = journal
  }

  get size(): number {
    return this.#set.size
  }

  has(item: T): boolean {
    return this.#set.has(item)
  }

  add(item: T): void {
    this.include(item, true)
  }

  delete(item: T): void {
    this.include(item, false)
  }

  /** Adds or deletes the item. */
  include(item: T, included: boolean): void {
    this.#journal.include(this.#set, item, included)
  }

  clear(): void {
    for (const item of [...this]) this.delete(item)
  }

  [Symbol.iterator](): Iterator<T> {
    return this.#set.values()
  }
}

/** A list whose changes can be undone. An undo restores the order of items. */
export class JournalledList<T> implements Iterable<T> {
  readonly items: readonly T[] = []
  readonly #journal: Journal

  constructor(journal: Journal) {
    this.#journal = journal
  }

  get length(): number {
    return this.items.length
  }

  push(item: T): void {
    this.#journal.push(this.items, item)
  }

  insert(position: number, item: T): void {
    this.#journal.insert(this.items, position, item)
  }

  remove(item: T): void {
    this.#journal.remove(this.items, item)
  }

  /** Removes every item that fails the test. */
  retain(test: (item: T) => boolean): void {
    this.#journal.set<JournalledList<T>, 'items'>(this, 'items', this.items.filter(test))
  }

  /** Empties the list, and returns the items that it held. */
  take(): readonly T[] {
    const { items } = this
    if (items.length === 0) return []
    this.#journal.set<JournalledList<T>, 'items'>(this, 'items', [])
    return items
  }

  [Symbol.iterator](): Iterator<T> {
    return this.items.values()
  }
}
