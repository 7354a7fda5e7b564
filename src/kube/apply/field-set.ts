import { compareText, isRecord } from '../collections.js'
import { valueAt } from '../shape-check.js'
import type { FieldPath } from '../source.js'
import { type GroupKind, strategyOf } from './strategies.js'

/**
 * Some of an object's fields without their values, in the FieldsV1 format of `managedFields`. `f:NAME` is a field,
 * `k:{KEYS}` is a list's item, and `.` is the parent itself.
 */
export interface FieldSet {
  readonly [step: string]: FieldSet
}

const STEP = /^(f:|k:|\.$)/

export function fieldStep(name: string | number): string {
  return `f:${name}`
}

/** The step for a list's item, or `undefined` if the item lacks the first of these keys. */
export function itemStep(item: unknown, keys: readonly string[] = []): string | undefined {
  const [first] = keys
  if (first === undefined || !isRecord(item) || (item[first] ?? undefined) === undefined) return undefined
  const filled: Record<string, unknown> = { ...item, protocol: item.protocol ?? 'TCP' }
  return `k:${JSON.stringify(Object.fromEntries(keys.toSorted(compareText).map((key) => [key, filled[key]])))}`
}

/** The fields that a value has. `field` is the value's own name in its object. */
export function fieldSetOf(value: unknown, kind: GroupKind, field?: string): FieldSet {
  if (isRecord(value))
    return Object.fromEntries(Object.keys(value).map((name) => [fieldStep(name), fieldSetOf(value[name], kind, name)]))
  const { keys } = strategyOf(kind, field)
  const items = (Array.isArray(value) ? value : []).flatMap((item) => {
    const step = itemStep(item, keys)
    return step ? [[step, { '.': {}, ...fieldSetOf(item, kind) }]] : []
  })
  return Object.fromEntries(items)
}

/** The paths of the items whose keys an earlier item of their list has too. */
export function repeatedItems(value: unknown, kind: GroupKind, path: FieldPath = []): FieldPath[] {
  if (isRecord(value)) return Object.keys(value).flatMap((name) => repeatedItems(value[name], kind, [...path, name]))
  if (!Array.isArray(value)) return []
  const { keys } = strategyOf(kind, path.at(-1))
  const steps = value.map((item) => itemStep(item, keys))
  return value.flatMap((item, at) =>
    steps[at] && steps.indexOf(steps[at]) < at ? [[...path, at]] : repeatedItems(item, kind, [...path, at]),
  )
}

/** A copy of a `fieldsV1` from the input, with nothing in it but fields and items. */
export function parseFieldSet(written: unknown): FieldSet {
  const steps = Object.entries(isRecord(written) ? written : {}).filter(([step]) => STEP.test(step))
  return Object.fromEntries(steps.map(([step, inner]) => [step, parseFieldSet(inner)]))
}

/** The set of the fields at these paths, which lead through maps only. */
export function fieldsAt(paths: readonly FieldPath[]): FieldSet {
  return union(paths.map((path) => path.reduceRight<FieldSet>((inner, name) => ({ [fieldStep(name)]: inner }), {})))
}

export function subsetAt(set: FieldSet | undefined, path: FieldPath): FieldSet | undefined {
  return valueAt(set, path.map(fieldStep)) as FieldSet | undefined
}

export function union(sets: readonly FieldSet[]): FieldSet {
  if (sets.length === 1) return sets[0] as FieldSet
  const steps = [...new Set(sets.flatMap((set) => Object.keys(set)))]
  return Object.fromEntries(steps.map((step) => [step, union(sets.flatMap((set) => set[step] ?? []))]))
}

/** The part of a value that the set names. A field of which the set names no part is taken whole. */
export function pick(value: unknown, set: FieldSet, kind: GroupKind, field?: string): unknown {
  if (Object.keys(set).length === 0) return value
  if (Array.isArray(value)) {
    return value.flatMap((item) => {
      const inner = set[itemStep(item, strategyOf(kind, field).keys) ?? '']
      return inner ? [pick(item, inner, kind)] : []
    })
  }
  if (!isRecord(value)) return value
  const fields = Object.keys(value).flatMap((name) => {
    const inner = set[fieldStep(name)]
    return inner ? [[name, pick(value[name], inner, kind, name)]] : []
  })
  return Object.fromEntries(fields)
}

/** The set without the fields that the other has. */
export function difference(set: FieldSet, other: FieldSet): FieldSet {
  const steps = Object.entries(set).flatMap(([step, inner]) => {
    const left = other[step] ? difference(inner, other[step]) : undefined
    return left && Object.keys(left).length === 0 ? [] : [[step, left ?? inner]]
  })
  return Object.fromEntries(steps)
}
