import { getOrCreate, groupBy } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { keyOf } from '../../kube/objects/meta.js'

/** An object that a fix may patch, before any patch: as the user wrote it, or else as the cluster dump has it. */
export interface Original {
  readonly entry: Entry
  /** The document that a patch's paths refer to. */
  readonly written: unknown
  /** Whether the cluster has an object of that name already. */
  readonly exists: boolean
}

/** Identifies a Kubernetes object by kind, namespace and name. */
export interface ObjectRef {
  /** The object's `kind` field, which can differ from `Entry.kind`. */
  readonly kind: string
  readonly namespace?: string | undefined
  readonly name: string
}

/** Looks up entries by kind and name. A kind is indexed on first use, because most searches need few kinds. */
function finderIn(entries: readonly Entry[]): (ref: ObjectRef) => Entry | undefined {
  let byKind: Map<string, Entry[]> | undefined
  const indexes = new Map<string, Map<string, Entry>>()
  const indexOf = (kind: string) => {
    byKind ??= groupBy(entries, ({ object }) => object.kind)
    return new Map(byKind.get(kind)?.map((each) => [keyOf(each.object.metadata), each]))
  }
  return (ref) => getOrCreate(indexes, ref.kind, () => indexOf(ref.kind)).get(keyOf(ref))
}

/**
 * Finds the objects that a fix may patch: those of the cluster dump, and those that the user applies. Objects that
 * stowage inferred are left out, because nobody could patch one.
 */
export class Originals {
  readonly #stored: (ref: ObjectRef) => Entry | undefined
  readonly #applied: (ref: ObjectRef) => Entry | undefined
  readonly #known = new Map<Entry, Original>()

  constructor(stored: readonly Entry[], applied: readonly Entry[]) {
    this.#stored = finderIn(stored)
    this.#applied = finderIn(applied)
  }

  /** The applied object, or else the dump's. */
  find(ref: ObjectRef): Original | undefined {
    const entry = this.#applied(ref)
    return entry ? this.of(entry) : this.stored(ref)
  }

  /** The dump's object, even if the user applies another of that name. */
  stored(ref: ObjectRef): Original | undefined {
    const entry = this.#stored(ref)
    return entry && this.of(entry)
  }

  of(entry: Entry): Original {
    const { object, origin } = entry
    return getOrCreate(this.#known, entry, () => ({
      entry,
      written: origin?.written ?? object,
      exists: this.#stored({ kind: object.kind, ...object.metadata }) !== undefined,
    }))
  }
}
