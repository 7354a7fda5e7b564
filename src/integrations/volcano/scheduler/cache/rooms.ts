import { type NodeChange, nodesChangedBetween } from '../../../../cluster/history.js'
import { byName, type Node } from '../../../../cluster/node.js'
import type { ResourceColumns } from '../../../../cluster/node-resources.js'
import type { NodeSet } from '../../../../cluster/node-set.js'
import type { PodShape } from '../../../../cluster/pod-shape.js'
import { type PreparedPlugins, passesAll } from '../../../../scheduler/prepared-plugins.js'
import type { Scheduler } from '../../../../scheduler/scheduler.js'
import { Gangs } from '../../../../simulation/gangs/gangs.js'
import { askedFor, type ResourceSum } from '../amounts.js'
import type { Evictable } from './evictable.js'
import type { PodsNeeded } from './lines.js'
import { NodeUsage } from './node-usage.js'

/** More rooms than this are all dropped, since most of them are for jobs that have gone. */
const MOST_ROOMS = 4096

/**
 * An upper bound on how many pods of one shape the nodes can take, once terminating pods and suspects have gone. It
 * leaves out the rules about other pods. Between two questions, only the nodes that changed are looked at again.
 */
export class Room {
  total = 0
  /** The nodes that have both room and suspects. */
  readonly withSuspects = new Set<Node>()
  readonly #counts = new Map<Node, number>()
  readonly #plugins: PreparedPlugins
  readonly #usage: NodeUsage
  readonly #evictable: Evictable | undefined
  readonly #requests: readonly (ResourceColumns & { resource: string; amount: number })[]
  readonly #nodeSet: NodeSet
  readonly #gangs: Gangs
  #lastChange: NodeChange
  /** Plugins go stale only with a change that gives the gangs a new version. */
  #version: object

  constructor(plugins: PreparedPlugins, evictable: Evictable | undefined) {
    const { cluster, index, shape } = plugins
    this.#plugins = plugins
    this.#usage = cluster.part(NodeUsage)
    this.#evictable = evictable
    this.#requests = askedFor(shape.demands.requests).map(([resource, amount]) => ({
      resource,
      amount,
      ...index.resources.of(resource),
    }))
    this.#nodeSet = index.nodeSet
    this.#gangs = cluster.part(Gangs)
    this.#lastChange = cluster.lastChange
    this.#version = this.#gangs.version.value
    for (const node of plugins.candidates) this.#update(node)
  }

  get nodes(): Node[] {
    return [...this.#counts.keys()].sort(byName)
  }

  #countOn(node: Node, suspects: ResourceSum | undefined): number {
    const releasing = this.#usage.releasingOn(node)
    let count = Number.MAX_SAFE_INTEGER / 2 ** 20
    for (const { resource, amount, allocatable, requested } of this.#requests) {
      // A resource that the node does not list may come from a device driver. The filters know.
      const capacity = allocatable[node.index] ?? 0
      if (capacity === 0) continue
      const evictable = suspects?.of(resource) ?? 0
      const free = capacity - (requested[node.index] ?? 0) + (releasing?.of(resource) ?? 0) + evictable
      if (free < amount) return 0
      count = Math.min(count, free / amount)
    }
    const plugins = this.#plugins
    if (!plugins.isCandidate(node) || !passesAll(plugins.groupFilters, node)) return 0
    return releasing || suspects || passesAll(plugins.nodeFilters, node) ? Math.floor(count) : 0
  }

  #update(node: Node): void {
    const suspects = this.#evictable?.byNode.get(node)
    const count = this.#countOn(node, suspects)
    this.total += count - (this.#counts.get(node) ?? 0)
    if (count > 0) this.#counts.set(node, count)
    else this.#counts.delete(node)
    if (count > 0 && suspects) this.withSuspects.add(node)
    else if (this.#evictable) this.withSuspects.delete(node)
  }

  /** Follows the cluster's changes. Returns false if there are too many, or it cannot follow them. */
  catchUp(): boolean {
    const plugins = this.#plugins
    const { lastChange } = plugins.cluster
    const version = this.#gangs.version.value
    if (lastChange === this.#lastChange && version === this.#version) return true
    if (plugins.isStale || plugins.index.nodeSet !== this.#nodeSet) return false
    const changed = nodesChangedBetween(this.#lastChange, lastChange, this.#nodeSet.nodes.length)
    if (!changed) return false
    for (const node of changed) this.#update(node)
    this.#lastChange = lastChange
    this.#version = version
    return true
  }
}

/** The room for each shape that has been asked about, with the same suspects. */
export class Rooms {
  readonly #byShape = new Map<PodShape, Room>()
  readonly #scheduler: Scheduler
  readonly #evictable: Evictable | undefined

  constructor(scheduler: Scheduler, evictable?: Evictable) {
    this.#scheduler = scheduler
    this.#evictable = evictable
  }

  get hasSuspects(): boolean {
    return Boolean(this.#evictable?.byNode.size)
  }

  for(shape: PodShape): Room {
    const known = this.#byShape.get(shape)
    if (known?.catchUp()) return known
    if (this.#byShape.size >= MOST_ROOMS) this.#byShape.clear()
    const room = new Room(this.#scheduler.pluginsFor(shape), this.#evictable)
    this.#byShape.set(shape, room)
    return room
  }

  /** False if there is surely too little room. A shape that has not been asked about is taken to fit. */
  mayHold({ least, shapes }: PodsNeeded): boolean {
    let most = 0
    for (const { shape, count } of shapes) {
      const known = this.#byShape.get(shape)
      most += known ? Math.min(count, (known.catchUp() ? known : this.for(shape)).total) : count
    }
    return most >= least
  }
}
