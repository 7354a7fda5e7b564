import { getOrCreate } from '../kube/collections.js'
import type { Node } from './node.js'

/** One number for each node, by the node's index. It is dense (an array) or sparse (a map that leaves out zeros). */
export type Column = Int32Array | ReadonlyMap<number, number>

/** The domain of a node that lacks the topology's label. */
export const NO_DOMAIN = -1

/** The nodes divided into domains by the value of one label, the `topologyKey`. */
export class Topology {
  readonly key: string
  /** Each node's domain. A domain's number is the index of its first node. */
  readonly #domains: Int32Array
  /** Whether each domain is a single node, as with host names. */
  readonly isPerNode: boolean
  /** A column with 1 for each node that has the label; no column if all have it. */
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

  /** Whether the node has the label. */
  covers(node: Node): boolean {
    return this.domainAt(node.index) !== NO_DOMAIN
  }

  /** The columns that decide whether a node has the label, and what `countsByDomain` holds for its domain. */
  columnsFor(countsByDomain: ReadonlyMap<number, number>): Column[] {
    return this.isPerNode ? [...this.labelColumns, countsByDomain] : [this.#domains]
  }
}
