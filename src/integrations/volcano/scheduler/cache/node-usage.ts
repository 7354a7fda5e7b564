import type { Cluster } from '../../../../cluster/cluster.js'
import { ABSENT, byName, type Node } from '../../../../cluster/node.js'
import type { NodeSet } from '../../../../cluster/node-set.js'
import type { Pod } from '../../../../cluster/pod.js'
import { totalOf } from '../../../../cluster/totals.js'
import { getOrCreate, sumOf } from '../../../../kube/collections.js'
import { dominantShare } from '../../../../kube/requests.js'
import { POD_COUNT, ResourceSum } from '../amounts.js'

/** The sums of one set of nodes, each made when it is first asked for. */
interface Sums {
  readonly nodeSet: NodeSet
  readonly total: ResourceSum
  readonly used: ResourceSum
}

/** What all nodes have, what pods use of it, and what terminating pods are about to release. A part of a cluster. */
export class NodeUsage {
  readonly #cluster: Cluster
  readonly #releasing = new Map<Node, ResourceSum>()
  #known: Sums | undefined

  constructor(cluster: Cluster) {
    this.#cluster = cluster
    for (const pod of cluster.podsByKey.values()) if (pod.node) this.#count(pod, pod.node, 1)
    cluster.occupancyWatchers.push((pod, node, change) => this.#count(pod, node, change))
  }

  #count(pod: Pod, node: Node, change: 1 | -1): void {
    const used = node.index === ABSENT ? undefined : this.#known?.used
    for (const [resource, amount] of used ? pod.shape.demands.requests : []) {
      if (used?.has(resource)) used.set(resource, used.of(resource) + change * amount)
    }
    if (!pod.terminating) return
    const releasing = getOrCreate(this.#releasing, node, () => new ResourceSum()).addPod(pod, change)
    if (releasing.of(POD_COUNT) === 0) this.#releasing.delete(node)
  }

  get #sums(): Sums {
    const { nodeSet } = this.#cluster.index
    if (this.#known?.nodeSet !== nodeSet) this.#known = { nodeSet, total: new ResourceSum(), used: new ResourceSum() }
    return this.#known
  }

  /** A token that is replaced whenever the totals may have changed. */
  get version(): object {
    return this.#sums
  }

  total(resource: string): number {
    const { total } = this.#sums
    return total.get(resource) ?? getOrCreate(total, resource, () => totalOf(resource, this.#cluster))
  }

  /** By the pods of all schedulers. */
  used(resource: string): number {
    const addUp = () => sumOf(this.#cluster.index.resources.of(resource).requested, (amount) => amount)
    return getOrCreate(this.#sums.used, resource, addUp)
  }

  /** The largest fraction of a resource of the cluster that these amounts are. */
  shareOf(amounts: ResourceSum): number {
    return dominantShare(amounts, (resource) => this.total(resource))
  }

  /** What the node's terminating pods request. Those on a dead node never go, and do not count. */
  releasingOn(node: Node): ResourceSum | undefined {
    return this.#releasing.size > 0 && node.alive ? this.#releasing.get(node) : undefined
  }

  get releasingNodes(): Node[] {
    const { index } = this.#cluster
    return [...this.#releasing.keys()].filter((node) => node.alive && index.has(node)).sort(byName)
  }

  /** What the node will have free once its terminating pods have gone. */
  futureIdle(resource: string, node: Node): number {
    return this.#cluster.index.resources.free(resource, node) + (this.releasingOn(node)?.of(resource) ?? 0)
  }
}
