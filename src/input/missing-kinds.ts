// Go's typed clients leave `kind` and `apiVersion` empty, so a tool that saves their lists may write neither.
import { resolve } from 'node:path'
import { getOrCreate, isRecord } from '../kube/collections.js'
import { type ApiKind, apiVersionOf, groupOf } from '../kube/kinds.js'
import type { Registry } from '../kube/registry.js'
import { valueAt } from '../kube/shape-check.js'
import { InputError, type Source } from '../kube/source.js'
import type { Layout } from '../kube/validation/layout.js'
import { kindsNamedBy } from './file-names.js'
import { DATA_FILE } from './files.js'
import type { Fields } from './list-shape.js'

/** The error for an object whose kind nothing shows. */
export class MissingKindError extends InputError {
  /** Whether the object has the `spec` of some kind that scheduling reads, whatever its file is called. */
  readonly mayBeNeeded: boolean

  constructor(source: Source, mayBeNeeded: boolean) {
    const advice = 'add apiVersion and kind, or name the file after them, as in pods.json'
    super(`the object has no kind, and the file's name gives none that fits its fields: ${advice}`, source)
    this.mayBeNeeded = mayBeNeeded
  }
}

function fieldsOf(layout: Layout | undefined): ReadonlyMap<string, Layout> | undefined {
  return typeof layout === 'object' && layout.is === 'struct' ? layout.fields : undefined
}

function specFields({ spec }: Fields): string[] {
  return isRecord(spec) ? Object.keys(spec) : []
}

/** How many fields of an object's `spec` a kind lacks. Infinite if it lacks one beside `spec`, or has no layout. */
function countUnknownFields(kind: ApiKind, object: Fields): number {
  const top = fieldsOf(kind.layout?.(apiVersionOf(kind)))
  if (!top || Object.keys(object).some((field) => !top.has(field))) return Number.POSITIVE_INFINITY
  const known = fieldsOf(top.get('spec'))
  return specFields(object).filter((field) => !known?.has(field)).length
}

/** Whether an object's fields bear out that it is of this kind. */
function fits(kind: ApiKind, object: Fields, registry: Registry): boolean {
  if (!kind.namespaced && valueAt(object, ['metadata', 'namespace'])) return false
  if (object.apiVersion && groupOf(String(object.apiVersion)).replace(/^extensions$/, 'apps') !== kind.group)
    return false
  // No kind that has pods lacks a layout.
  if (!kind.layout) return !specFields(object).some((field) => field === 'containers' || field === 'template')
  const unknown = countUnknownFields(kind, object)
  if (unknown === 0) return true
  // Another release has a few other fields.
  const isBestFit = registry.kinds.every((other) => countUnknownFields(other, object) >= unknown)
  return isBestFit && unknown < specFields(object).length / 2
}

/** The last part of a path that is not the object's own name or namespace. A namespace may well be called `jobs`. */
function resourceIn(path: readonly string[], { name, namespace }: Fields): string {
  let at = path.length - 1
  if (path[at] === name && path[at - 1] !== undefined) at--
  if (path[at] === (namespace ?? 'default')) at--
  return path[at] ?? ''
}

/** Gives a stored object the kind that its path names, if its fields agree. */
export class MissingKinds {
  /** The files of the objects that were given a kind. */
  readonly files = new Set<string>()
  readonly #registry: Registry
  readonly #paths = new Map<string, string[]>()
  readonly #kindsByName = new Map<string, ApiKind[]>()

  constructor(registry: Registry) {
    this.#registry = registry
  }

  fillIn(object: Fields, source: Source): Fields {
    const fitting = this.#candidates(object, source.file).filter((each) => fits(each, object, this.#registry))
    // An add-on's kind without a layout fits nearly anything, so Kubernetes' own `services` come before it.
    const likelier = fitting.filter((each) => each.layout || this.#registry.isBuiltIn(each))
    const [kind, other] = likelier.length > 0 ? likelier : fitting
    if (kind && !other) {
      this.files.add(source.file)
      return { ...object, apiVersion: object.apiVersion || apiVersionOf(kind), kind: kind.kind }
    }
    // Decoding names the missing `apiVersion`.
    if (object.kind) return object
    const fitsSome = this.#registry.kinds.some((each) => each.layout && fits(each, object, this.#registry))
    throw new MissingKindError(source, fitsSome && specFields(object).length > 0)
  }

  #candidates(object: Fields, file: string): ApiKind[] {
    if (object.kind) return this.#registry.kinds.filter(({ kind }) => kind === object.kind)
    const metadata = object.metadata as Fields
    const path = getOrCreate(this.#paths, file, () => resolve(file.replace(DATA_FILE, '')).split(/[\\/]/))
    // Before Kubernetes 1.20 an object had its own path in the API.
    const linked = typeof metadata.selfLink === 'string' ? this.#namedBy(metadata.selfLink.split('/'), metadata) : []
    if (linked.length > 0) return linked
    const named = this.#namedBy(path, metadata)
    // The file `shop/pods.json` may hold a pod called `pods`.
    return named.length > 0 ? named : this.#namedBy(path, { namespace: metadata.namespace })
  }

  #namedBy(path: readonly string[], metadata: Fields): ApiKind[] {
    const name = resourceIn(path, metadata)
    return getOrCreate(this.#kindsByName, name, () => kindsNamedBy(name, this.#registry))
  }
}
