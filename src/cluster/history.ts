import type { Node } from './node.js'

/**
 * A point in the cluster's past, as the chain of nodes that changed on the way there. An undo steps back to the parent,
 * so the chains form a tree, and a cache that was last used in an abandoned trial can still catch up cheaply.
 */
export interface Moment {
  readonly changed: Node | undefined
  readonly parent: Moment | undefined
  readonly depth: number
  /** How many changes lie behind it, as a measure of work. */
  readonly changes: number
}

export const BEGINNING: Moment = { changed: undefined, parent: undefined, depth: 0, changes: 0 }

/** A run of changes to one node takes one step. Whoever saw the step that is replaced finds that node on the way back. */
export function after(moment: Moment, changed: Node): Moment {
  const parent = moment.changed === changed ? (moment.parent ?? BEGINNING) : moment
  return { changed, parent, depth: parent.depth + 1, changes: moment.changes + 1 }
}

/** The nodes that may differ between two moments, with repeats; `undefined` if there are more than `most`. */
export function changesBetween(from: Moment, to: Moment, most: number): Node[] | undefined {
  if (Math.abs(from.depth - to.depth) > most) return undefined
  const nodes: Node[] = []
  let a: Moment | undefined = from
  let b: Moment | undefined = to
  while (a && b && a !== b) {
    const deeper: Moment = a.depth > b.depth ? a : b
    if (deeper.changed && nodes.push(deeper.changed) > most) return undefined
    if (deeper === a) a = deeper.parent
    else b = deeper.parent
  }
  return nodes
}
