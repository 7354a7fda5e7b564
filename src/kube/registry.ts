import { KUBERNETES_ANNOTATIONS } from './annotations.js'
import { getOrCreate, own } from './collections.js'
import { type ApiKind, type Entry, groupOf, type Kind, type KubeObject, type ObjectKey } from './kinds.js'
import type { OwnerReference } from './objects/meta.js'
import { slimUndeclared, undeclared } from './objects/undeclared.js'
import { anyName } from './validation/syntax.js'

/** The part of an integration that reading needs. `Integration` has the rest. */
export interface ApiExtension {
  readonly kinds?: readonly ApiKind[]
  /** The annotations that the integration reads. Stored objects keep only annotations that something reads. */
  readonly annotations?: readonly string[]
  /** By a ConfigMap's key: what to keep of its value, which may hold secrets. Other values are dropped. */
  readonly configMapValues?: Readonly<Record<string, (value: unknown) => string>>
}

function lettersOf(kind: string): string {
  const folded = kind.normalize('NFKC').toLowerCase()
  return folded.replace(/[^a-z0-9]/g, '')
}

/** Every kind that is defined: Kubernetes' own first, and then those of the integrations. */
export class Registry {
  readonly integrations: readonly ApiExtension[]
  readonly kinds: readonly ApiKind[]
  /** The annotations that anything reads. */
  readonly annotations: ReadonlySet<string>
  readonly #byId: ReadonlyMap<Kind, ApiKind>
  readonly #byGroupKind: ReadonlyMap<string, ApiKind>
  readonly #placeholders = new Map<string, ApiKind>()

  constructor(integrations: readonly ApiExtension[]) {
    this.integrations = integrations
    this.kinds = integrations.flatMap(({ kinds = [] }) => kinds)
    this.annotations = new Set([...KUBERNETES_ANNOTATIONS, ...integrations.flatMap((each) => each.annotations ?? [])])
    this.#byId = new Map(this.kinds.map((each) => [each.id, each]))
    this.#byGroupKind = new Map(this.kinds.map((each) => [`${each.group}/${each.kind}`, each]))
    const twice = this.kinds.find(
      (each) => this.#byId.get(each.id) !== each || this.#byGroupKind.get(`${each.group}/${each.kind}`) !== each,
    )
    if (twice) throw new Error(`The kind ${twice.id} is defined twice.`)
  }

  /** The definition with this id, or a placeholder. */
  get(id: Kind): ApiKind {
    return this.#byId.get(id) ?? this.#placeholder(groupOf(id), id.slice(id.indexOf('/') + 1))
  }

  /** The definition for an object's type, or a placeholder. Without an `apiVersion`, the first of that name. */
  find({ apiVersion, kind }: { readonly apiVersion?: string | undefined; readonly kind: string }): ApiKind {
    if (apiVersion === undefined) return this.kinds.find((each) => each.kind === kind) ?? this.#placeholder('', kind)
    const group = groupOf(apiVersion)
    // Before Kubernetes 1.16 the workloads of `apps` were served from `extensions` too.
    const known = this.#byGroupKind.get(`${group === 'extensions' ? 'apps' : group}/${kind}`)
    return known ?? this.#placeholder(group, kind)
  }

  /** A definition for an unknown kind. Its scope is unknown, so its objects keep the namespace that they come with. */
  #placeholder(group: string, kind: string): ApiKind {
    const id = `${group}/${kind}` as const
    return getOrCreate(this.#placeholders, id, () => ({
      id,
      group,
      kind,
      plural: `${kind.toLowerCase()}s`,
      label: this.kinds.some((each) => each.kind === kind) ? `${kind.toLowerCase()}.${group}` : undefined,
      namespaced: true,
      isUnknown: true,
      schema: undeclared,
      slim: slimUndeclared,
      nameSyntax: anyName,
    }))
  }

  /** The defined kinds whose name or id has these letters, in whatever case. */
  speltLike(written: string): ApiKind[] {
    const letters = lettersOf(written)
    return this.kinds.filter(({ id, kind }) => lettersOf(kind) === letters || lettersOf(id) === letters)
  }

  /** The key of the owner of an object in `namespace`. */
  keyOfOwner(owner: OwnerReference, namespace: string | undefined): ObjectKey {
    const { id, namespaced } = this.find(owner)
    return { kind: id, namespace: namespaced ? namespace : undefined, name: owner.name }
  }

  /** An entry for an object that the program has made, and that needs no decoding. */
  entryOf<T extends KubeObject>(object: T, digests?: Entry['digests']): Entry {
    const definition = this.find(object)
    return { kind: definition.id, definition, object, digests } as Entry
  }

  /** What to keep of the value under a ConfigMap's key: nothing, unless an integration reads it. */
  keptValue(configMapKey: string, value: unknown): string {
    const keepers = this.integrations.map(({ configMapValues }) => own(configMapValues, configMapKey))
    return keepers.find(Boolean)?.(value) ?? ''
  }
}
