import { isRecord } from '../collections.js'
import type { Gate } from '../features.js'
import { timestamp } from '../objects/fields.js'
import { isQuantity } from '../quantity.js'
import { formatPath } from '../source.js'
import { closest } from '../suggest.js'
import { describeMisplaced, describeValue } from '../wording.js'
import type { Field } from './field.js'

// The schemas in objects/ name only what scheduling reads. To tell a misspelt field from an unread one, a layout
// names every field that the API has at its place.

const isInt32 = (value: unknown) => typeof value === 'number' && (value | 0) === value

const SCALARS = {
  string: { expected: 'a string', accepts: (value: unknown) => typeof value === 'string' },
  boolean: { expected: 'true or false', accepts: (value: unknown) => typeof value === 'boolean' },
  int32: { expected: 'a whole number of 32 bits', accepts: isInt32 },
  int64: { expected: 'a whole number', accepts: Number.isInteger },
  quantity: { expected: 'a quantity such as 500m or 2Gi', accepts: isQuantity },
  time: {
    expected: 'a time such as 2025-01-31T12:00:00Z',
    accepts: (value: unknown) => timestamp.safeParse(value).success,
  },
  intOrString: {
    expected: 'a whole number or a percentage',
    accepts: (value: unknown) => isInt32(value) || typeof value === 'string',
  },
  /** A map or list whose inside has no bearing on scheduling, and is not checked. */
  object: { expected: 'a map', accepts: isRecord },
  array: { expected: 'a list', accepts: Array.isArray },
}

type Scalar = keyof typeof SCALARS

/** The layout of a map with named fields. */
export interface Struct {
  readonly is: 'struct'
  readonly fields: ReadonlyMap<string, Layout>
  /** Whether fields that are not named here are accepted. */
  readonly open?: boolean
}

/** The releases that have a field: from `added` on, or with `gate`, and before `removed`. */
interface History {
  readonly added?: number
  readonly gate?: Gate
  readonly removed?: number
}

/** The type of an API field. */
export type Layout =
  | Scalar
  | Struct
  | { readonly is: 'list'; readonly item: Layout; readonly refusesNull?: boolean }
  | { readonly is: 'map'; readonly item: Layout }
  | ({ readonly is: 'versioned'; readonly layout: Layout } & History)

/** Builds a struct. `plain` lists the names of scalar fields under their type, separated by spaces. */
export function struct(plain: Partial<Record<Scalar, string>>, nested: Record<string, Layout> = {}): Struct {
  const scalars = Object.entries(plain).flatMap(([scalar, names]) =>
    names.split(/\s+/).map((name): [string, Layout] => [name, scalar as Scalar]),
  )
  return { is: 'struct', fields: new Map([...scalars, ...Object.entries(nested)]) }
}

export const extended = (base: Struct, more: Struct): Struct => ({
  ...more,
  fields: new Map([...base.fields, ...more.fields]),
})
export const open = (layout: Struct): Struct => ({ ...layout, open: true })
export const listOf = (item: Layout): Layout => ({ is: 'list', item })
/** A list that refuses empty items. The server reads a stray `-` as an item with no fields, which most lists refuse. */
export const listWithoutNulls = (item: Layout): Layout => ({ is: 'list', item, refusesNull: true })
export const mapOf = (item: Layout): Layout => ({ is: 'map', item })
/** A field that not every release has, or keeps. */
export const versioned = (history: History, layout: Layout): Layout => ({ is: 'versioned', layout, ...history })
export const gated = (gate: Gate, layout: Layout): Layout => versioned({ gate }, layout)

/** Whether the release's API has the field, which is otherwise refused. One that it has may still be dropped. */
function isInApi({ added, gate, removed }: History, field: Field): boolean {
  const name = `the field ${field.path.at(-1)}`
  if (removed && field.features.minor >= removed) {
    field.refuse(`${name} was removed in Kubernetes 1.${removed}`)
    return false
  }
  return (!added || field.needsRelease(added, name, true)) && (!gate || field.dropsWithout(gate, name))
}

/**
 * Refuses a value of the wrong type. It is quoted only if a number or the like was expected: others may be passwords.
 */
function refuseType(expected: string, value: unknown, field: Field): void {
  const isScalar = typeof value !== 'object'
  const describe = /^a (string|map|list)$/.test(expected) ? describeMisplaced : describeValue
  const advice = expected === 'a string' && isScalar ? ' (put it in quotes)' : ''
  field.refuse(`expected ${expected}, found ${describe(value)}${advice}`)
}

/** A field with its layout, linked to the field that holds it. */
interface Place {
  readonly layout: Layout
  readonly field: Field
  readonly parent?: Place
}

/** The struct that a field holds, alone or in a list, and the steps from the field to it. */
function structIn(layout: Layout): { inner: Struct; steps: number[] } | undefined {
  if (typeof layout === 'string') return undefined
  if (layout.is === 'struct') return { inner: layout, steps: [] }
  if (layout.is === 'versioned') return structIn(layout.layout)
  const listed = layout.is === 'list' ? structIn(layout.item) : undefined
  return listed && { inner: listed.inner, steps: [0] }
}

/** The nearest struct, above or below, that has a field of this name. */
function homeOf(name: string, start: Place): Field | undefined {
  const queue = [start]
  const seen = new Set<Layout>()
  for (const { layout, field, parent } of queue) {
    if (parent) queue.push(parent)
    if (typeof layout === 'string' || layout.is !== 'struct' || seen.has(layout)) continue
    if (layout.fields.has(name)) return field
    seen.add(layout)
    for (const [key, held] of layout.fields) {
      const below = structIn(held)
      if (below) queue.push({ layout: below.inner, field: field.at(key, ...below.steps) })
    }
  }
  return undefined
}

function adviceFor(name: string, { fields }: Struct, place: Place): string {
  const home = homeOf(name, place)?.path
  const names = [...fields.keys()]
  // `required` is many edits away from `requiredDuringSchedulingIgnoredDuringExecution`, so prefixes match too.
  const begun = names.filter((known) => name.length >= 8 && known.startsWith(name.slice(0, 16)))
  const meant = closest(name, names) ?? (begun.length === 1 ? begun[0] : undefined)
  const guesses = [
    ...(meant ? [`did you mean "${meant}"?`] : []),
    ...(home ? [`it belongs ${home.length > 0 ? `under ${formatPath(home)}` : 'at the top of the object'}`] : []),
  ]
  return guesses.length > 0 ? `; ${guesses.join(' Or ')}` : ''
}

/**
 * Refuses unknown fields and values of the wrong type. False if a type is wrong, since rules cannot read such a value.
 */
export function checkLayout(value: unknown, layout: Layout, field: Field, parent?: Place): boolean {
  if (value === null || value === undefined) return true
  if (typeof layout !== 'string' && layout.is === 'versioned')
    return !isInApi(layout, field) || checkLayout(value, layout.layout, field, parent)
  const { expected, accepts } = SCALARS[typeof layout === 'string' ? layout : layout.is === 'list' ? 'array' : 'object']
  if (!accepts(value)) {
    refuseType(expected, value, field)
    return false
  }
  if (typeof layout === 'string') return true

  const place = { layout, field, parent }
  let readable = true
  const items = value as Record<string, unknown>
  for (const name of Object.keys(items)) {
    const item = items[name]
    const itemLayout = layout.is === 'struct' ? layout.fields.get(name) : layout.item
    // Most fields are valid scalars, and need no Field of their own.
    if (typeof itemLayout === 'string' && SCALARS[itemLayout].accepts(item)) continue
    const key = layout.is === 'list' ? Number(name) : name
    if (item === null || item === undefined) {
      if (layout.is === 'list' && layout.refusesNull) field.at(key).refuse('the list has an empty item')
    } else if (itemLayout) {
      readable = checkLayout(item, itemLayout, field.at(key), place) && readable
    } else if (layout.is === 'struct' && !layout.open) {
      field.at(key).refuse(`unknown field ${describeValue(key)}${adviceFor(name, layout, place)}`)
    }
  }
  return readable
}
