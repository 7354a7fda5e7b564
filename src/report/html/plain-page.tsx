// Renders a report as a page without a script, for a question that has no map of the cluster to show.
import type { ComponentChildren } from 'preact'
import { renderToString } from 'preact-render-to-string'
import { linesOf } from '../document/cells.js'
import { type Block, type Line, type Report, spansOf } from '../document/model.js'
import { inView, WHOLE } from '../document/views.js'
import { printable } from '../printable.js'

const STYLE = `
:root { color-scheme: light dark }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem; font: 14px / 1.5 system-ui, sans-serif }
h1 { font-size: 1.3rem }
h2 { font-size: 1rem }
table { margin: 1.5rem 0 0.5rem; border-collapse: collapse; font-family: ui-monospace, monospace }
th, td { padding: 0.15rem 1.5rem 0.15rem 0; text-align: start; border-bottom: 1px solid #8883 }
.good { color: light-dark(#14794f, #4ccb92) }
.bad { color: light-dark(#c72d3f, #ff808b) }
.unsure { color: light-dark(#9a5d00, #f0b849) }
.quiet { color: light-dark(#5d6679, #98a2b6) }
`

function spans(line: Line): ComponentChildren {
  return spansOf(line).map(({ text, tone }) => <span class={tone}>{printable(text)}</span>)
}

function element(block: Block): ComponentChildren {
  switch (block.type) {
    case 'paragraph':
      return <p>{spans(block.line)}</p>
    case 'list':
      return (
        <ul>
          {block.items.map((item) => (
            <li>{spans(item)}</li>
          ))}
        </ul>
      )
    case 'table':
      return (
        <table>
          <thead>
            <tr>
              {block.head.map((heading) => (
                <th>{heading}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {block.rows.map((row) => (
              <tr>
                {row.map((cell) => (
                  <td>
                    {linesOf(cell).map((line) => (
                      <div>{spans(line)}</div>
                    ))}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )
    case 'section':
      return (
        <section>
          <h2>{spans(block.title)}</h2>
          {block.blocks.map(element)}
        </section>
      )
    default:
      return <pre>{block.lines.map(printable).join('\n')}</pre>
  }
}

export function asPlainPage(report: Report): string {
  const { verdict, blocks } = inView(report, WHOLE)
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
${renderToString(<title>{`stowage: ${printable(verdict.text)}`}</title>)}
<style>${STYLE}</style>
${renderToString(
  <main>
    <h1>{spans(verdict)}</h1>
    {blocks.map(element)}
  </main>,
)}
</html>
`
}
