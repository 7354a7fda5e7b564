import { getOrCreate } from '../kube/collections.js'
import type { Node } from './node.js'

/** One number for each node, by its index. A map leaves out the zeros. */
export type Column = Int32Array | ReadonlyMap<number, number>

export const NO_DOMAIN = -1

/** The nodes, divided by the value of one label. */
export class Topology {
  readonly key: string
  /** A domain goes by the index of its first node. */
  readonly #domains: Int32Array
  /** Whether each domain is a single node, as with host names. */
  readonly isPerNode: boolean
  /** Tells the nodes that have the label from those that do not. Empty if all have it. */
  readonly labelColumns: readonly Column[]

  constructor(key: string, nodes: readonly Node[]) {
    const firstWithValue = new Map<string, number>()
    this.key = key
    this.#domains = Int32Array.from(nodes, (node) => {
      const value = node.label(key)
      return value === undefined ? NO_DOMAIN : getOrCreate(firstWithValue, value, () => node.index)
    })
    this.isPerNode = this.#domains.every((domain, index) => domain === index || domain === NO_DOMAIN)
    const labelled = this.#domains.map((domain) => Number(domain !== NO_DOMAIN))
    this.labelColumns = labelled.includes(0) ? [labelled] : []
  }

  domainAt(nodeIndex: number): number {
    return this.#domains[nodeIndex] ?? NO_DOMAIN
  }

  covers(node: Node): boolean {
    return this.domainAt(node.index) !== NO_DOMAIN
  }

  /** Nodes that agree on these columns have the label alike, and the same count in their domains. */
  columnsFor(countsByDomain: ReadonlyMap<number, number>): Column[] {
    return this.isPerNode ? [...this.labelColumns, countsByDomain] : [this.#domains]
  }
}
