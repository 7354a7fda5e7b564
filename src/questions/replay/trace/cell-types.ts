// What the cells of each field must be.

import { labelValueProblem } from '../../../kube/label-syntax.js'
import type { Requirement } from '../../../kube/objects/meta.js'
import { isMeasuredInBytes, MiB } from '../../../kube/quantity.js'
import { dnsLabel, dnsSubdomain } from '../../../kube/validation/syntax.js'
import { amountIn, durationIn, integerIn, selectorIn, timeIn, valuesIn } from './cells.js'
import { type Column, isRequest, isTime, LABEL_PREFIX } from './columns.js'

const MAX_COUNT = 100_000
/** The API server refuses a PriorityClass above this. */
const HIGHEST_PRIORITY = 1_000_000_000

/** What a column's cells must be, and how to read one that is not empty. */
export interface CellType<T> {
  readonly expected: string
  read(text: string, column: Column): T | undefined
}

const TIME: CellType<number> = {
  expected: 'seconds, a duration such as 5m, or a time such as 2026-01-31T12:00:00Z',
  read: (text, { scale }) => timeIn(text, scale),
}
const DURATION: CellType<number> = {
  expected: 'seconds, or a duration such as 1h30m or 01:30:00',
  read: (text, { scale }) => durationIn(text, scale),
}
const AMOUNT: CellType<number> = {
  expected: 'an amount such as 2 or 500m',
  read: (text, { field, scale }) => amountIn(text, field, scale),
}
const BYTES: CellType<number> = {
  expected:
    'a size of 1Mi or more, such as 16Gi (bare numbers are bytes, unless --columns has a unit, as in memory=COLUMN:Gi)',
  read(text, column) {
    const bytes = AMOUNT.read(text, column)
    return bytes && bytes < MiB ? undefined : bytes
  },
}
const COUNT: CellType<number> = {
  expected: `a whole number from 1 to ${MAX_COUNT}`,
  read: (text) => integerIn(text, 1, MAX_COUNT),
}

/** Names in Kubernetes are in lower case, so no other case can mean another object. */
function nameOf(what: string, problemOf: (name: string) => string | undefined): CellType<string> {
  return {
    expected: `the name of ${what}`,
    read: (text) => (problemOf(text.toLowerCase()) ? undefined : text.toLowerCase()),
  }
}

const PRIORITY_CLASS = nameOf('a PriorityClass', dnsSubdomain)
const PRIORITY: CellType<string | number> = {
  expected: `${PRIORITY_CLASS.expected}, or a whole number up to ${HIGHEST_PRIORITY}`,
  read: (text, column) =>
    Number.isNaN(Number(text)) ? PRIORITY_CLASS.read(text, column) : integerIn(text, -(2 ** 31), HIGHEST_PRIORITY),
}
const VALUES: CellType<readonly string[]> = {
  expected: 'values of a label, with | between them',
  // That is how pandas writes an empty cell.
  read: (text) => (text.toLowerCase() === 'nan' ? [] : valuesIn(text)),
}
const TEXT_TYPES = {
  queue: nameOf('a queue', labelValueProblem),
  namespace: nameOf('a namespace', dnsLabel),
  scheduler: nameOf('a scheduler', dnsSubdomain),
  priority: PRIORITY,
  selector: { expected: 'a node selector such as pool=gpu', read: selectorIn } as CellType<readonly Requirement[]>,
  'gpu-model': VALUES,
}
export type TextField = keyof typeof TEXT_TYPES
export type TextValue<Field extends TextField> = ReturnType<(typeof TEXT_TYPES)[Field]['read']>

export function numberTypeOf(field: string): CellType<number> | undefined {
  if (isTime(field)) return field === 'duration' ? DURATION : TIME
  if (isRequest(field)) return isMeasuredInBytes(field) ? BYTES : AMOUNT
  return field === 'count' ? COUNT : undefined
}

export function textTypeOf(field: string): CellType<unknown> {
  return field.startsWith(LABEL_PREFIX) ? VALUES : TEXT_TYPES[field as TextField]
}
