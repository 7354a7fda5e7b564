import * as z from 'zod/mini'
import { getOrCreate, isRecord, withoutNulls } from './collections.js'
import { type Document, type FieldPath, InputError } from './source.js'
import { describeMisplaced, describeValue } from './wording.js'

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

function expectation(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_type') return TYPE_NAMES[issue.expected] ?? 'a value'
  if (issue.code === 'invalid_value') return `one of ${issue.values.join(', ')}`
  return issue.message
}

/** Compiling a schema makes it several times as fast, and pays only if it has many objects to check. */
const USES_BEFORE_COMPILING = 500
const schemasInUse = new WeakMap<z.ZodMiniType, { uses: number; fastest: z.ZodMiniType }>()

function fastestFormOf<S extends z.ZodMiniType>(schema: S): S {
  const inUse = getOrCreate(schemasInUse, schema, () => ({ uses: 0, fastest: schema }))
  if (++inUse.uses === USES_BEFORE_COMPILING) inUse.fastest = z.compile(schema)
  return inUse.fastest as S
}

/** The parts of a document that the schema describes, or an `InputError` for the first field that does not fit it. */
export function checkShape<S extends z.ZodMiniType>(schema: S, document: Document, at: FieldPath = []): z.infer<S> {
  const { source } = document
  const value = valueAt(document.value, at)
  const asWritten = fastestFormOf(schema).safeParse(value)
  if (asWritten.success) return asWritten.data
  // Nulls are rare in the fields that we read, so looking for them only now saves a copy of every object.
  const cleaned = withoutNulls(value)
  const result = schema.safeParse(cleaned)
  if (result.success) return result.data

  const [issue] = result.error.issues as [z.core.$ZodIssue]
  const path = issue.path.filter((step) => typeof step !== 'symbol')
  if (issue.code === 'unrecognized_keys') {
    throw new InputError('unknown field', source, [...at, ...path, ...issue.keys.slice(0, 1)])
  }
  const found = valueAt(cleaned, path)
  const expected = expectation(issue)
  const lacksQuotes = expected === 'a string' && found !== undefined && typeof found !== 'object'
  const advice = lacksQuotes ? ' (put it in quotes)' : ''
  const describe = /^a (map|list)$/.test(expected) ? describeMisplaced : describeValue
  throw new InputError(`expected ${expected}, found ${describe(found)}${advice}`, source, [...at, ...path])
}
