// The `-o json` and `-o yaml` formats.
import { dump } from 'js-yaml'
import { isRecord } from '../kube/collections.js'

const ITEMS_AT_ONCE = 500

function* slicesOf<T>(items: Iterable<T>): Generator<T[]> {
  let slice: T[] = []
  for (const item of items) {
    if (slice.push(item) < ITEMS_AT_ONCE) continue
    yield slice
    slice = []
  }
  if (slice.length > 0) yield slice
}

function* linesOfSlices(items: readonly unknown[]): Generator<string> {
  for (const slice of slicesOf(items)) yield JSON.stringify(slice).slice(1, -1)
}

function* jsonList(items: readonly unknown[]): Generator<string> {
  // A short list is indented for people; a long one, which only programs read, is written a slice at a time.
  const lines =
    items.length > ITEMS_AT_ONCE
      ? linesOfSlices(items)
      : items.map((item) => JSON.stringify(item, null, 2).replaceAll('\n', '\n    '))
  let separator = '['
  for (const line of lines) {
    yield `${separator}\n    ${line}`
    separator = ','
  }
  yield '\n  ]'
}

/** A result as JSON, in pieces: the whole can be longer than the longest string. */
export function* asJson(result: object): Generator<string> {
  if (!isRecord(result)) return yield `${JSON.stringify(result, null, 2)}\n`
  const fields = Object.entries(result).filter(([, value]) => value !== undefined)
  yield '{'
  for (const [position, [key, value]] of fields.entries()) {
    yield `${position === 0 ? '' : ','}\n  ${JSON.stringify(key)}: `
    if (Array.isArray(value) && value.length > 0) yield* jsonList(value)
    else yield JSON.stringify(value, null, 2).replaceAll('\n', '\n  ')
  }
  yield '\n}\n'
}

function yamlOf(value: unknown): string {
  return dump(value, { lineWidth: -1, noRefs: true, noArrayIndent: true, skipInvalid: true })
}

function* yamlList(key: string, items: Iterable<unknown>): Generator<string> {
  let isEmpty = true
  for (const slice of slicesOf(items)) {
    yield isEmpty ? yamlOf({ [key]: slice }) : yamlOf(slice)
    isEmpty = false
  }
  if (isEmpty) yield yamlOf({ [key]: [] })
}

/** A result as YAML, in pieces. Its lists may be generators. */
export function* asYaml(result: object): Generator<string> {
  if (!isRecord(result)) return yield yamlOf(result)
  for (const [key, value] of Object.entries(result)) {
    if (value instanceof Object && Symbol.iterator in value) yield* yamlList(key, value as Iterable<unknown>)
    else if (value !== undefined) yield yamlOf({ [key]: value })
  }
}
