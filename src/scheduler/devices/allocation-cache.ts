import type { Cluster } from '../../cluster/cluster.js'
import type { ClusterIndex } from '../../cluster/cluster-index.js'
import { type NodeChange, nodesChangedBetween } from '../../cluster/history.js'
import type { Node } from '../../cluster/node.js'
import { getOrCreate } from '../../kube/collections.js'
import { allocate, type Claim, TOO_MANY_COMBINATIONS } from './allocator.js'
import { DeviceIndex } from './device-index.js'

/** Once this many nodes have used up a whole search, the others get a short one: a big cluster must not take hours. */
const PATIENCE = { nodes: 5, stepsThereafter: 100 }

/** On which nodes some claims can be allocated. Between two pods, only the nodes that were touched are searched again. */
export class AllocationCache {
  readonly #claims: readonly Claim[]
  readonly #cluster: Cluster
  readonly #met: Uint8Array
  /** The nodes on which the search ends in an error. */
  readonly #failing = new Set<Node>()
  readonly #abandoned = new Set<Node>()
  #lastChange: NodeChange | undefined

  constructor(claims: readonly Claim[], cluster: Cluster) {
    this.#claims = claims
    this.#cluster = cluster
    this.#met = new Uint8Array(cluster.nodes.length)
  }

  areMetOn(node: Node): boolean {
    this.#catchUp()
    return this.#met[node.index] === 1
  }

  wereAbandonedOn(node: Node): boolean {
    this.#catchUp()
    return this.#abandoned.has(node)
  }

  get failSomewhere(): boolean {
    this.#catchUp()
    return this.#failing.size > 0
  }

  #catchUp(): void {
    if (this.#lastChange === this.#cluster.lastChange) return
    const { lastChange, nodes } = this.#cluster
    const deviceIndex = this.#cluster.part(DeviceIndex)
    const changed = this.#lastChange && nodesChangedBetween(this.#lastChange, lastChange, nodes.length)
    for (const node of changed ? new Set(changed) : nodes) {
      if (nodes[node.index] !== node) continue
      this.#abandoned.delete(node)
      const mostSteps = this.#abandoned.size < PATIENCE.nodes ? undefined : PATIENCE.stepsThereafter
      const outcome = allocate(this.#claims, deviceIndex.poolsOn(node), deviceIndex, mostSteps)
      if (outcome === TOO_MANY_COMBINATIONS) this.#abandoned.add(node)
      const isMet = Array.isArray(outcome)
      this.#met[node.index] = Number(isMet)
      if (!isMet && outcome?.kind === 'error') this.#failing.add(node)
      else this.#failing.delete(node)
    }
    this.#lastChange = lastChange
  }
}

/** Lets claims that ask for the same share their prospects, whatever they and their pods are called. */
export class AllocationCaches {
  /** Grows with every change to devices or claims that no touch of a node announces. */
  readonly revision: () => number
  readonly #cluster: Cluster
  #kept: { revision: number; index: ClusterIndex; byRequests: Map<string, AllocationCache> } | undefined

  constructor(cluster: Cluster) {
    const { devices } = cluster.part(DeviceIndex)
    const ofObjects = cluster.objects.revisionOf(
      'DeviceClass',
      'DeviceTaintRule',
      'ResourceClaim',
      'ResourceClaimTemplate',
      'ResourceSlice',
    )
    this.#cluster = cluster
    this.revision = () => ofObjects() + devices.sharedRevision
  }

  of(claims: readonly Claim[]): AllocationCache {
    const [revision, index] = [this.revision(), this.#cluster.index]
    if (this.#kept?.revision !== revision || this.#kept.index !== index) {
      this.#kept = { revision, index, byRequests: new Map() }
    }
    const key = JSON.stringify(claims.map(({ requests }) => requests))
    return getOrCreate(this.#kept.byRequests, key, () => new AllocationCache(claims, this.#cluster))
  }
}
