/** A part of an input file that can be parsed on its own, so that a huge file is never in memory whole. */
export interface Segment {
  /**
   * A long list is split into a `head` (the fields before its items), then one `item` (JSON) or several `items` (YAML)
   * at a time, and a `tail` (the fields after them). Anything else is one whole `document`.
   */
  readonly role: 'document' | 'head' | 'item' | 'items' | 'tail'
  readonly file: string
  /** The line of the file on which `text` starts, from 1. */
  readonly line: number
  readonly text: string
  /** The parsed value, if the text is JSON. YAML is slow to parse, so the receiver parses it, possibly on a thread. */
  readonly json?: { readonly value: unknown }
}
