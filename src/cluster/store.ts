import { compareText, getOrCreate } from '../kube/collections.js'
import type { Entry, Kind, ObjectOf } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import type { Journal } from './journal.js'

type Watcher<K extends Kind> = (before: ObjectOf<K> | undefined, after: ObjectOf<K> | undefined) => void

class Shelf {
  readonly byKey = new Map<string, Entry>()
  readonly watchers: Watcher<Kind>[] = []
  revision = 0
  /** Sorted lists by namespace, and of all under `undefined`. Dropped on every change. */
  readonly lists = new Map<string | undefined, ObjectOf<Kind>[]>()
}

/** Every object but nodes and pods, by kind and name. Objects are never changed in place: `put` a new one. */
export class ObjectStore {
  readonly #shelves = new Map<Kind, Shelf>()
  readonly #journal: Journal

  constructor(journal: Journal) {
    this.#journal = journal
  }

  #shelf(kind: Kind): Shelf {
    return getOrCreate(this.#shelves, kind, () => new Shelf())
  }

  /** The object together with where the user wrote it, if they did. */
  entry<K extends Kind>(kind: K, name: string, namespace?: string): Entry<K> | undefined {
    return this.#shelf(kind).byKey.get(keyOf({ namespace, name })) as Entry<K> | undefined
  }

  get<K extends Kind>(kind: K, name: string, namespace?: string): ObjectOf<K> | undefined {
    return this.entry<Kind>(kind, name, namespace)?.object as ObjectOf<K> | undefined
  }

  count(kind: Kind): number {
    return this.#shelf(kind).byKey.size
  }

  /** In order of namespace and name. Sorted anew after each change, so a kind that changes often is better watched. */
  list<K extends Kind>(kind: K, namespace?: string): readonly ObjectOf<K>[] {
    const { byKey, lists } = this.#shelf(kind)
    if (lists.size === 0) {
      const all = [...byKey].sort(([a], [b]) => compareText(a, b)).map(([, { object }]) => object)
      for (const object of all) getOrCreate(lists, object.metadata.namespace ?? '', () => []).push(object)
      lists.set(undefined, all)
    }
    return (lists.get(namespace) ?? []) as ObjectOf<K>[]
  }

  put(entry: Entry): void {
    this.#replace(this.#shelf(entry.kind), keyOf(entry.object.metadata), entry)
  }

  delete(kind: Kind, name: string, namespace?: string): void {
    this.#replace(this.#shelf(kind), keyOf({ namespace, name }), undefined)
  }

  #replace(shelf: Shelf, key: string, after: Entry | undefined): void {
    const before = shelf.byKey.get(key)
    if (before === after) return
    this.#journal.onUndo(() => this.#replace(shelf, key, before))
    if (after) shelf.byKey.set(key, after)
    else shelf.byKey.delete(key)
    shelf.revision++
    if (shelf.lists.size > 0) shelf.lists.clear()
    for (const watcher of shelf.watchers) watcher(before?.object, after?.object)
  }

  /** Grows with every change to these kinds, and with every undo of one: it never names two states. */
  revision(...kinds: Kind[]): number {
    return this.revisionOf(...kinds)()
  }

  /** `revision`, for those who ask very often. */
  revisionOf(...kinds: Kind[]): () => number {
    const shelves = kinds.map((kind) => this.#shelf(kind))
    return () => shelves.reduce((sum, shelf) => sum + shelf.revision, 0)
  }

  /** Keeps an index in step. The watcher hears of undos too, so it must not use the journal itself. */
  watch<K extends Kind>(kind: K, watcher: Watcher<K>): void {
    this.#shelf(kind).watchers.push(watcher as Watcher<Kind>)
  }

  /** A value that is worked out when it is asked for, and again after one of the kinds has changed. */
  derived<T>(kinds: Kind[], build: () => T): () => T {
    let cached: { revision: number; value: T } | undefined
    const currentRevision = this.revisionOf(...kinds)
    return () => {
      const revision = currentRevision()
      if (cached?.revision !== revision) cached = { revision, value: build() }
      return cached.value
    }
  }
}
