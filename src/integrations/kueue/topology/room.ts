import type { Cluster } from '../../../cluster/cluster.js'
import { type Cache, getOrCreate, groupBy, type WeakCache } from '../../../kube/collections.js'
import { type Assignment, endsInHosts, type PlacedPodSet, type Placement } from './assignment.js'
import { chooseDomains } from './choose-domains.js'
import { type Domain, DomainTree, type Ledgers } from './domain-tree.js'
import { describeShortage, type Misfit } from './misfit.js'
import { type Demand, PodRoom } from './pod-room.js'
import { flavorMismatch, podSetGroupOf, requestOf, type TopologyFlavor, type TopologyPodSet } from './request.js'
import { amountIn, ReservedRoom, resourcesOf } from './reserved-room.js'
import { whyInvalid } from './validation.js'

/** A pod set with the flavor that quota has given it. */
export type FlavoredPodSet = TopologyPodSet & { readonly flavor: TopologyFlavor }

export type PlaceResult =
  | { readonly placement: Placement; readonly misfit?: undefined }
  | { readonly placement?: undefined; readonly misfit: Misfit }

interface PlaceOptions {
  /** Places as if every job that has reserved room were preempted. */
  readonly isEmpty?: boolean | undefined
}

/** How many kinds of pod keep their counts in one tree. A trace can have a new kind in every row. */
const MOST_POD_ROOMS = 512

export function assignmentOf({ labels }: DomainTree, shares: readonly { domain: Domain; count: number }[]): Assignment {
  const from = endsInHosts(labels) ? -1 : 0
  const domains = shares.map(({ domain, count }) => ({ values: domain.values.slice(from), count }))
  return { levels: labels.slice(from), domains: domains.filter(({ count }) => count > 0) }
}

/** The room in each flavor's domains as Kueue counts it: the nodes', less other pods' and what admitted jobs reserve. */
export class TopologyRoom {
  readonly #cluster: Cluster
  readonly #ledgers: Ledgers
  readonly #trees: Cache<string, DomainTree> = new Map()
  readonly #podRooms: WeakCache<DomainTree, Map<string, PodRoom>> = new WeakMap()

  constructor(cluster: Cluster) {
    const changed = (key: string) => {
      for (const tree of this.#trees.values()) tree.reservationChanged(key)
    }
    this.#cluster = cluster
    this.#ledgers = {
      reserved: new ReservedRoom(cluster.journal, changed),
      assumed: new ReservedRoom(cluster.journal, changed),
    }
  }

  reserve(placement: Placement): void {
    this.#ledgers.reserved.count(placement, 1)
  }

  release(placement: Placement): void {
    this.#ledgers.reserved.count(placement, -1)
  }

  /** Moves the reservation of one pod set to other domains. */
  reassign(placed: PlacedPodSet, assignment: Assignment): void {
    this.release([placed])
    this.#cluster.journal.set(placed, 'assignment', assignment)
    this.reserve([placed])
  }

  /** The flavor's domains as they are now. */
  treeOf(flavor: TopologyFlavor): DomainTree {
    let tree = this.#trees.get(flavor.name)
    const isOfFlavor =
      tree?.flavor === flavor || JSON.stringify(essenceOf(flavor)) === JSON.stringify(tree && essenceOf(tree.flavor))
    if (!tree || !isOfFlavor || tree.nodeSet !== this.#cluster.index.nodeSet) {
      tree = new DomainTree(this.#cluster, flavor, this.#ledgers)
      this.#trees.set(flavor.name, tree)
    }
    tree.catchUp()
    return tree
  }

  /** How many such pods each of the flavor's domains holds now. */
  roomFor(flavor: TopologyFlavor, demand: Demand): PodRoom {
    const { requests, spec, slices, leader = [], isEmpty = false } = demand
    const tree = this.treeOf(flavor)
    const rooms = getOrCreate(this.#podRooms, tree, () => new Map<string, PodRoom>())
    if (rooms.size > MOST_POD_ROOMS) rooms.clear()
    const rules = [spec.nodeSelector, spec.affinity?.nodeAffinity, spec.tolerations]
    const key = JSON.stringify([[...requests], rules, slices, demand.leader && [...leader], isEmpty])
    const room = getOrCreate(rooms, key, () => new PodRoom(tree, demand))
    room.catchUp()
    return room
  }

  /** Finds domains for those pod sets of one job whose flavor has a topology, in order. It reserves nothing. */
  place(podSets: readonly FlavoredPodSet[], { isEmpty = false }: PlaceOptions = {}): PlaceResult {
    const toPlace = podSets.filter(({ flavor, count }) => flavor.topology && count > 0)
    const groups = [...groupBy(toPlace, (podSet) => podSetGroupOf(podSet) ?? podSet).values()]
    return this.#cluster.journal.trial(() => {
      const placement: PlacedPodSet[] = []
      for (const group of groups) {
        const result = this.#placeGroup(group, isEmpty)
        if (result.misfit) return result
        placement.push(...result.placement)
        if (group !== groups.at(-1)) this.#ledgers.assumed.count(result.placement, 1)
      }
      return { placement }
    })
  }

  #placeGroup(group: readonly FlavoredPodSet[], isEmpty: boolean): PlaceResult {
    const [workers, leader] = [...group].sort((a, b) => b.count - a.count) as [FlavoredPodSet, FlavoredPodSet?]
    const { flavor, requests, spec } = workers
    const failure = (message: string) => ({ misfit: { podSet: workers, flavor, message } })
    const request = requestOf(workers.annotations)
    const flaw = flavorMismatch(workers, flavor, true) ?? whyInvalid(group, flavor.topology?.levels ?? [])
    if (flaw) return failure(flaw)
    const room = this.roomFor(flavor, { requests, spec, slices: request.slices, leader: leader?.requests, isEmpty })
    // Pods beyond the last whole slice get no domain, and stay behind their gate.
    const count = workers.count - (workers.count % (request.slices[0]?.size ?? 1))
    const shares = chooseDomains(room, request, count)
    if (!shares)
      return failure(`${isEmpty ? 'even with no other job admitted, ' : ''}${describeShortage(room, request, count)}`)
    const ofLeader = shares.map(({ domain, hasLeader }) => ({ domain, count: Number(hasLeader) }))
    const assignmentFor = (podSet: FlavoredPodSet) => assignmentOf(room.tree, podSet === leader ? ofLeader : shares)
    return { placement: group.map((podSet) => ({ podSet, flavor, assignment: assignmentFor(podSet) })) }
  }

  /** Whether a placement that was found earlier, and is not reserved, still has its room. */
  fits(placement: Placement): boolean {
    return this.#cluster.journal.trial(() =>
      placement.every((placed) => {
        const { podSet, flavor, assignment } = placed
        this.#ledgers.assumed.count([placed], 1)
        const tree = this.treeOf(flavor)
        const isWithinRoom = (leaf: Domain | undefined) =>
          leaf &&
          resourcesOf(podSet.requests).every((name) => !amountIn(podSet.requests, name) || tree.freeIn(leaf, name) >= 0)
        return assignment.domains.every(({ values }) => isWithinRoom(tree.leafAt(values)))
      }),
    )
  }
}

function essenceOf({ nodeLabels, tolerations, topology }: TopologyFlavor): unknown {
  return [nodeLabels, tolerations, topology?.levels]
}
