// Keeps the cells of a trace by column. A million rows are then a few arrays of numbers and of shared values.

import { getOrCreate } from '../../../kube/collections.js'
import { labelValueProblem } from '../../../kube/label-syntax.js'
import type { Requirement } from '../../../kube/objects/meta.js'
import { isMeasuredInBytes, MiB } from '../../../kube/quantity.js'
import { InputError, type Source } from '../../../kube/source.js'
import { dnsLabel, dnsSubdomain } from '../../../kube/validation/syntax.js'
import { describeValue } from '../../../kube/wording.js'
import { amountIn, durationIn, integerIn, selectorIn, timeIn, valuesIn } from './cells.js'
import { type Column, isRequest, isTime, LABEL_PREFIX } from './columns.js'

export const MAX_ARRIVALS = 1_000_000
const MAX_COUNT = 100_000
/** The API server refuses a PriorityClass above this. */
const HIGHEST_PRIORITY = 1_000_000_000

/** What a column's cells must be, and how to read one that is not empty. */
interface CellType<T> {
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
type TextField = keyof typeof TEXT_TYPES
type TextValue<Field extends TextField> = ReturnType<(typeof TEXT_TYPES)[Field]['read']>

function numberTypeOf(field: string): CellType<number> | undefined {
  if (isTime(field)) return field === 'duration' ? DURATION : TIME
  if (isRequest(field)) return isMeasuredInBytes(field) ? BYTES : AMOUNT
  return field === 'count' ? COUNT : undefined
}

/** `1.500` is 1500 where a comma is the decimal sign. */
const MAY_BE_THOUSANDS = /^[1-9]\d{0,2}\.\d{3}$/

/** The parsed cells of a trace, in the order of its rows. */
export class Table {
  readonly columns: ReadonlyMap<string, Column>
  readonly #sourceOf: (line?: number) => Source
  readonly #lines: number[] = []
  readonly #numbers = new Map<string, number[]>()
  readonly #texts = new Map<string, unknown[]>()
  readonly #names: string[] = []
  readonly #adders: ((cells: readonly string[]) => void)[]
  /** The first number whose point may stand between thousands. `null` once another has shown that points are decimal. */
  #ambiguous: { readonly row: number; readonly column: Column; readonly text: string } | null | undefined

  constructor(columns: ReadonlyMap<string, Column>, sourceOf: (line?: number) => Source) {
    this.columns = columns
    this.#sourceOf = sourceOf
    this.#adders = [...columns.values()].map((column) => {
      const add = this.#adderFor(column)
      return (cells) => add(cells[column.position] ?? '')
    })
  }

  get length(): number {
    return this.#lines.length
  }

  #adderFor(column: Column): (text: string) => void {
    const { field } = column
    if (field === 'name') return (text) => this.#names.push(text)
    const numberType = numberTypeOf(field)
    if (numberType) {
      const numbers = getOrCreate(this.#numbers, field, () => [])
      return (text) =>
        numbers.push(text === '' && field !== 'time' ? Number.NaN : this.#number(text, numberType, column))
    }
    const type: CellType<unknown> = field.startsWith(LABEL_PREFIX) ? VALUES : TEXT_TYPES[field as TextField]
    const [values, known] = [getOrCreate(this.#texts, field, () => []), new Map<string, unknown>()]
    return (text) =>
      values.push(text === '' ? undefined : getOrCreate(known, text, () => this.#read(text, type, column)))
  }

  #read<T>(text: string, type: CellType<T>, column: Column): T {
    const value = type.read(text, column)
    if (value !== undefined && !(typeof value === 'number' && value > Number.MAX_SAFE_INTEGER)) return value
    throw this.error(
      this.length - 1,
      column.field,
      `expected ${type.expected}, found ${describeValue(text || undefined)}`,
    )
  }

  #number(text: string, type: CellType<number>, column: Column): number {
    if (this.#ambiguous !== null && text.includes('.')) {
      // Nobody asks for a thousand cores or devices in one pod.
      const isLarge = isTime(column.field) || column.scale !== undefined
      if (!MAY_BE_THOUSANDS.test(text)) this.#ambiguous = null
      else if (isLarge && !column.hasStatedUnit) this.#ambiguous ??= { row: this.length - 1, column, text }
    }
    return this.#read(text, type, column)
  }

  add(cells: readonly string[], line: number): void {
    if (this.length === MAX_ARRIVALS)
      throw new InputError(`the trace is past the limit of ${MAX_ARRIVALS} rows`, this.#sourceOf(line))
    this.#lines.push(line)
    for (const add of this.#adders) add(cells)
  }

  /** Throws if the table leaves open what its points mean. */
  checkPoints(): void {
    if (!this.#ambiguous) return
    const { row, column, text } = this.#ambiguous
    const advice = `Remove the points between thousands, or confirm a decimal one with --columns ${column.field}=${column.header}:UNIT`
    throw this.error(row, column.field, `${text} may mean ${Number(text)} or ${text.replace('.', '')}. ${advice}`)
  }

  error(row: number, field: string, problem: string): InputError {
    const header = this.columns.get(field)?.header
    return new InputError(problem, this.sourceOf(row), header === undefined ? [] : [header])
  }

  /** Where a row is, or without one the whole table. */
  sourceOf(row?: number): Source {
    return this.#sourceOf(row === undefined ? undefined : this.#lines[row])
  }

  nameOf(row: number): string | undefined {
    return this.#names[row]?.normalize() || undefined
  }

  /** `undefined` for an empty cell, and for a field without a column. */
  number(field: string, row: number): number | undefined {
    const value = this.#numbers.get(field)?.[row]
    return Number.isNaN(value) ? undefined : value
  }

  value<Field extends TextField>(field: Field, row: number): TextValue<Field> {
    return this.#texts.get(field)?.[row] as TextValue<Field>
  }

  /** The cell of a `label:` field. */
  labelValues(field: string, row: number): readonly string[] {
    return (this.#texts.get(field)?.[row] as readonly string[] | undefined) ?? []
  }
}
