import { getOrCreate, own, sumOf } from '../kube/collections.js'
import { amountOf } from '../kube/quantity.js'
import { InputError } from '../kube/source.js'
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

/** A thousand requests of this size still add up exactly. */
const LARGEST_EXACT_REQUEST = 2 ** 43

/** What each node has, and what its pods have asked for. The number of pods is the resource `pods`. */
export class NodeResources {
  readonly #nodes: readonly Node[]
  readonly #columns = new Map<string, ResourceColumns>()
  readonly #charges = new Map<PodShape['demands'], Charge[]>()

  constructor(nodes: readonly Node[]) {
    this.#nodes = nodes
    for (const node of nodes) for (const pod of node.pods) this.count(pod.shape, node.index, 1)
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

  /** Amounts past 2^53 are rounded. That can sway a verdict only if a node has that much, and pods might fill it. */
  throwIfInexact(resource: string, amount: number): void {
    if (amount <= LARGEST_EXACT_REQUEST) return
    if (this.of(resource).allocatable.some((each) => each > Number.MAX_SAFE_INTEGER)) {
      throw new InputError(`a pod asks for over 2^43 of ${resource} and a node has over 2^53, the limit of exact sums`)
    }
  }

  /** For a pod that has just joined the node's pods, or left them. */
  count({ demands }: PodShape, nodeIndex: number, times: number): void {
    for (const { columns, requested, scoredLoad } of this.#chargesOf(demands)) {
      const load = columns.scoredLoad[nodeIndex] ?? 0
      columns.requested[nodeIndex] = (columns.requested[nodeIndex] ?? 0) + times * requested
      columns.scoredLoad[nodeIndex] = load + times * scoredLoad
      if (times < 0 && load > Number.MAX_SAFE_INTEGER) this.#recount(columns, nodeIndex)
    }
  }

  /** A rounded sum has lost its small parts, which count again once the huge one has gone. */
  #recount(columns: ResourceColumns, nodeIndex: number): void {
    const all = this.#nodes[nodeIndex]?.pods.flatMap(({ shape }) => this.#chargesOf(shape.demands)) ?? []
    const charges = all.filter((charge) => charge.columns === columns)
    columns.requested[nodeIndex] = sumOf(charges, ({ requested }) => requested)
    columns.scoredLoad[nodeIndex] = sumOf(charges, ({ scoredLoad }) => scoredLoad)
  }

  #chargesOf(demands: PodShape['demands']): Charge[] {
    const known = this.#charges.get(demands)
    if (known) return known
    const charges = [{ columns: this.of('pods'), requested: 1, scoredLoad: 1 }]
    for (const [resource, scoredLoad] of demands.scoredLoad) {
      this.throwIfInexact(resource, scoredLoad)
      charges.push({ columns: this.of(resource), requested: demands.requests.get(resource) ?? 0, scoredLoad })
    }
    this.#charges.set(demands, charges)
    return charges
  }
}
