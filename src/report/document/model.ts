/** What a span means. Each renderer chooses how that looks. */
export type Tone = 'good' | 'bad' | 'unsure' | 'strong' | 'quiet'

export interface Span {
  readonly text: string
  readonly tone?: Tone | undefined
}

/** Any of it may be users' text: making that harmless is the renderers' job. */
export type Line = string | Span | readonly (string | Span)[]

export type Cell = Line | { readonly lines: readonly Line[] }

export interface Table {
  readonly type: 'table'
  readonly head: readonly string[]
  /** The rows explain themselves, so a format that can do without the head leaves it out. */
  readonly plain?: boolean
  readonly rows: readonly (readonly Cell[])[]
}

export interface Section {
  readonly type: 'section'
  readonly title: Line
  readonly blocks: readonly Block[]
  /** A detail, which a format that can hide things shows only on request. */
  readonly folded?: boolean
}

export type Block =
  | Table
  | Section
  | { readonly type: 'paragraph'; readonly line: Line }
  | { readonly type: 'list'; readonly items: readonly Line[] }
  /** Lines of YAML, each after a space, `-` or `+`. */
  | { readonly type: 'diff'; readonly lines: readonly string[] }

/** A result in words, ready to be laid out as text or Markdown. */
export interface Report {
  readonly verdict: Span
  readonly blocks: readonly Block[]
  readonly closing?: Span | undefined
}

const toned =
  (tone: Tone) =>
  (text: string): Span => ({ text, tone })

export const good = toned('good')
export const bad = toned('bad')
export const unsure = toned('unsure')
export const strong = toned('strong')
export const quiet = toned('quiet')

export function paragraph(line: Line): Block {
  return { type: 'paragraph', line }
}

/** A list, so that a section with nothing in it can be no section. */
export function folded(title: Line, blocks: readonly Block[]): Block[] {
  return blocks.length > 0 ? [{ type: 'section', title, blocks, folded: true }] : []
}

export function spansOf(line: Line): Span[] {
  return [line].flat().map((span) => (typeof span === 'string' ? { text: span } : span))
}

export function linesOf(cell: Cell): readonly Line[] {
  return typeof cell === 'object' && 'lines' in cell ? cell.lines : [cell]
}
