import { isRecord, own, withoutNulls } from '../collections.js'
import type { ApiKind } from '../kinds.js'
import type { FieldPath } from '../source.js'
import { specDigest } from '../spec-digest.js'
import type { Base } from './base.js'
import { fieldStep, itemStep } from './field-set.js'
import type { Manager } from './managed-fields.js'
import { strategyOf } from './strategies.js'

// Merges an applied object into a stored one. A three-way patch and server-side apply both set what is applied, remove
// what the base has and the apply omits, and leave the rest, so one walk does both.

type Fields = Record<string, unknown>

/** The base's fields and other managers' fields below one place in an object. */
type Owners = Pick<Base, 'fields' | 'others' | 'defaults'>

/** A field that the apply sets to another value than the stored one, and that another manager owns. */
export interface Conflict {
  readonly path: FieldPath
  readonly manager: string
  /** Set if the input lacks the stored value, so that the two may be equal after all. */
  readonly isUncertain: boolean
}

function ownersOf({ fields, others, defaults }: Owners, step = ''): Owners {
  const below = (managers: readonly Manager[]) =>
    managers.flatMap((each) => (each.fieldsV1[step] ? { ...each, fieldsV1: each.fieldsV1[step] } : []))
  return { fields: fields?.[step], others: below(others), defaults: below(defaults) }
}

/** Whether the manager owns a list's item itself, and not just fields in it. */
function ownsItem({ fieldsV1 }: Manager): boolean {
  return '.' in fieldsV1 || Object.keys(fieldsV1).length === 0
}

/** Whether two values of a field are equal, but for defaults and the spelling of quantities. */
function areEqual(a: unknown, b: unknown, path: FieldPath): boolean {
  const digestOf = (value: unknown) => specDigest(path.slice(-2).reduceRight((inner, key) => ({ [key]: inner }), value))
  return digestOf(a) === digestOf(b)
}

/** One merge, with the conflicts that it met. */
class Merge {
  readonly conflicts: Conflict[] = []
  readonly #kind: ApiKind
  readonly #isServerSide: boolean

  constructor(kind: ApiKind, isServerSide: boolean) {
    this.#kind = kind
    this.#isServerSide = isServerSide
  }

  value(stored: unknown, applied: unknown, owners: Owners, path: FieldPath): unknown {
    const { isAtomic, retainsKeys } = strategyOf(this.#kind, path.at(-1))
    if (isRecord(applied) && !(isAtomic && this.#isServerSide))
      return this.#map(isRecord(stored) ? stored : {}, applied, owners, path, retainsKeys)
    const list = Array.isArray(applied) && this.#list(Array.isArray(stored) ? stored : [], applied, owners, path)
    if (list) return list
    const isUncertain = stored === undefined || (this.#kind.hidesValues === true && path[0] === 'data')
    const rivals = [...owners.others, ...owners.defaults]
    if (rivals.length > 0 && (isUncertain || !areEqual(stored, applied, path)))
      for (const { manager } of rivals) this.conflicts.push({ path, manager, isUncertain })
    return withoutNulls(applied) ?? undefined
  }

  #map(stored: Fields, applied: Fields, owners: Owners, path: FieldPath, retainsKeys = false): Fields {
    const clearsOthers = retainsKeys && !this.#isServerSide && Object.keys(applied).length > 0
    const fields = Object.keys(clearsOthers ? applied : { ...applied, ...stored }).map((name) => {
      const [was, now, inner] = [own(stored, name), own(applied, name), ownersOf(owners, fieldStep(name))]
      return [
        name,
        now === undefined ? this.#remainder(was, inner, name) : this.value(was, now, inner, [...path, name]),
      ]
    })
    return Object.fromEntries(fields.filter(([, value]) => value !== undefined))
  }

  /** Merges a list by the keys of its items. `undefined` if they have none, or the same: the list is then replaced. */
  #list(all: unknown[], written: unknown[], owners: Owners, path: FieldPath): unknown[] | undefined {
    const { keys, retainsKeys } = strategyOf(this.#kind, path.at(-1))
    if (!keys) return undefined
    const keyOf = (item: unknown) => itemStep(item, this.#isServerSide ? keys : keys.slice(0, 1))
    // A stripped object has lost the names of its env entries.
    const [stored, applied] = [all.filter(keyOf), written.filter((item) => item !== null)]
    const positions = new Map(stored.map((item, position) => [keyOf(item), position]))
    const appliedKeys = new Set(applied.map(keyOf))
    if (appliedKeys.has(undefined) || appliedKeys.size < applied.length || positions.size < stored.length)
      return undefined

    // An item that only the stored list has stays before the applied items that it was before.
    const left = stored.filter((item) => !appliedKeys.has(keyOf(item)))
    const takeUpTo = (position = 0) => left.splice(0, left.filter((item) => stored.indexOf(item) < position).length)
    const remainders = (items: unknown[]) => this.#remainder(items, owners, path.at(-1), true) as unknown[]
    const merged = applied.flatMap((item, at) => {
      const position = positions.get(keyOf(item))
      const was = position === undefined ? undefined : stored[position]
      const inner = ownersOf(owners, itemStep(was ?? item, keys))
      return [
        ...remainders(takeUpTo(position)),
        this.#map((was ?? {}) as Fields, item as Fields, inner, [...path, at], retainsKeys),
      ]
    })
    return [...merged, ...remainders(left)]
  }

  /** What stays of a stored value that the apply omits. `isInApply` is set for the other items of an applied list. */
  #remainder(value: unknown, owners: Owners, field?: string | number, isInApply = false): unknown {
    if (!owners.fields) return value
    if (owners.others.length === 0 && !isInApply) return undefined
    const { keys, isAtomic } = strategyOf(this.#kind, field)
    if (isRecord(value) && !isAtomic) return this.#map(value, {}, owners, [])
    if (!Array.isArray(value)) return value
    return value.flatMap((item) => {
      const inner = ownersOf(owners, itemStep(item, keys))
      return !inner.fields || inner.others.some(ownsItem) ? [this.#remainder(item, inner)] : []
    })
  }
}

/** The stored object after the apply, and the conflicts for which a server-side apply would be refused. */
export function merge<T extends object>(
  stored: T,
  applied: object,
  base: Owners,
  kind: ApiKind,
  isServerSide: boolean,
): { object: T; conflicts: Conflict[] } {
  const run = new Merge(kind, isServerSide)
  return { object: run.value(stored, applied, base, []) as T, conflicts: run.conflicts }
}
