import { dump } from 'js-yaml'
import { isRecord, own } from '../../kube/collections.js'
import type { FieldPath } from '../../kube/source.js'
import type { JsonPatchOperation } from '../results.js'
import { withoutRemoved } from './edits.js'

/** A field or list item before and after the edits. In `after`, whatever was removed is `undefined`. */
interface Difference {
  readonly path: FieldPath
  readonly before: unknown
  readonly after: unknown
}

/** The differences one level down, or `undefined` if the whole value was added, removed or replaced. */
function childrenOf({ path, before, after }: Difference): Difference[] | undefined {
  const children =
    Array.isArray(before) && Array.isArray(after)
      ? after.map((item, at) => ({ path: [...path, at], before: before[at], after: item }))
      : isRecord(before) && isRecord(after)
        ? Object.keys(after).map((key) => ({ path: [...path, key], before: own(before, key), after: after[key] }))
        : undefined
  return children?.filter((child) => child.before !== child.after)
}

function leavesOf(difference: Difference): Difference[] {
  return childrenOf(difference)?.flatMap(leavesOf) ?? [difference]
}

export function changedPaths(before: unknown, after: unknown): FieldPath[] {
  return leavesOf({ path: [], before, after }).map(({ path }) => path)
}

function pointerTo(path: FieldPath): string {
  return path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('')
}

function operationFor({ path, before, after }: Difference): JsonPatchOperation {
  if (after === undefined) return { op: 'remove', path: pointerTo(path) }
  const value = withoutRemoved(after)
  if (before !== undefined && before !== null) return { op: 'replace', path: pointerTo(path), value }
  return { op: 'add', path: pointerTo(typeof path.at(-1) === 'number' ? path.with(-1, '-') : path), value }
}

/**
 * The differences as an RFC 6902 JSON Patch. Removals come last and in reverse, so that none shifts an index that a
 * later operation uses.
 */
export function jsonPatch(before: unknown, after: unknown): JsonPatchOperation[] {
  const operations = leavesOf({ path: [], before, after }).map(operationFor)
  return [
    ...operations.filter(({ op }) => op !== 'remove'),
    ...operations.filter(({ op }) => op === 'remove').reverse(),
  ]
}

function yamlLines(value: unknown): string[] {
  return dump(withoutRemoved(value), { lineWidth: -1, noRefs: true, quotingType: '"' }).trimEnd().split('\n')
}

const NAMING_FIELDS = ['name', 'topologyKey', 'key', 'containerPort']

/** The context line above a change: a key, or the field that identifies a list item. */
function headingOf({ path, before, after }: Difference): string {
  const step = path.at(-1)
  if (typeof step !== 'number') return `${step}:`
  const isKept = (key: string) => isRecord(before) && isRecord(after) && before[key] && before[key] === after[key]
  const key = NAMING_FIELDS.find(isKept)
  return key && isRecord(before) ? yamlLines([{ [key]: before[key] }]).join(' ') : `- # item ${step + 1}`
}

function diffLines(difference: Difference): string[] {
  const { path, before, after } = difference
  const step = path.at(-1) ?? ''
  const indent = '  '.repeat(path.length - 1)
  const children = childrenOf(difference)
  if (children) return [` ${indent}${headingOf(difference)}`, ...children.flatMap(diffLines)]
  const side = (sign: string, value: unknown) =>
    value === undefined
      ? []
      : yamlLines(typeof step === 'number' ? [value] : { [step]: value }).map((line) => `${sign}${indent}${line}`)
  return [...side('-', before), ...side('+', after)]
}

/** The changed lines, under the keys that lead to them. */
export function yamlDiff(before: unknown, after: unknown): string[] {
  return childrenOf({ path: [], before, after })?.flatMap(diffLines) ?? []
}
