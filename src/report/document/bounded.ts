// Lists and tables that show only their first items, so that the report on a large cluster stays short.
import { plural } from '../../kube/wording.js'
import { type Block, type Cell, linesOf, paragraph, quiet, spansOf, type Table } from './model.js'

/** A line that says how many items were omitted, if any were. */
export function leftOut(count: number, noun: string): Block[] {
  return count > 0 ? [paragraph(quiet(`... and ${plural(count, `more ${noun}`)}; -o json has all`))] : []
}

/** Describes the first `most` items, and says how many more there are. */
export function describeFirst<T>(
  items: readonly T[],
  most: number,
  noun: string,
  describe: (item: T, position: number) => Block | Block[],
): Block[] {
  return [...items.slice(0, most).flatMap(describe), ...leftOut(items.length - most, noun)]
}

/** How to turn items into a table, one row for each. */
interface Layout<T> extends Pick<Table, 'plain' | 'keepsRows'> {
  readonly most: number
  /** What one row is called, for "and 7 more workloads". */
  readonly noun: string
  /** For each heading, the function that makes its cells. */
  readonly columns: Readonly<Record<string, (item: T) => Cell>>
}

function isBlank(cell: Cell): boolean {
  return linesOf(cell).every((line) => spansOf(line).every(({ text }) => text === ''))
}

/** A table of the first items. A column whose cells are all empty is omitted. */
export function tableOf<T>(items: readonly T[], { most, noun, columns, ...style }: Layout<T>): Block[] {
  if (items.length === 0) return []
  const shown = items.slice(0, most)
  const filled = Object.entries(columns)
    .map(([heading, cellOf]) => ({ heading, cells: shown.map((item) => cellOf(item)) }))
    .filter(({ cells }) => !cells.every(isBlank))
  const head = filled.map(({ heading }) => heading)
  const rows = shown.map((_, row) => filled.map(({ cells }) => cells[row] ?? ''))
  return [{ type: 'table', head, rows, ...style }, ...leftOut(items.length - most, noun)]
}
