// Renders a table as text that fits the terminal's width.
import { sumOf } from '../../kube/collections.js'
import { type Cell, linesOf, quiet, spansOf, type Table } from './model.js'
import { type Styled, type Terminal, wrap, wrapWithIndent } from './terminal.js'

const GAP = '  '
/** No column is wrapped to less than this. A table that still does not fit has its cells stacked instead. */
const NARROWEST_WRAPPED = 24

function wrapCell(cell: Cell, columns: number, terminal: Terminal): Styled[] {
  return linesOf(cell).flatMap((line) => wrap(line, columns, terminal))
}

/** The column widths, with the widest narrowed until the table fits. `undefined` if it cannot fit. */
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

/** A row for a narrow terminal: its first cell, with the other cells on lines below it. */
function stacked(row: readonly Cell[], { head, plain }: Table, terminal: Terminal): string[] {
  return row.flatMap((cell, column) =>
    linesOf(cell).flatMap((line) => {
      const spans = spansOf(line)
      if (spans.every(({ text }) => text === '')) return []
      if (column === 0) return wrapWithIndent(spans, GAP, terminal)
      const label = plain ? [] : [quiet(`${head[column]}: `)]
      return wrapWithIndent([GAP, ...label, ...spans], GAP, terminal)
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
