import type { Cluster } from '../../../../cluster/cluster.js'
import { type NodeChange, nodesChangedBetween } from '../../../../cluster/history.js'
import type { Node } from '../../../../cluster/node.js'
import type { Pod } from '../../../../cluster/pod.js'
import { type ResourceSum, totalRequestsOf } from '../amounts.js'

/** The pods on a node that might be evicted. It may name too many, never too few. */
export type SuspectsOn = (node: Node) => readonly Pod[]

/** What the suspects on each node request. Between two questions, only the nodes that changed are looked at again. */
export class Evictable {
  readonly #cluster: Cluster
  readonly #suspectsOn: SuspectsOn
  readonly #byNode = new Map<Node, ResourceSum>()
  #lastChange: NodeChange | undefined

  constructor(cluster: Cluster, suspectsOn: SuspectsOn) {
    this.#cluster = cluster
    this.#suspectsOn = suspectsOn
  }

  /** Has only the nodes with suspects. */
  get byNode(): ReadonlyMap<Node, ResourceSum> {
    const { lastChange, nodes } = this.#cluster
    if (lastChange === this.#lastChange) return this.#byNode
    const changed = this.#lastChange && nodesChangedBetween(this.#lastChange, lastChange, nodes.length)
    if (!changed) this.#byNode.clear()
    for (const node of changed ?? nodes) {
      const suspects = this.#suspectsOn(node)
      if (suspects.length > 0) this.#byNode.set(node, totalRequestsOf(suspects))
      else this.#byNode.delete(node)
    }
    this.#lastChange = lastChange
    return this.#byNode
  }
}
