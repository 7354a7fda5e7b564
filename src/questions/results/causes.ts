/** What keeps a pod to its own pool of nodes. `resources` are extended ones, such as GPUs, that a node has none of. */
export type PoolRule = 'nodeSelector' | 'node affinity' | 'taints' | 'resources' | 'devices'

/** Nodes that are blocked for the same set of reasons. Those that the pod was meant for come first. */
export interface CauseGroup {
  nodes: string[]
  /** Set if `nodes` has only the first few, as in a result with very many problems: how many more there are. */
  moreNodes?: number
  causes: string[]
  /** The same causes with the numbers and names of the first node. */
  details: string[]
  /** Set for nodes of other pools, which the pod was not meant for: what rules them out. `causes` has only that. */
  otherPool?: PoolRule[]
}
