import type { Node } from '../../../cluster/node.js'
import { addTo, distinct } from '../../../kube/collections.js'
import type { PodSpec } from '../../../kube/objects/pod.js'
import type { Amounts } from '../../../kube/requests.js'
import { formatTaint, repellingTaints } from '../../../kube/tolerations.js'
import { matchesNodeAffinity } from '../../../scheduler/plugins/node-affinity.js'
import { endsInHosts } from './assignment.js'
import { type Domain, type DomainTree, isSchedulable, type RoomColumns } from './domain-tree.js'
import type { Slice } from './request.js'
import { amountIn, resourcesOf } from './reserved-room.js'

/** What decides how many pods a domain holds. */
export interface Demand {
  readonly requests: Amounts
  readonly spec: Pick<PodSpec, 'nodeSelector' | 'affinity' | 'tolerations'>
  readonly slices: readonly Slice[]
  /** The requests of a leader that must go with the pods. Kueue holds it to the workers' node rules. */
  readonly leader?: Amounts | undefined
  /** Whether to count as if every job that Kueue has placed were preempted. */
  readonly isEmpty?: boolean | undefined
}

interface Need extends RoomColumns {
  readonly shortage: string
  readonly ofPod: number
  readonly ofLeader: number
}

/** In `besideLeader`, marks a domain that has no room for the leader. */
export const NO_LEADER = -1

/** How many pods of one kind each domain holds, in columns by domain. Only the domains that have changed are recounted. */
export class PodRoom {
  readonly tree: DomainTree
  /** The level of the outermost slices. Without slices, each pod is one, at the lowest level. */
  readonly sliceLevel: number
  /** The pods that fit in whole slices. */
  readonly usable: Float64Array
  /** The pods that fit if the outermost slices are ignored, by which ties are broken. */
  readonly pods: Float64Array
  /** Like `usable`, once the leader is in the domain too. */
  readonly besideLeader: Float64Array
  /** How many leaves hold no pod, by reason. */
  readonly obstacles = new Map<string, number>()
  readonly #obstacleByLeaf: (string | undefined)[]
  /** By level, the size of the slices that must lie within one of its domains, or 1. */
  readonly #sliceSizes: readonly number[]
  readonly #demand: Demand
  readonly #needs: readonly Need[]
  #revision = 0

  constructor(tree: DomainTree, demand: Demand) {
    const { requests, leader, slices, spec } = demand
    const size = tree.levels.reduce((sum, { length }) => sum + length, 0)
    this.tree = tree
    this.#sliceSizes = tree.labels.map((label) => slices.find(({ topology }) => topology === label)?.size ?? 1)
    this.sliceLevel = slices[0] ? tree.labels.indexOf(slices[0].topology) : tree.labels.length - 1
    this.usable = new Float64Array(size)
    this.pods = new Float64Array(size)
    this.besideLeader = new Float64Array(leader ? size : 0)
    this.#obstacleByLeaf = new Array(tree.leaves.length).fill(undefined)
    this.#demand = {
      ...demand,
      spec: { ...spec, tolerations: [...(spec.tolerations ?? []), ...tree.flavor.tolerations] },
    }
    // Extended resources come first, since a lack of them is the reason that says most.
    const resources = distinct([...(leader?.keys() ?? []), ...resourcesOf(requests)])
    this.#needs = resources
      .sort((a, b) => Number(b.includes('/')) - Number(a.includes('/')))
      .map((resource) => ({
        ...tree.roomOf(resource),
        shortage: `too little free ${resource}`,
        ofPod: amountIn(requests, resource),
        ofLeader: leader ? amountIn(leader, resource) : 0,
      }))
  }

  get hasLeader(): boolean {
    return this.#demand.leader !== undefined
  }

  catchUp(): void {
    const { leaves, changedAt, revision } = this.tree
    const seen = this.#revision
    if (seen === revision) return
    this.#revision = revision
    let changed: Domain[] = []
    for (let id = 0; id < changedAt.length; id++) if ((changedAt[id] ?? 0) > seen) changed.push(leaves[id] as Domain)
    for (const leaf of changed) this.#countLeaf(leaf)
    while (changed[0]?.parent) {
      changed = distinct(changed.map(({ parent }) => parent as Domain))
      for (const domain of changed) this.#addUp(domain)
    }
  }

  /** Why the pods may not use a leaf, whatever its room. Kueue applies a pod's node rules only where the leaves are hosts. */
  whyExcluded({ nodes }: Domain): string | undefined {
    if (!nodes.some(isSchedulable)) return 'cordoned or not Ready'
    if (!endsInHosts(this.tree.labels)) return undefined
    const { spec } = this.#demand
    const node = nodes[0] as Node
    const [taint] = repellingTaints(node.taints, spec.tolerations)
    if (taint) return `taint ${formatTaint(taint)}`
    return matchesNodeAffinity(spec, node) ? undefined : 'nodeSelector or affinity not met'
  }

  #countLeaf(leaf: Domain): void {
    const { id } = leaf
    let obstacle = this.whyExcluded(leaf)
    let pods = obstacle ? 0 : Number.POSITIVE_INFINITY
    let besideLeader = obstacle ? NO_LEADER : pods
    for (const { capacity, reserved, ofPod, ofLeader, shortage } of this.#needs) {
      const free = Math.max(0, (capacity[id] ?? 0) - (this.#demand.isEmpty ? 0 : (reserved[id] ?? 0)))
      if (free < ofLeader) besideLeader = NO_LEADER
      if (ofPod === 0) continue
      if (free < ofPod) obstacle ??= shortage
      pods = Math.min(pods, Math.floor(free / ofPod))
      besideLeader = Math.min(besideLeader, Math.floor(Math.max(0, free - ofLeader) / ofPod))
    }
    const before = this.#obstacleByLeaf[id]
    if (before) addTo(this.obstacles, before, -1)
    if (obstacle) addTo(this.obstacles, obstacle, 1)
    this.#obstacleByLeaf[id] = obstacle
    this.#store(leaf, pods, pods, besideLeader)
  }

  #addUp(domain: Domain): void {
    const ofChildren = domain.level >= this.sliceLevel ? this.usable : this.pods
    let [pods, usable, leastCost] = [0, 0, Number.POSITIVE_INFINITY]
    for (const child of domain.children) {
      pods += ofChildren[child.id] ?? 0
      usable += this.usable[child.id] ?? 0
      if (this.hasLeader) leastCost = Math.min(leastCost, this.costOfLeader(child))
    }
    this.#store(domain, pods, usable, Math.max(NO_LEADER, usable - leastCost))
  }

  #store({ id, level }: Domain, pods: number, usable: number, besideLeader: number): void {
    const size = this.#sliceSizes[level] ?? 1
    this.pods[id] = pods
    this.usable[id] = usable - (usable % size)
    if (this.hasLeader) this.besideLeader[id] = besideLeader < 0 ? NO_LEADER : besideLeader - (besideLeader % size)
  }

  /** How many pods the leader displaces in a domain. Infinite if it has no room there. */
  costOfLeader({ id }: Domain): number {
    const left = this.besideLeader[id] ?? NO_LEADER
    return left === NO_LEADER ? Number.POSITIVE_INFINITY : (this.usable[id] ?? 0) - left
  }
}
