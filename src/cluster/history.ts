import type { Node } from './node.js'

/**
 * A point in the cluster's past, as the chain of nodes that changed on the way there. An undo steps back to the parent,
 * so the chains form a tree, and a cache that was last used in an abandoned trial can still catch up cheaply.
 */
export interface NodeChange {
  readonly changed: Node | undefined
  readonly parent: NodeChange | undefined
  readonly depth: number
  /** How many changes lie behind it, as a measure of work. */
  readonly changes: number
}

export const NO_CHANGE: NodeChange = { changed: undefined, parent: undefined, depth: 0, changes: 0 }

/** A run of changes to one node takes one step. Whoever saw the step that is replaced finds that node on the way back. */
export function appendChange(lastChange: NodeChange, changed: Node): NodeChange {
  const parent = lastChange.changed === changed ? (lastChange.parent ?? NO_CHANGE) : lastChange
  return { changed, parent, depth: parent.depth + 1, changes: lastChange.changes + 1 }
}

/** The nodes that may differ between two moments, with repeats; `undefined` if there are more than `most`. */
export function nodesChangedBetween(from: NodeChange, to: NodeChange, most: number): Node[] | undefined {
  if (Math.abs(from.depth - to.depth) > most) return undefined
  const nodes: Node[] = []
  let a: NodeChange | undefined = from
  let b: NodeChange | undefined = to
  while (a && b && a !== b) {
    const deeper: NodeChange = a.depth > b.depth ? a : b
    if (deeper.changed && nodes.push(deeper.changed) > most) return undefined
    if (deeper === a) a = deeper.parent
    else b = deeper.parent
  }
  return nodes
}
