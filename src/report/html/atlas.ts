import type { ClusterMap } from '../../questions/cluster-map.js'
import { type NodeSet, packNodes } from './node-sets.js'

/** Finds the places in a map of the nodes and workloads that a result names. */
export class Atlas {
  readonly map: ClusterMap
  readonly #nodes: ReadonlyMap<string, number>
  readonly #workloads: ReadonlyMap<string, number>

  constructor(map: ClusterMap) {
    this.map = map
    this.#nodes = new Map(map.nodes.map(({ name }, place) => [name, place]))
    this.#workloads = new Map(map.workloads.map((title, place) => [title, place]))
  }

  /** A pod can name a node that the cluster lacks. */
  node(name: string | undefined): number | undefined {
    return name === undefined ? undefined : this.#nodes.get(name)
  }

  nodes(names: readonly string[]): NodeSet {
    return packNodes(names.flatMap((name) => this.node(name) ?? []))
  }

  workload(title: string): number | undefined {
    return this.#workloads.get(title)
  }
}
