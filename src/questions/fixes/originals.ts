import { getOrCreate, groupBy } from '../../kube/collections.js'
import type { Resource } from '../../kube/kinds.js'
import { keyOf } from '../../kube/objects/meta.js'

/** An object that a fix may patch: as the user wrote it, or else as the dump has it. */
export interface Original {
  readonly resource: Resource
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
function finderIn(resources: readonly Resource[]): (named: Named) => Resource | undefined {
  let byKind: Map<string, Resource[]> | undefined
  const indexes = new Map<string, Map<string, Resource>>()
  const indexOf = (kind: string) => {
    byKind ??= groupBy(resources, ({ object }) => object.kind)
    return new Map(byKind.get(kind)?.map((each) => [keyOf(each.object.metadata), each]))
  }
  return (named) => getOrCreate(indexes, named.kind, () => indexOf(named.kind)).get(keyOf(named))
}

/** The objects of the input. Those that stowage inferred are not among them: nobody could patch one. */
export class Originals {
  readonly #stored: (named: Named) => Resource | undefined
  readonly #applied: (named: Named) => Resource | undefined
  readonly #known = new Map<Resource, Original>()

  constructor(stored: readonly Resource[], applied: readonly Resource[]) {
    this.#stored = finderIn(stored)
    this.#applied = finderIn(applied)
  }

  find(named: Named): Original | undefined {
    const resource = this.#applied(named)
    return resource ? this.of(resource) : this.stored(named)
  }

  stored(named: Named): Original | undefined {
    const resource = this.#stored(named)
    return resource && this.of(resource)
  }

  of(resource: Resource): Original {
    const { object, origin } = resource
    return getOrCreate(this.#known, resource, () => ({
      resource,
      written: origin?.written ?? object,
      exists: this.#stored({ kind: object.kind, ...object.metadata }) !== undefined,
    }))
  }
}
