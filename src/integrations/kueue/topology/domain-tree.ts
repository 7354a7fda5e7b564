import type { Cluster } from '../../../cluster/cluster.js'
import { type NodeChange, nodesChangedBetween } from '../../../cluster/history.js'
import type { Node } from '../../../cluster/node.js'
import type { NodeSet } from '../../../cluster/node-set.js'
import { compareText, getOrCreate, groupBy, sumOf } from '../../../kube/collections.js'
import type { Condition } from '../../../kube/objects/meta.js'
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../../../kube/well-known.js'
import { leafKey } from './assignment.js'
import { asksForTopology, type TopologyFlavor } from './request.js'
import { amountIn, type ReservedRoom } from './reserved-room.js'

/** The nodes that agree on the labels of one level and of all levels above it. */
export interface Domain {
  /** Its position in each column. Leaves come first, and the domains of a level are in order of their values. */
  readonly id: number
  /** 0 is the widest. */
  readonly level: number
  readonly values: readonly string[]
  readonly nodes: readonly Node[]
  readonly parent: Domain | undefined
  readonly children: readonly Domain[]
}

export interface Ledgers {
  /** By the jobs that are admitted, which may be preempted. */
  readonly reserved: ReservedRoom
  /** By the earlier pod sets of the job that is being placed. */
  readonly assumed: ReservedRoom
}

/** The amounts of one resource, by leaf. */
export interface RoomColumns {
  /** What is left by the pods that Kueue did not place, and by the job's earlier pod sets. */
  readonly capacity: Float64Array
  readonly reserved: Float64Array
}

/** Whether the control plane takes the node to be Ready. A node that has recovered keeps its stored condition. */
export function isReady(node: Node): boolean {
  if (node.taints.some(({ key }) => key === UNREACHABLE_TAINT || key === NOT_READY_TAINT)) return false
  const isDown = ({ type, status }: Condition) =>
    type === 'Ready' && (node.alive ? status === 'False' : status !== 'True')
  return !node.object.status?.conditions?.some(isDown)
}

export function isSchedulable(node: Node): boolean {
  return !node.unschedulable && isReady(node)
}

export function ancestorAt(level: number, domain: Domain): Domain {
  return domain.parent && domain.level > level ? ancestorAt(level, domain.parent) : domain
}

function buildLevels(nodes: readonly Node[], labels: readonly string[]): Domain[][] {
  const levels = labels.map((): Domain[] => [])
  const split = (members: readonly Node[], parent?: Domain): Domain[] => {
    const level = parent ? parent.level + 1 : 0
    const label = labels[level]
    if (label === undefined) return []
    const groups = [...groupBy(members, (node) => node.label(label) ?? '')].sort(([a], [b]) => compareText(a, b))
    return groups.map(([value, nodes]) => {
      const domain: Domain = { id: 0, level, values: [...(parent?.values ?? []), value], nodes, parent, children: [] }
      levels[level]?.push(domain)
      return Object.assign(domain, { children: split(nodes, domain) })
    })
  }
  split(nodes)
  for (const [id, domain] of [...levels].reverse().flat().entries()) Object.assign(domain, { id })
  return levels
}

/** The domains of one flavor, and the room in each leaf. It follows pods, taints and reservations, but no new nodes. */
export class DomainTree {
  readonly flavor: TopologyFlavor
  /** The node label of each level. */
  readonly labels: readonly string[]
  readonly nodeSet: NodeSet
  readonly levels: readonly (readonly Domain[])[]
  readonly leaves: readonly Domain[]
  /** By leaf, the `revision` at which it last changed. */
  readonly changedAt: Float64Array
  revision = 1
  readonly #cluster: Cluster
  readonly #ledgers: Ledgers
  readonly #keys: readonly string[]
  readonly #byKey = new Map<string, Domain>()
  readonly #byNode = new Map<Node, Domain>()
  readonly #columns = new Map<string, RoomColumns>()
  readonly #stale = new Set<Domain>()
  #seen: NodeChange

  constructor(cluster: Cluster, flavor: TopologyFlavor, ledgers: Ledgers) {
    const labels = flavor.topology?.levels ?? []
    const selector = Object.entries(flavor.nodeLabels)
    const belongs = (node: Node) =>
      selector.every(([key, value]) => node.label(key) === value) &&
      labels.every((key) => node.label(key) !== undefined)
    this.#cluster = cluster
    this.#ledgers = ledgers
    this.#seen = cluster.lastChange
    this.flavor = flavor
    this.labels = labels
    this.nodeSet = cluster.index.nodeSet
    this.levels = buildLevels(cluster.nodes.filter(belongs), labels)
    this.leaves = this.levels.at(-1) ?? []
    this.changedAt = new Float64Array(this.leaves.length).fill(this.revision)
    this.#keys = this.leaves.map(({ values }) => leafKey(flavor, labels, values))
    for (const leaf of this.leaves) {
      this.#byKey.set(this.#keys[leaf.id] ?? '', leaf)
      for (const node of leaf.nodes) this.#byNode.set(node, leaf)
    }
  }

  /** The leaf that an assignment names by these values. */
  leafAt(values: readonly string[]): Domain | undefined {
    return this.#byKey.get(leafKey(this.flavor, this.labels, values))
  }

  reservationChanged(key: string): void {
    const leaf = this.#byKey.get(key)
    if (leaf) this.#stale.add(leaf)
  }

  /** Measures the leaves that have changed since the last call. */
  catchUp(): void {
    const { lastChange, nodes } = this.#cluster
    for (const node of nodesChangedBetween(this.#seen, lastChange, nodes.length) ?? nodes) {
      const leaf = this.#byNode.get(node)
      if (leaf) this.#stale.add(leaf)
    }
    this.#seen = lastChange
    if (this.#stale.size === 0) return
    this.revision++
    for (const leaf of this.#stale) {
      this.changedAt[leaf.id] = this.revision
      for (const [resource, columns] of this.#columns) this.#measure(leaf, resource, columns)
    }
    this.#stale.clear()
  }

  roomOf(resource: string): RoomColumns {
    return getOrCreate(this.#columns, resource, () => {
      const { length } = this.leaves
      const columns = { capacity: new Float64Array(length), reserved: new Float64Array(length) }
      for (const leaf of this.leaves) this.#measure(leaf, resource, columns)
      return columns
    })
  }

  /** Negative if the leaf is overfull. */
  freeIn({ id }: Domain, resource: string): number {
    const { capacity, reserved } = this.roomOf(resource)
    return (capacity[id] ?? 0) - (reserved[id] ?? 0)
  }

  #measure({ id, nodes }: Domain, resource: string, { capacity, reserved }: RoomColumns): void {
    const { resources } = this.#cluster.index
    const placedByKueue = ({ pods }: Node) =>
      sumOf(pods, ({ shape }) => (asksForTopology(shape.annotations) ? amountIn(shape.demands.requests, resource) : 0))
    const left = sumOf(nodes, (node) =>
      isSchedulable(node) ? resources.free(resource, node) + placedByKueue(node) : 0,
    )
    const key = this.#keys[id] ?? ''
    capacity[id] = left - this.#ledgers.assumed.amountAt(key, resource)
    reserved[id] = this.#ledgers.reserved.amountAt(key, resource)
  }
}
