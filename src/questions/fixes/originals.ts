import { getOrCreate, groupBy } from '../../kube/collections.js'
import type { Entry, Kind, ObjectKey } from '../../kube/kinds.js'
import { objectKeyOf } from '../../kube/kinds.js'
import { keyOf } from '../../kube/objects/meta.js'

/** An object that a fix may patch, before any patch: as the user wrote it, or else as the cluster dump has it. */
export interface Original {
  readonly entry: Entry
  /** The document that a patch's paths refer to. */
  readonly written: unknown
  /** Whether the cluster has an object of that name already. */
  readonly exists: boolean
}

/** Looks up entries by key. A kind is indexed on first use, because most searches need few kinds. */
function finderIn(entries: readonly Entry[]): (key: ObjectKey) => Entry | undefined {
  let byKind: Map<Kind, Entry[]> | undefined
  const indexes = new Map<Kind, Map<string, Entry>>()
  const indexOf = (kind: Kind) => {
    byKind ??= groupBy(entries, (entry) => entry.kind)
    return new Map(byKind.get(kind)?.map((each) => [keyOf(each.object.metadata), each]))
  }
  return (key) => getOrCreate(indexes, key.kind, () => indexOf(key.kind)).get(keyOf(key))
}

/**
 * Finds the objects that a fix may patch: those of the cluster dump, and those that the user applies. Objects that
 * stowage inferred are left out, because nobody could patch one.
 */
export class Originals {
  readonly #stored: (key: ObjectKey) => Entry | undefined
  readonly #applied: (key: ObjectKey) => Entry | undefined
  readonly #known = new Map<Entry, Original>()

  constructor(stored: readonly Entry[], applied: readonly Entry[]) {
    this.#stored = finderIn(stored)
    this.#applied = finderIn(applied)
  }

  /** The applied object, or else the dump's. */
  find(key: ObjectKey): Original | undefined {
    const entry = this.#applied(key)
    return entry ? this.of(entry) : this.stored(key)
  }

  /** The dump's object, even if the user applies another of that name. */
  stored(key: ObjectKey): Original | undefined {
    const entry = this.#stored(key)
    return entry && this.of(entry)
  }

  of(entry: Entry): Original {
    const { object, origin } = entry
    return getOrCreate(this.#known, entry, () => ({
      entry,
      written: origin?.written ?? object,
      exists: this.#stored(objectKeyOf(entry)) !== undefined,
    }))
  }
}
