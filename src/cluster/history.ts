import type { Node } from './node.js'

/**
 * One entry in the cluster's history: a node, or the pods on it, changed. A cache remembers the last entry that it saw,
 * and later asks which nodes have changed since. An undo steps back to `parent`, so the entries form a tree, and a
 * cache that was last used in an undone trial can still catch up cheaply.
 */
export interface NodeChange {
  readonly changed: Node | undefined
  readonly parent: NodeChange | undefined
  /** How many entries lead up to this one. */
  readonly depth: number
  /** How many changes have been made up to here, repeats included. It serves as a measure of work. */
  readonly changes: number
}

/** The root of every history. */
export const NO_CHANGE: NodeChange = { changed: undefined, parent: undefined, depth: 0, changes: 0 }

/**
 * The entry that follows `last` when a node changes. A repeated change to one node replaces `last`, to keep the history
 * short. A cache that saw the replaced entry still finds the node, on its way back to their common parent.
 */
export function appendChange(last: NodeChange, changed: Node): NodeChange {
  const parent = last.changed === changed ? (last.parent ?? NO_CHANGE) : last
  return { changed, parent, depth: parent.depth + 1, changes: last.changes + 1 }
}

/** The nodes that may differ between two entries, with repeats; `undefined` if there are more than `most`. */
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
  return a === b ? nodes : undefined
}

/** An entry without a past, which lets the earlier ones be collected. To a cache, every node has then changed. */
export function withoutPast({ changes }: NodeChange): NodeChange {
  return { ...NO_CHANGE, changes }
}
