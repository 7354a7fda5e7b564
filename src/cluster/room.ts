import { getOrCreate, own } from '../kube/collections.js'
import { amountOf } from '../kube/quantity.js'
import type { Node } from './node.js'
import type { PodShape } from './pod-shape.js'

/** One resource on every node, by node index. */
export interface ResourceColumns {
  readonly allocatable: Float64Array
  readonly requested: Float64Array
  /** Like `requested`, but with assumed amounts for containers that ask for nothing. */
  readonly scoredLoad: Float64Array
}

interface Charge {
  readonly columns: ResourceColumns
  readonly requested: number
  readonly scoredLoad: number
}

/** What each node has, and what its pods have asked for. The number of pods is the resource `pods`. */
export class Room {
  readonly #nodes: readonly Node[]
  readonly #columns = new Map<string, ResourceColumns>()
  readonly #charges = new Map<PodShape['demands'], Charge[]>()

  constructor(nodes: readonly Node[]) {
    this.#nodes = nodes
    for (const node of nodes) for (const pod of node.pods) this.charge(pod.shape, node.index, 1)
  }

  of(resource: string): ResourceColumns {
    return getOrCreate(this.#columns, resource, () => ({
      allocatable: Float64Array.from(this.#nodes, (node) => amountOf(resource, own(node.allocatable, resource) ?? 0)),
      requested: new Float64Array(this.#nodes.length),
      scoredLoad: new Float64Array(this.#nodes.length),
    }))
  }

  free(resource: string, node: Node): number {
    const { allocatable, requested } = this.of(resource)
    return (allocatable[node.index] ?? 0) - (requested[node.index] ?? 0)
  }

  charge({ demands }: PodShape, nodeIndex: number, times: number): void {
    for (const { columns, requested, scoredLoad } of this.#charges.get(demands) ?? this.#chargesFor(demands)) {
      columns.requested[nodeIndex] = (columns.requested[nodeIndex] ?? 0) + times * requested
      columns.scoredLoad[nodeIndex] = (columns.scoredLoad[nodeIndex] ?? 0) + times * scoredLoad
    }
  }

  #chargesFor(demands: PodShape['demands']): Charge[] {
    const charges = [{ columns: this.of('pods'), requested: 1, scoredLoad: 1 }]
    for (const [resource, scoredLoad] of demands.scoredLoad) {
      charges.push({ columns: this.of(resource), requested: demands.requests.get(resource) ?? 0, scoredLoad })
    }
    this.#charges.set(demands, charges)
    return charges
  }
}
