import { compareText, getOrCreate } from '../kube/collections.js'
import type { Features } from '../kube/features.js'
import { formatTaint } from '../kube/tolerations.js'
import type { Node } from './node.js'
import { NodeResources } from './node-resources.js'
import { Partitions } from './partitions.js'
import { PodCounts } from './pod-counts.js'
import type { ShapeIndex } from './pod-query.js'
import type { ObjectStore } from './store.js'
import { Topology } from './topology.js'

/**
 * The indexes and caches that are derived from one set of nodes and namespaces. They follow changes to pods and taints.
 * The whole index is replaced when a node or namespace is added, removed or relabelled.
 */
export class ClusterIndex {
  /** In order of name. A node's `index` is its position here. */
  readonly nodes: readonly Node[]
  readonly resources: NodeResources
  readonly podCounts: PodCounts
  readonly partitions: Partitions
  /** A column that is equal for nodes with the same taints and the same cordon state. */
  readonly taintClasses: Int32Array
  /** Grows with every change to a taint or cordon, undos included. */
  taintRevision = 0
  readonly #taintClassIds = new Map<string, number>()
  readonly #memos = new Map<string, unknown>()

  constructor(nodes: Iterable<Node>, shapes: ShapeIndex, objects: ObjectStore, features: Features) {
    this.nodes = [...nodes].sort((a, b) => compareText(a.name, b.name))
    this.numberNodes()
    this.resources = new NodeResources(this.nodes, features)
    this.podCounts = new PodCounts(shapes, objects)
    this.partitions = new Partitions(this.nodes.length)
    this.taintClasses = new Int32Array(this.nodes.length)
    for (const node of this.nodes) this.classifyTaints(node)
  }

  numberNodes(): void {
    for (const [index, node] of this.nodes.entries()) node.index = index
  }

  classifyTaints(node: Node): void {
    const ids = this.#taintClassIds
    const taintClass = `${node.unschedulable} ${node.taints.map(formatTaint)}`
    this.taintClasses[node.index] = getOrCreate(ids, taintClass, () => ids.size)
    this.taintRevision++
    this.partitions.clear()
  }

  /** Caches a value for as long as this index lives. Besides its key, it may depend only on the nodes' objects. */
  memo<T>(key: string, build: () => T): T {
    return getOrCreate(this.#memos, key, build) as T
  }

  /** A cached column with one value for each node. See `memo`. */
  column(key: string, valueFor: (node: Node) => number): Int32Array {
    return this.memo(key, () => new Int32Array(this.nodes.map(valueFor)))
  }

  topology(key: string): Topology {
    return this.memo(`topology ${key}`, () => new Topology(key, this.nodes))
  }
}
