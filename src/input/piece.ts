/**
 * A stretch of a file that parses on its own. A list that may be too long to parse at once comes as its `head` (the
 * fields before the items), each `item` or runs of `items`, and its `tail`. Anything else is a whole `document`.
 */
export interface Piece {
  readonly role: 'document' | 'head' | 'item' | 'items' | 'tail'
  readonly file: string
  readonly line: number
  readonly text: string
  /** JSON is parsed while it is split. YAML is slow to parse, and is left to whoever takes the piece. */
  readonly json?: { readonly value: unknown }
}
