// Copies values into and out of the library as plain JSON.
import { exceedsNesting, nestedTooDeeply } from '../input/limits.js'
import type { Document } from '../kube/source.js'

function throughJson(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value) ?? 'null')
}

/** A JSON copy of a caller's value, so that the engine cannot change the original. `place` names it in errors. */
export function documentOf(value: unknown, place: string): Document {
  const source = { file: place }
  if (exceedsNesting(value)) throw nestedTooDeeply(source)
  return { value: throughJson(value), source }
}

/** A result as `-o json` prints it. It is copied item by item, since the whole can exceed the longest string. */
export function plainResult<Result extends object>(result: Result): Result {
  const fields = Object.entries(result).filter(([, value]) => value !== undefined)
  return Object.fromEntries(
    fields.map(([key, value]) => [key, Array.isArray(value) ? value.map(throughJson) : throughJson(value)]),
  ) as Result
}
