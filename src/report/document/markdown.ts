// Renders a report as Markdown, for a pull-request comment.
import { clipped, fenceFor, inlineHtml, inlineMarkdown, inTableCell } from './markdown-inline.js'
import { type Block, type Cell, linesOf, type Report, strong, type Table, type Tone } from './model.js'

/** GitHub takes 65,536 characters in a comment. The rest is left for whatever posts this to add. */
const LONGEST_COMMENT = 64_000
const CUT = '_Some of this report is left out, to fit in a comment; `-o json` has all._'
const BETWEEN = '\n\n'

const SIGNS: Partial<Record<Tone, string>> = { good: '✅ ', bad: '❌ ', unsure: '⚠️ ' }

function tableAsMarkdown({ head, rows }: Table): string {
  const cellOf = (cell: Cell) => inTableCell(linesOf(cell).map(inlineMarkdown).join('<br>'))
  const lines = [head.map(cellOf), head.map(() => '---'), ...rows.map((row) => row.map(cellOf))]
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

function blockAsMarkdown(block: Block, heading = '#### '): string {
  switch (block.type) {
    case 'paragraph':
      return inlineMarkdown(block.line)
    case 'list':
      return block.items.map((item) => `- ${inlineMarkdown(item)}`).join('\n')
    case 'table':
      return tableAsMarkdown(block)
    case 'diff': {
      const diff = block.lines.map(clipped).join('\n')
      const fence = fenceFor(diff, 3)
      return `${fence}diff\n${diff}\n${fence}`
    }
    case 'section': {
      const body = block.blocks.map((inner) => blockAsMarkdown(inner, '##### '))
      const parts = block.folded
        ? [`<details><summary>${inlineHtml(block.title)}</summary>`, ...body, '</details>']
        : [heading + inlineMarkdown(block.title), ...body]
      return parts.join(BETWEEN)
    }
  }
}

/** The report, cut to the size of a GitHub comment. Only whole blocks are omitted, so no markup is left open. */
export function asMarkdown({ verdict, blocks, closing }: Report): string {
  const first = `### ${(verdict.tone && SIGNS[verdict.tone]) ?? ''}${inlineMarkdown(verdict.text)}`
  const last = closing ? [inlineMarkdown(strong(closing.text))] : []
  let room = LONGEST_COMMENT - [first, CUT, ...last].join(BETWEEN).length
  const kept = blocks
    .map((block) => blockAsMarkdown(block))
    .filter(({ length }) => {
      const fits = length + BETWEEN.length < room
      if (fits) room -= length + BETWEEN.length
      return fits
    })
  return `${[first, ...kept, ...(kept.length < blocks.length ? [CUT] : []), ...last].join(BETWEEN)}\n`
}
