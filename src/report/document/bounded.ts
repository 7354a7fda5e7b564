import { plural } from '../../kube/wording.js'
import { type Block, type Cell, linesOf, paragraph, quiet, spansOf, type Table } from './model.js'

/** The line that owns up to what a report leaves out. */
export function leftOut(count: number, noun: string): Block[] {
  return count > 0 ? [paragraph(quiet(`... and ${plural(count, `more ${noun}`)}; -o json has all`))] : []
}

/** Describes only the first of the items, so that a report on any cluster is short and quick. */
export function firstOf<T>(
  items: readonly T[],
  most: number,
  noun: string,
  describe: (item: T, position: number) => Block | Block[],
): Block[] {
  return [...items.slice(0, most).flatMap(describe), ...leftOut(items.length - most, noun)]
}

interface Layout<T> extends Pick<Table, 'plain'> {
  readonly most: number
  /** What a row is about. */
  readonly noun: string
  /** By heading. */
  readonly columns: Readonly<Record<string, (item: T) => Cell>>
}

function isBlank(cell: Cell): boolean {
  return linesOf(cell).every((line) => spansOf(line).every(({ text }) => text === ''))
}

/** A table of the first items, without the columns that have nothing to say. */
export function tableOf<T>(items: readonly T[], { most, noun, columns, plain }: Layout<T>): Block[] {
  if (items.length === 0) return []
  const shown = items.slice(0, most)
  const filled = Object.entries(columns)
    .map(([heading, cellOf]) => ({ heading, cells: shown.map((item) => cellOf(item)) }))
    .filter(({ cells }) => !cells.every(isBlank))
  const head = filled.map(({ heading }) => heading)
  const rows = shown.map((_, row) => filled.map(({ cells }) => cells[row] ?? ''))
  return [{ type: 'table', head, rows, plain }, ...leftOut(items.length - most, noun)]
}
