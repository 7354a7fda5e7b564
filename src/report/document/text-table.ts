import { sumOf } from '../../kube/collections.js'
import { type Cell, linesOf, quiet, spansOf, type Table } from './model.js'
import { hanging, type Styled, type Terminal, wrap } from './terminal.js'

const GAP = '  '
/** Words that are wrapped any tighter are harder to read than a table that has given up its columns. */
const NARROWEST_WRAPPED = 24

function wrapCell(cell: Cell, columns: number, terminal: Terminal): Styled[] {
  return linesOf(cell).flatMap((line) => wrap(line, columns, terminal))
}

/** Wraps the widest columns until all fit; `undefined` if they never do. */
function columnWidths(rows: Table['rows'], terminal: Terminal): number[] | undefined {
  const columns = (rows[0] ?? []).map((_, column) => rows.map((row) => row[column] ?? ''))
  const widthsUnder = (limit: number) =>
    columns.map((cells) => Math.max(...cells.flatMap((cell) => wrapCell(cell, limit, terminal)).map((c) => c.width)))
  const natural = widthsUnder(Number.POSITIVE_INFINITY)
  const least = widthsUnder(NARROWEST_WRAPPED)
  const room = terminal.columns - GAP.length * (columns.length - 1)
  for (let limit = Math.min(room, Math.max(...natural, NARROWEST_WRAPPED)); limit >= NARROWEST_WRAPPED; limit--) {
    const widths = natural.map((width, column) => Math.max(Math.min(width, limit), least[column] ?? 0))
    if (sumOf(widths, (width) => width) <= room) return widths
  }
  return undefined
}

function inColumns(row: readonly Cell[], widths: readonly number[], terminal: Terminal): string[] {
  const cells = widths.map((width, column) => ({ width, lines: wrapCell(row[column] ?? '', width, terminal) }))
  return Array.from({ length: Math.max(...cells.map(({ lines }) => lines.length)) }, (_, position) =>
    cells
      .map(({ width, lines }) => {
        const line = lines[position] ?? { text: '', width: 0 }
        return line.text + ' '.repeat(Math.max(0, width - line.width))
      })
      .join(GAP)
      .trimEnd(),
  )
}

/** For a narrow terminal: the first cell, and the others below it. */
function stacked(row: readonly Cell[], { head, plain }: Table, terminal: Terminal): string[] {
  return row.flatMap((cell, column) =>
    linesOf(cell).flatMap((line) => {
      const spans = spansOf(line)
      if (spans.every(({ text }) => text === '')) return []
      if (column === 0) return hanging(spans, GAP, terminal)
      const label = plain ? [] : [quiet(`${head[column]}: `)]
      return hanging([GAP, ...label, ...spans], GAP, terminal)
    }),
  )
}

export function tableAsText(table: Table, terminal: Terminal): string[] {
  const rows = table.plain ? table.rows : [table.head.map(quiet), ...table.rows]
  const widths = columnWidths(rows, terminal)
  return widths
    ? rows.flatMap((row) => inColumns(row, widths, terminal))
    : table.rows.flatMap((row) => stacked(row, table, terminal))
}
