// Keeps the cells of a trace by column. A million rows are then a few arrays of numbers and of shared values.

import { getOrCreate } from '../../../kube/collections.js'
import { InputError, type Source } from '../../../kube/source.js'
import { describeValue } from '../../../kube/wording.js'
import { type CellType, numberTypeOf, type TextField, type TextValue, textTypeOf } from './cell-types.js'
import { type Column, columnsFlag, isTime } from './columns.js'

const MAX_ARRIVALS = 1_000_000
/** Most columns repeat a few cells, and each of those is parsed once. Times do not. */
const MAX_KNOWN_CELLS = 10_000

/** `1.500` is 1500 where a comma is the decimal sign. */
const MAY_BE_THOUSANDS = /^[1-9]\d{0,2}\.\d{3}$/

function cached<T>(read: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>()
  return (text) => (known.size < MAX_KNOWN_CELLS ? getOrCreate(known, text, () => read(text)) : read(text))
}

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
      const read = cached((text) => this.#number(text, numberType, column))
      return (text) => numbers.push(text === '' && field !== 'time' ? Number.NaN : read(text))
    }
    const values = getOrCreate(this.#texts, field, () => [])
    const read = cached((text) =>
      this.#read(text, textTypeOf(field), column, `; ${columnsFlag(field)} ignores the column`),
    )
    return (text) => values.push(text === '' ? undefined : read(text))
  }

  #read<T>(text: string, type: CellType<T>, column: Column, advice = ''): T {
    const value = type.read(text, column)
    if (value !== undefined && !(typeof value === 'number' && value > Number.MAX_SAFE_INTEGER)) return value
    const found = describeValue(text || undefined)
    throw this.error(this.length - 1, column.field, `expected ${type.expected}, found ${found}${advice}`)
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
    const advice = `Remove the points between thousands, or confirm a decimal one with ${columnsFlag(column.field, `${column.header}:UNIT`)}`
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

  hasFractions(field: string): boolean {
    return this.#numbers.get(field)?.some((value) => value % 1 > 0) ?? false
  }

  value<Field extends TextField>(field: Field, row: number): TextValue<Field> {
    return this.#texts.get(field)?.[row] as TextValue<Field>
  }

  /** The cell of a `label:` field. */
  labelValues(field: string, row: number): readonly string[] {
    return (this.#texts.get(field)?.[row] as readonly string[] | undefined) ?? []
  }
}
