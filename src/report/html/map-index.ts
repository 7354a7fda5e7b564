import type { ClusterMap } from '../../questions/cluster-map.js'
import { type NodeSet, packNodes } from './node-sets.js'

/** Looks up the index of a node or a workload in a `ClusterMap` by its name. */
export class MapIndex {
  readonly map: ClusterMap
  readonly #nodes: ReadonlyMap<string, number>
  readonly #workloads: ReadonlyMap<string, number>

  constructor(map: ClusterMap) {
    this.map = map
    this.#nodes = new Map(map.nodes.map(({ name }, index) => [name, index]))
    this.#workloads = new Map(map.workloads.map((title, index) => [title, index]))
  }

  /** The node's index. `undefined` if the cluster lacks the node, which a pod may still name. */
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
