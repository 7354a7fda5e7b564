import { compareText, getOrCreate } from '../kube/collections.js'
import { formatTaint } from '../kube/tolerations.js'
import type { Node } from './node.js'
import { NodeResources } from './node-resources.js'
import { Partitions } from './partitions.js'
import { PodCounts } from './pod-counts.js'
import type { ShapeIndex } from './pod-query.js'
import type { ObjectStore } from './store.js'
import { Topology } from './topology.js'

/**
 * All that is worked out from one set of nodes and namespaces. It follows pods and taints as they change, and is
 * replaced as a whole when a node or namespace comes, goes or is relabelled.
 */
export class ClusterIndex {
  /** By name. */
  readonly nodes: readonly Node[]
  readonly resources: NodeResources
  readonly podCounts: PodCounts
  readonly partitions: Partitions
  /** Equal for nodes that are tainted and cordoned alike. */
  readonly taintClasses: Int32Array
  /** Grows with every change to a taint or cordon, undos included. */
  taintRevision = 0
  readonly #taintClassIds = new Map<string, number>()
  readonly #memos = new Map<string, unknown>()

  constructor(nodes: Iterable<Node>, shapes: ShapeIndex, objects: ObjectStore) {
    this.nodes = [...nodes].sort((a, b) => compareText(a.name, b.name))
    this.numberNodes()
    this.resources = new NodeResources(this.nodes)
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
    this.partitions.forget()
  }

  /** Anything that depends only on the nodes' names, labels and status, worked out once for each key. */
  memo<T>(key: string, build: () => T): T {
    return getOrCreate(this.#memos, key, build) as T
  }

  column(key: string, cellOf: (node: Node) => number): Int32Array {
    return this.memo(key, () => new Int32Array(this.nodes.map(cellOf)))
  }

  topology(key: string): Topology {
    return this.memo(`topology ${key}`, () => new Topology(key, this.nodes))
  }
}
