// The report's notes: what stowage assumed, or does not model.
import type { Note } from '../../questions/results.js'
import { leftOut } from '../document/bounded.js'
import { type Block, folded, quiet, strong } from '../document/model.js'

const MAX_NOTES = 20

/** The notes that are not also shown as doubts. */
export function plainNotes({ notes, doubts }: { notes: readonly Note[]; doubts: readonly Note[] }): Note[] {
  const shown = new Set(doubts.map(({ message }) => message))
  return notes.filter(({ message }) => !shown.has(message))
}

export function noteBlocks(result: { notes: readonly Note[]; doubts: readonly Note[] }): Block[] {
  const notes = plainNotes(result)
  if (notes.length === 0) return []
  const items = notes.slice(0, MAX_NOTES).map(({ message }) => quiet(message))
  return folded(strong('Notes'), [{ type: 'list', items }, ...leftOut(notes.length - MAX_NOTES, 'note')])
}
