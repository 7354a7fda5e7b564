import * as z from 'zod/mini'
import { getOrCreate, isRecord, withoutNulls } from './collections.js'
import { type Document, type FieldPath, InputError } from './source.js'
import { describeMisplaced, describeValue } from './wording.js'

// Checks parsed values against schemas, and reads and writes values by field path.

const TYPE_NAMES: Record<string, string> = {
  string: 'a string',
  boolean: 'true or false',
  number: 'a number',
  array: 'a list',
  object: 'a map',
  record: 'a map',
}

export function valueAt(root: unknown, path: FieldPath): unknown {
  return path.reduce<unknown>(
    (value, step) => (Array.isArray(value) ? value[Number(step)] : isRecord(value) ? value[step] : undefined),
    root,
  )
}

/** What was expected, in words, for a schema that has no message of its own. */
function defaultExpectation(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type') return TYPE_NAMES[issue.expected] ?? 'a value'
  return issue.code === 'invalid_value' ? `one of ${issue.values.join(', ')}` : undefined
}

/** A field that does not fit its schema. */
export interface Mismatch {
  readonly path: FieldPath
  /** Such as "a string". `undefined` if the schema has no such field. */
  readonly expected: string | undefined
  readonly found: unknown
}

/** Every field of a value that does not fit the schema. A schema's own message has to say what it expects. */
export function mismatchesOf(schema: z.ZodMiniType, value: unknown): Mismatch[] {
  const issues = schema.safeParse(value, { error: defaultExpectation }).error?.issues ?? []
  return issues.map((issue) => {
    const isUnknown = issue.code === 'unrecognized_keys'
    const path = [
      ...issue.path.filter((step) => typeof step !== 'symbol'),
      ...(isUnknown ? issue.keys.slice(0, 1) : []),
    ]
    return { path, expected: isUnknown ? undefined : issue.message, found: valueAt(value, path) }
  })
}

/** When to compile a schema. That makes it several times as fast, but pays only if it has many objects to check. */
const USES_BEFORE_COMPILING = 500
const schemasInUse = new WeakMap<z.ZodMiniType, { uses: number; fastest: z.ZodMiniType }>()

function fastestFormOf<S extends z.ZodMiniType>(schema: S): S {
  const inUse = getOrCreate(schemasInUse, schema, () => ({ uses: 0, fastest: schema }))
  if (++inUse.uses === USES_BEFORE_COMPILING) inUse.fastest = z.compile(schema)
  return inUse.fastest as S
}

/** The parts of a value that the schema describes, or `undefined` if it does not fit. */
export function tryShape<S extends z.ZodMiniType>(schema: S, value: unknown): z.infer<S> | undefined {
  // Nulls are rare in the fields that we read, so removing them only after a failure saves a copy of every object.
  return fastestFormOf(schema).safeParse(value).data ?? schema.safeParse(withoutNulls(value)).data
}

/** The parts of a document that the schema describes, or an `InputError` for the first field that does not fit it. */
export function checkShape<S extends z.ZodMiniType>(schema: S, document: Document, at: FieldPath = []): z.infer<S> {
  const { source } = document
  const value = valueAt(document.value, at)
  const checked = tryShape(schema, value)
  if (checked !== undefined) return checked

  const [{ path, expected, found }] = mismatchesOf(schema, withoutNulls(value)) as [Mismatch]
  if (expected === undefined) throw new InputError('unknown field', source, [...at, ...path])
  const lacksQuotes = expected === 'a string' && found !== undefined && typeof found !== 'object'
  const advice = lacksQuotes ? ' (put it in quotes)' : ''
  const describe = /^a (map|list)$/.test(expected) ? describeMisplaced : describeValue
  throw new InputError(`expected ${expected}, found ${describe(found)}${advice}`, source, [...at, ...path])
}

/** A copy with a value at this path. It makes absent maps on the way, and shares all that it does not change. */
export function withValueAt<T>(root: T, [step, ...rest]: FieldPath, value: unknown): T {
  if (step === undefined) return value as T
  const inner = withValueAt(valueAt(root, [step]), rest, value)
  return (Array.isArray(root) ? root.with(Number(step), inner) : { ...root, [step]: inner }) as T
}
