/** Nodes that are blocked for the same set of reasons. */
export interface CauseGroup {
  nodes: string[]
  causes: string[]
  /** The same causes with the numbers and names of the first node. */
  details: string[]
}
