import type { Note } from '../../questions/results.js'
import { leftOut } from '../document/bounded.js'
import { type Block, folded, quiet, strong } from '../document/model.js'

const MOST_NOTES = 20

export function noteBlocks(notes: readonly Note[]): Block[] {
  if (notes.length === 0) return []
  const items = notes.slice(0, MOST_NOTES).map(({ message }) => quiet(message))
  return folded(strong('Notes'), [{ type: 'list', items }, ...leftOut(notes.length - MOST_NOTES, 'note')])
}
