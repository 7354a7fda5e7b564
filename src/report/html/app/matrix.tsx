import type { Matrix as MatrixData } from '../page-data.js'
import { Icon, ToneBadge } from './icons.js'
import { LegendItem } from './legend.js'
import { usePages } from './pages.js'
import { at, useView } from './view.js'

function Row({ row, columns }: { row: MatrixData['rows'][number]; columns: readonly number[] }) {
  const { report, pickedSubject, pickSubject } = useView()
  const { name, tone } = at(report.subjects, row.subject)
  return (
    <tr>
      <th scope="row">
        <button type="button" aria-pressed={row.subject === pickedSubject} onClick={() => pickSubject(row.subject)}>
          <ToneBadge tone={tone} />
          <span>{name}</span>
        </button>
      </th>
      {columns.map((column) => {
        const cell = row.cells.find((each) => each.column === column)
        return (
          <td key={column} class={cell?.tone ?? 'good'}>
            {cell?.text ?? (
              <span role="img" aria-label="fine">
                <Icon name="good" />
              </span>
            )}
          </td>
        )
      })}
      {columns.length === 0 && <td class="good">everything keeps serving</td>}
    </tr>
  )
}

/**
 * The survival matrix of `survive`: a row for each node or zone that is lost, and a column for each thing that breaks.
 */
export function Matrix({ matrix }: { matrix: MatrixData }) {
  const { matches, pickedSubject } = useView()
  const matching = new Set(matches.subjects)
  const listed = matrix.rows.filter(({ subject }) => matching.has(subject))
  const current = listed.findIndex(({ subject }) => subject === pickedSubject)
  const rows = usePages(listed, 10, 'trials', current)
  const columns = usePages([...matrix.columns.keys()], 6, 'columns')
  return (
    <section class="card" aria-label="Survival matrix">
      <header>
        <h2>Survival matrix</h2>
        {columns.pager}
      </header>
      <div class="sideways">
        <table class="matrix">
          <thead>
            <tr>
              <th scope="col">{matrix.heading}</th>
              {columns.shown.map((column) => {
                const { kind, name } = at(matrix.columns, column)
                return (
                  <th key={column} scope="col">
                    <small>{kind}</small> {name}
                  </th>
                )
              })}
              {columns.shown.length === 0 && <th scope="col">Workloads</th>}
            </tr>
          </thead>
          <tbody>
            {rows.shown.map((row) => (
              <Row key={row.subject} row={row} columns={columns.shown} />
            ))}
          </tbody>
        </table>
      </div>
      {listed.length === 0 && <p class="empty">No trial matches the search.</p>}
      {rows.pager}
      <ul class="legend" aria-label="Legend">
        <LegendItem classes="bad">pods left serving, of those wanted</LegendItem>
        <LegendItem classes="outage">time with no pod serving</LegendItem>
      </ul>
    </section>
  )
}
