// Wraps and colours lines for a terminal.
import { sumOf } from '../../kube/collections.js'
import { printable } from '../printable.js'
import { type Line, type Span, spansOf, type Tone } from './model.js'

/** A terminal's width, and how to colour and measure text for it. */
export interface Terminal {
  readonly columns: number
  style(tone: Tone, text: string): string
  /** How many columns the text takes up. */
  widthOf(text: string): number
}

export const PLAIN_TERMINAL: Terminal = { columns: 120, style: (_, text) => text, widthOf: (text) => text.length }

/** Text with colour codes in it, and its visible width. */
export interface Styled {
  readonly text: string
  readonly width: number
}

function joined(pieces: readonly Span[], { style, widthOf }: Terminal): Styled {
  const spans: Span[] = []
  for (const { text, tone } of pieces) {
    const before = spans.at(-1)?.tone === tone ? spans.pop() : undefined
    spans.push({ text: `${before?.text ?? ''}${text}`, tone })
  }
  return {
    text: spans.map(({ text, tone }) => (tone ? style(tone, text) : text)).join(''),
    width: sumOf(spans, ({ text }) => widthOf(text)),
  }
}

/** Wraps a line and keeps its indent. It breaks only at spaces, so that names can still be copied. */
export function wrap(line: Line, columns: number, terminal: Terminal): Styled[] {
  const spans = spansOf(line)
  const indent = /^ */.exec(spans[0]?.text ?? '')?.[0] ?? ''
  let row: Span[] = []
  const rows = [row]
  let used = 0
  for (const { text, tone } of spans) {
    for (const word of printable(text).match(/ *[^ ]+| +$/g) ?? []) {
      const mayBreak = word.startsWith(' ') || row.at(-1)?.text.endsWith(' ')
      const breaks = mayBreak && used > indent.length && word.trim() !== '' && used + terminal.widthOf(word) > columns
      if (breaks) {
        if (row.at(-1)?.text.trim() === '') row.pop()
        row = []
        rows.push(row)
        used = 0
      }
      const shown = breaks ? indent + word.trimStart() : word
      row.push({ text: shown, tone })
      used += terminal.widthOf(shown)
    }
  }
  return rows.map((pieces) => joined(pieces, terminal))
}

/** Wraps a line, and starts each row after the first with `hang`. */
export function wrapWithIndent(line: Line, indent: string, terminal: Terminal): string[] {
  return wrap(line, terminal.columns - indent.length, terminal).map(({ text }, row) =>
    row === 0 ? text : indent + text,
  )
}
