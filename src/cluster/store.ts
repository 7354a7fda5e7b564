import { compareText, getOrCreate } from '../kube/collections.js'
import type { Entry, Kind, ObjectKey, ObjectOf } from '../kube/kinds.js'
import { identityOf, objectKeyOf } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import type { Registry } from '../kube/registry.js'
import type { Journal } from './journal.js'

/** Called on each change to an object. `before` is absent for a creation, and `after` for a deletion. */
type Watcher<K extends Kind> = (before: ObjectOf<K> | undefined, after: ObjectOf<K> | undefined) => void

/** Dependents by the kind and the name of an owner. */
type Ownership = Map<Kind, Map<string, Set<Entry>>>

/** The entries of one kind. */
class Table {
  readonly byKey = new Map<string, Entry>()
  readonly watchers: Watcher<Kind>[] = []
  revision = 0
  /** Sorted lists by namespace, and of all under `undefined`. Dropped on every change. */
  readonly lists = new Map<string | undefined, ObjectOf<Kind>[]>()
}

/**
 * The cluster's objects by key, except the pods that a controller owns, which are too many. Entries never change: `put`
 * a new one. That updates the indexes but tells no controller, so the simulation writes through `ApiServer`.
 */
export class ObjectStore {
  readonly #tables = new Map<Kind, Table>()
  readonly #journal: Journal
  readonly #registry: Registry
  /** The dependents of each owner. Built on first use, since most runs delete nothing. */
  #dependents: Ownership | undefined

  constructor(journal: Journal, registry: Registry) {
    this.#journal = journal
    this.#registry = registry
  }

  #table(kind: Kind): Table {
    return getOrCreate(this.#tables, kind, () => new Table())
  }

  entry<K extends Kind>(kind: K, name: string, namespace?: string): Entry<K> | undefined {
    return this.#table(kind).byKey.get(keyOf({ namespace, name })) as Entry<K> | undefined
  }

  get<K extends Kind>(kind: K, name: string, namespace?: string): ObjectOf<K> | undefined {
    return this.entry<Kind>(kind, name, namespace)?.object as ObjectOf<K> | undefined
  }

  find({ kind, name, namespace }: ObjectKey): Entry | undefined {
    return this.entry(kind, name, namespace)
  }

  /** The kinds that have objects, the unknown ones included. */
  get kinds(): Kind[] {
    return [...this.#tables.keys()].filter((kind) => this.count(kind) > 0).sort(compareText)
  }

  /** The entries of a kind, in the order of `list`. */
  entries(kind: Kind, namespace?: string): Entry[] {
    return this.list(kind, namespace).flatMap(
      ({ metadata }) => this.entry(kind, metadata.name, metadata.namespace) ?? [],
    )
  }

  /** The objects that name this one among their owners, in order of key. The owner itself need not be stored. */
  dependentsOf({ kind, namespace, name }: ObjectKey): Entry[] {
    const identity = (entry: Entry) => identityOf(objectKeyOf(entry))
    return [...(this.#ownership().get(this.#registry.definedId(kind))?.get(name) ?? [])]
      .filter(({ object }) => namespace === undefined || object.metadata.namespace === namespace)
      .sort((a, b) => compareText(identity(a), identity(b)))
  }

  /** The kinds that any object has named as its owner. */
  get ownerKinds(): Kind[] {
    return [...this.#ownership().keys()].sort(compareText)
  }

  #ownership(): Ownership {
    if (this.#dependents) return this.#dependents
    this.#dependents = new Map()
    for (const { byKey } of this.#tables.values()) for (const entry of byKey.values()) this.#indexOwners(entry, true)
    return this.#dependents
  }

  #indexOwners(entry: Entry, isStored: boolean): void {
    if (!this.#dependents) return
    for (const owner of entry.object.metadata.ownerReferences ?? []) {
      const byName = getOrCreate(this.#dependents, this.#registry.find(owner).id, () => new Map<string, Set<Entry>>())
      const dependents = getOrCreate(byName, owner.name, () => new Set<Entry>())
      if (isStored) dependents.add(entry)
      else if (dependents.delete(entry) && dependents.size === 0) byName.delete(owner.name)
    }
  }

  count(kind: Kind): number {
    return this.#table(kind).byKey.size
  }

  /**
   * The objects of a kind, by namespace and name. Each change costs a new sort, so `watch` a kind that changes often.
   */
  list<K extends Kind>(kind: K, namespace?: string): readonly ObjectOf<K>[] {
    const { byKey, lists } = this.#table(kind)
    if (lists.size === 0) {
      const all = [...byKey].sort(([a], [b]) => compareText(a, b)).map(([, { object }]) => object)
      for (const object of all) getOrCreate(lists, object.metadata.namespace ?? '', () => []).push(object)
      lists.set(undefined, all)
    }
    return (lists.get(namespace) ?? []) as ObjectOf<K>[]
  }

  put(entry: Entry): void {
    this.#replace(this.#table(entry.kind), keyOf(entry.object.metadata), entry)
  }

  delete(key: ObjectKey): void {
    this.#replace(this.#table(key.kind), keyOf(key), undefined)
  }

  #replace(table: Table, key: string, after: Entry | undefined): void {
    const before = table.byKey.get(key)
    if (before === after) return
    this.#journal.onUndo(() => this.#replace(table, key, before))
    if (after) table.byKey.set(key, after)
    else table.byKey.delete(key)
    if (before) this.#indexOwners(before, false)
    if (after) this.#indexOwners(after, true)
    table.revision++
    if (table.lists.size > 0) table.lists.clear()
    for (const watcher of table.watchers) watcher(before?.object, after?.object)
  }

  /** A number that grows with every change to these kinds and with every undo, so two states never share one. */
  revision(...kinds: Kind[]): number {
    return this.revisionOf(...kinds)()
  }

  /** A function that returns the current `revision`, and is cheaper to call often. */
  revisionOf(...kinds: Kind[]): () => number {
    const tables = kinds.map((kind) => this.#table(kind))
    return () => tables.reduce((sum, table) => sum + table.revision, 0)
  }

  /** Registers a watcher that keeps an index current. It is called for undos too, so it must not use the journal. */
  watch<K extends Kind>(kind: K, watcher: Watcher<K>): void {
    this.#table(kind).watchers.push(watcher as Watcher<Kind>)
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
