import { getOrCreate, groupBy } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { keyOf } from '../../kube/objects/meta.js'

/** An object that a fix may patch: as the user wrote it, or else as the dump has it. */
export interface Original {
  readonly entry: Entry
  readonly written: unknown
  /** Whether the cluster has an object of that name already. */
  readonly exists: boolean
}

export interface Named {
  /** As the API names it. */
  readonly kind: string
  readonly namespace?: string | undefined
  readonly name: string
}

/** Resources by kind and name. A kind is indexed when it is first asked for: most questions need few. */
function finderIn(entries: readonly Entry[]): (named: Named) => Entry | undefined {
  let byKind: Map<string, Entry[]> | undefined
  const indexes = new Map<string, Map<string, Entry>>()
  const indexOf = (kind: string) => {
    byKind ??= groupBy(entries, ({ object }) => object.kind)
    return new Map(byKind.get(kind)?.map((each) => [keyOf(each.object.metadata), each]))
  }
  return (named) => getOrCreate(indexes, named.kind, () => indexOf(named.kind)).get(keyOf(named))
}

/** The objects of the input. Those that stowage inferred are not among them: nobody could patch one. */
export class Originals {
  readonly #stored: (named: Named) => Entry | undefined
  readonly #applied: (named: Named) => Entry | undefined
  readonly #known = new Map<Entry, Original>()

  constructor(stored: readonly Entry[], applied: readonly Entry[]) {
    this.#stored = finderIn(stored)
    this.#applied = finderIn(applied)
  }

  find(named: Named): Original | undefined {
    const entry = this.#applied(named)
    return entry ? this.of(entry) : this.stored(named)
  }

  stored(named: Named): Original | undefined {
    const entry = this.#stored(named)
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
