import type { Cluster } from '../../../cluster/cluster.js'
import { byName, type Node } from '../../../cluster/node.js'
import type { Pod } from '../../../cluster/pod.js'
import { compareText, distinct, getOrCreate } from '../../../kube/collections.js'
import type { ObjectOf } from '../../../kube/kinds.js'
import { ResourceSum } from '../scheduler/amounts.js'
import { nodesSelectedBy } from './members.js'

/** A part of the network, such as the nodes under one switch. A lower tier is closer. */
export class HyperNode {
  readonly name: string
  readonly tier: number
  parent: HyperNode | undefined
  readonly children: HyperNode[] = []
  /** At any depth, in order of name. */
  nodes: readonly Node[] = []
  /** The requests of the pods on its nodes. */
  readonly used = new ResourceSum()
  /** The part of `used` that terminating pods hold. */
  readonly releasing = new ResourceSum()
  readonly #allocatable = new Map<string, number>()
  readonly #cluster: Cluster

  constructor(name: string, tier: number, cluster: Cluster) {
    this.name = name
    this.tier = tier
    this.#cluster = cluster
  }

  allocatable(resource: string): number {
    return getOrCreate(this.#allocatable, resource, () => {
      const { allocatable } = this.#cluster.index.resources.of(resource)
      return this.nodes.reduce((sum, { index }) => sum + (allocatable[index] ?? 0), 0)
    })
  }

  /** What is free once the terminating pods have gone. */
  futureIdle(resource: string): number {
    return this.allocatable(resource) - this.used.of(resource) + this.releasing.of(resource)
  }

  /** Itself, and then its ancestors. */
  get upwards(): HyperNode[] {
    return [this, ...(this.parent?.upwards ?? [])]
  }

  /** Itself, and then its descendants. */
  get downwards(): HyperNode[] {
    return [this, ...this.children.flatMap((child) => child.downwards)]
  }

  /** The lowest HyperNode that both are in. */
  commonAncestor(other: HyperNode): HyperNode {
    const others = other.upwards
    return this.upwards.find((each) => others.includes(each)) ?? this
  }
}

/** The tree of a cluster's HyperNodes, for one set of them and of nodes. */
export class HyperNodeTree {
  /** The root, which Volcano adds one tier above the highest. It has every node. */
  readonly top: HyperNode
  /** Those that HyperNodes have, lowest first. */
  readonly tiers: readonly number[]
  readonly lowestTier: number
  readonly tiersByName = new Map<string, number>()
  /** Set if the HyperNodes are no tree. The link at fault is left out. */
  fault: string | undefined
  /** A column that is equal for nodes which are in the same HyperNodes. */
  readonly places: Int32Array
  readonly #above = new Map<Node, HyperNode[]>()

  constructor(cluster: Cluster) {
    const objects = cluster.objects.list('HyperNode').toSorted((a, b) => compareText(a.metadata.name, b.metadata.name))
    const all = new Map(objects.map((each) => [each, new HyperNode(each.metadata.name, each.spec?.tier ?? 0, cluster)]))
    this.tiers = distinct([...all.values()].map(({ tier }) => tier)).sort((a, b) => a - b)
    this.top = new HyperNode('', (this.tiers.at(-1) ?? 0) + 1, cluster)
    this.lowestTier = this.tiers[0] ?? this.top.tier
    this.#link(all)
    this.#fill(all, cluster)
    const ids = new Map<string, number>()
    this.places = new Int32Array(cluster.index.rows.length)
    for (const node of cluster.nodes) {
      const names = this.above(node).map(({ name }) => name)
      this.places[node.index] = getOrCreate(ids, names.join(), () => ids.size)
      for (const pod of node.pods) this.count(pod, node, 1)
    }
  }

  #link(all: ReadonlyMap<ObjectOf<'HyperNode'>, HyperNode>): void {
    const named = new Map([...all.values()].map((each) => [each.name, each]))
    for (const [{ spec }, parent] of all) {
      if (spec?.tierName) this.tiersByName.set(spec.tierName, parent.tier)
      for (const { type, selector } of spec?.members ?? []) {
        const child = type === 'HyperNode' ? named.get(selector?.exactMatch?.name ?? '') : undefined
        if (!child || child.parent === parent) continue
        if (child.parent)
          this.fault ??= `HyperNode ${child.name} is a member of both ${child.parent.name} and ${parent.name}`
        else if (parent.upwards.includes(child)) this.fault ??= `HyperNode ${child.name} is among its own members`
        else child.parent = parent
      }
    }
    for (const each of all.values()) {
      each.parent ??= this.top
      each.parent.children.push(each)
    }
  }

  #fill(all: ReadonlyMap<ObjectOf<'HyperNode'>, HyperNode>, cluster: Cluster): void {
    const members = new Map([[this.top, new Set(cluster.nodes)]])
    for (const [{ spec }, hyperNode] of all) {
      const own = (spec?.members ?? []).flatMap(({ type, selector = {} }) =>
        type === 'Node' ? nodesSelectedBy(selector, cluster) : [],
      )
      for (const each of hyperNode.upwards)
        for (const node of own) getOrCreate(members, each, () => new Set()).add(node)
    }
    for (const [hyperNode, nodes] of [...members].sort(([a], [b]) => a.tier - b.tier)) {
      hyperNode.nodes = [...nodes].sort(byName)
      for (const node of nodes) getOrCreate(this.#above, node, () => []).push(hyperNode)
    }
  }

  nameOf(tier: number): string | undefined {
    return [...this.tiersByName].find(([, each]) => each === tier)?.[0]
  }

  /** The HyperNodes that a node is in, lowest first. */
  above(node: Node): readonly HyperNode[] {
    return this.#above.get(node) ?? []
  }

  /** The node's HyperNode of the lowest tier that there is. */
  leafOf(node: Node): HyperNode | undefined {
    return this.above(node).find(({ tier }) => tier === this.lowestTier)
  }

  /** The lowest HyperNode that has all of these placed pods. */
  around(pods: readonly Pod[]): HyperNode | undefined {
    const [first, ...others] = pods.flatMap(({ node }) => (node && this.#above.has(node) ? [this.above(node)] : []))
    return first?.find((hyperNode) => others.every((each) => each.includes(hyperNode)))
  }

  count({ shape, terminating }: Pod, node: Node, change: 1 | -1): void {
    for (const { used, releasing } of this.above(node)) {
      used.add(shape.demands.requests, change)
      if (terminating) releasing.add(shape.demands.requests, change)
    }
  }
}

/** Keeps a cluster's tree of HyperNodes current. Get it with `cluster.part`. */
export class HyperNodes {
  readonly #cluster: Cluster
  readonly #revision: () => number
  #built: { readonly tree: HyperNodeTree; readonly revision: number; readonly nodeSet: object } | undefined

  constructor(cluster: Cluster) {
    this.#cluster = cluster
    this.#revision = cluster.objects.revisionOf('HyperNode')
    cluster.occupancyWatchers.push((pod, node, change) => this.#built?.tree.count(pod, node, change))
  }

  get tree(): HyperNodeTree {
    const [revision, { nodeSet }] = [this.#revision(), this.#cluster.index]
    if (this.#built?.revision !== revision || this.#built.nodeSet !== nodeSet)
      this.#built = { tree: new HyperNodeTree(this.#cluster), revision, nodeSet }
    return this.#built.tree
  }
}
