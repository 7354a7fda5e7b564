import { getOrCreate } from '../../kube/collections.js'
import type { StorageCapacityObject, StorageClassObject } from '../../kube/objects/storage.js'
import { toUnits } from '../../kube/quantity.js'
import { requirementsOf } from '../../kube/selectors.js'
import type { Cluster } from '../cluster.js'
import type { ClusterIndex } from '../cluster-index.js'
import type { Node } from '../node.js'
import { type AccessibleNodes, accessibleNodesOf, allowedBy } from './accessible-nodes.js'
import { AvailableVolumes, type VolumePool } from './available-volumes.js'

/** Where one StorageClass has volumes, or room for new ones. What it holds changes; where it is does not. */
export class ClassStorage {
  readonly storageClass: StorageClassObject
  readonly allowed: AccessibleNodes
  /** Whether the driver publishes CSIStorageCapacity objects that the scheduler must heed. */
  readonly tracksCapacity: boolean
  /** Equal for nodes that draw on the same pools and capacities. */
  readonly column: Int32Array
  /** Who is affected when a claim takes something: nobody, only the pod's node, or other nodes too. */
  sharing: 'none' | 'node' | 'wide' = 'none'
  readonly #pools = new Map<Node, VolumePool[]>()
  readonly #capacities = new Map<Node, StorageCapacityObject[]>()
  #lastCell = 1

  constructor(storageClass: StorageClassObject, cluster: Cluster) {
    const { objects, index } = cluster
    const { name } = storageClass.metadata
    this.storageClass = storageClass
    this.allowed = accessibleNodesOf(allowedBy(storageClass), index)
    this.tracksCapacity = objects.get('CSIDriver', storageClass.provisioner ?? '')?.spec?.storageCapacity === true
    this.column = Int32Array.from(index.nodes, (node) => this.allowed.column.get(node.index) ?? 0)
    for (const pool of cluster.part(AvailableVolumes).poolsOf(name))
      this.#spread(pool, accessibleNodesOf(pool.selector, index), this.#pools)
    for (const capacity of this.tracksCapacity ? objects.list('CSIStorageCapacity') : []) {
      if (capacity.storageClassName !== name || !capacity.nodeTopology) continue
      const matchExpressions = requirementsOf(capacity.nodeTopology)
      const selector = matchExpressions.length > 0 ? { nodeSelectorTerms: [{ matchExpressions }] } : undefined
      this.#spread(capacity, accessibleNodesOf(selector, index), this.#capacities)
    }
  }

  #spread<T>(source: T, { nodes }: AccessibleNodes, byNode: Map<Node, T[]>): void {
    if (this.sharing !== 'wide') this.sharing = nodes.length > 1 ? 'wide' : 'node'
    const splits = new Map<number | undefined, number>()
    for (const node of nodes) {
      getOrCreate(byNode, node, () => []).push(source)
      this.column[node.index] = getOrCreate(splits, this.column[node.index], () => ++this.#lastCell)
    }
  }

  poolsOn(node: Node): readonly VolumePool[] {
    return this.#pools.get(node) ?? []
  }

  capacitiesOn(node: Node): readonly StorageCapacityObject[] {
    return this.#capacities.get(node) ?? []
  }
}

/** Each class's supply, and how much of the published capacity has been used up since the dump. */
export class StorageByClass {
  /** Grows whenever a `Supply` that was handed out no longer holds. */
  readonly revision: () => number
  readonly #cluster: Cluster
  readonly #spent = new Map<StorageCapacityObject, number>()
  readonly #charges = new Map<string, { capacity: StorageCapacityObject; bytes: number; node: Node }>()
  #kept: { index: ClusterIndex; revision: number; byClass: Map<StorageClassObject, ClassStorage> } | undefined

  constructor(cluster: Cluster) {
    const available = cluster.part(AvailableVolumes)
    const ofObjects = cluster.objects.revisionOf('StorageClass', 'CSIDriver', 'CSIStorageCapacity')
    this.#cluster = cluster
    this.revision = () => ofObjects() + available.revision
  }

  of(storageClass: StorageClassObject): ClassStorage {
    const [{ index }, revision] = [this.#cluster, this.revision()]
    if (this.#kept?.index !== index || this.#kept.revision !== revision) {
      this.#kept = { index, revision, byClass: new Map() }
    }
    return getOrCreate(this.#kept.byClass, storageClass, () => new ClassStorage(storageClass, this.#cluster))
  }

  /** The scheduler subtracts nothing, but a driver publishes its capacity anew after each volume that it makes. */
  largestVolume(published: StorageCapacityObject): number {
    const { capacity, maximumVolumeSize = capacity ?? 0 } = published
    const spent = this.#spent.get(published) ?? 0
    const left = spent > 0 && capacity !== undefined ? toUnits(capacity) - spent : Number.POSITIVE_INFINITY
    return Math.max(0, Math.min(toUnits(maximumVolumeSize), left))
  }

  /** Takes a new volume's bytes out of the first capacity that has them. */
  useCapacity(volumeName: string, bytes: number, storageClass: StorageClassObject, node: Node): void {
    const capacities = this.of(storageClass).capacitiesOn(node)
    const capacity = capacities.find((each) => this.largestVolume(each) >= bytes) ?? capacities[0]
    if (!capacity) return
    this.#cluster.journal.put(this.#charges, volumeName, { capacity, bytes, node })
    this.#cluster.journal.put(this.#spent, capacity, (this.#spent.get(capacity) ?? 0) + bytes)
    this.#cluster.touch(node)
  }

  releaseCapacity(volumeName: string): void {
    const charge = this.#charges.get(volumeName)
    if (!charge) return
    this.#cluster.journal.put(this.#charges, volumeName, undefined)
    this.#cluster.journal.put(this.#spent, charge.capacity, (this.#spent.get(charge.capacity) ?? 0) - charge.bytes)
    this.#cluster.touch(charge.node)
  }
}
