import { InputError, type Source } from '../../../kube/source.js'
import { type ColumnNames, columnsOf } from './columns.js'
import { Table } from './table.js'
import { Trace } from './trace.js'

/** Builds a trace from rows of text, of which the first names the columns. */
export class TraceReader {
  readonly #names: ColumnNames
  readonly #sourceOf: (line?: number) => Source
  #headers: readonly string[] = []
  #table: Table | undefined

  /** `sourceOf` says where a row is, or without a line where the trace is. */
  constructor(names: ColumnNames, sourceOf: (line?: number) => Source) {
    this.#names = names
    this.#sourceOf = sourceOf
  }

  /** Throws an `InputError` for a row that cannot be read. */
  add(cells: readonly string[], line?: number): void {
    if (!this.#table) {
      this.#headers = cells
      this.#table = new Table(columnsOf(cells, this.#names, this.#sourceOf(line)), this.#sourceOf)
      return
    }
    if (cells.length !== this.#headers.length) {
      const advice = cells.length > this.#headers.length ? '; a cell with a comma, semicolon or tab needs quotes' : ''
      const problem = `expected ${this.#headers.length} cells, as in the first row, found ${cells.length}${advice}`
      throw new InputError(problem, this.#sourceOf(line))
    }
    if (/^totals?$/i.test(cells[0] ?? ''))
      throw new InputError('a row of totals is no job; remove it', this.#sourceOf(line))
    this.#table.add(cells, line ?? 0)
  }

  finish(): Trace {
    const table = this.#table
    if (!table?.length) throw new InputError('the trace has no jobs', this.#sourceOf())
    table.checkPoints()
    const read = new Set([...table.columns.values()].map(({ position }) => position))
    return new Trace(
      table,
      this.#headers.filter((header, position) => header !== '' && !read.has(position)),
    )
  }
}
