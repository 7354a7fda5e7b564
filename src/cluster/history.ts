import type { Node } from './node.js'

/**
 * A point in the cluster's past, as the chain of nodes that changed on the way there. An undo steps back to the parent,
 * so the chains form a tree, and a cache that was last used in an abandoned trial can still catch up cheaply.
 */
export interface Moment {
  readonly changed: Node | undefined
  readonly parent: Moment | undefined
  readonly depth: number
}

export const BEGINNING: Moment = { changed: undefined, parent: undefined, depth: 0 }

/** The nodes that may differ between two moments, with repeats; `undefined` if there are more than `most`. */
export function changesBetween(from: Moment, to: Moment, most: number): Node[] | undefined {
  if (Math.abs(from.depth - to.depth) > most) return undefined
  const nodes: Node[] = []
  let [deeper, other]: (Moment | undefined)[] = [to, from]
  while (deeper && other && deeper !== other) {
    if (deeper.depth < other.depth) [deeper, other] = [other, deeper]
    if (deeper.changed && nodes.push(deeper.changed) > most) return undefined
    deeper = deeper.parent
  }
  return nodes
}
