import { getOrCreate } from '../kube/collections.js'
import { ASSUMED_FEATURES, type Features } from '../kube/features.js'
import { type Entry, identityOf, type Kind, type ObjectKey } from '../kube/kinds.js'
import { Notes } from '../kube/notes.js'
import type { NodeObject } from '../kube/objects/node.js'
import type { PodObject } from '../kube/objects/pod.js'
import { WRITTEN_BY_HAND } from '../kube/provenance.js'
import type { Registry } from '../kube/registry.js'
import { Chance } from './chance.js'
import { ClusterIndex } from './cluster-index.js'
import { Coverage } from './coverage.js'
import { appendChange, NO_CHANGE, type NodeChange, withoutPast } from './history.js'
import { Journal } from './journal.js'
import { JournalledMap } from './journalled.js'
import { ABSENT, Node, pressuresOf } from './node.js'
import { Pod } from './pod.js'
import { ShapeIndex } from './pod-query.js'
import type { PodShape } from './pod-shape.js'
import { ObjectStore } from './store.js'

/** The nodes, pods and objects of a cluster. Every change can be undone through `journal`. */
export class Cluster {
  readonly journal = new Journal()
  readonly registry: Registry
  readonly features: Features
  readonly objects: ObjectStore
  readonly shapes = new ShapeIndex()
  readonly nodesByName: ReadonlyMap<string, Node> = new Map()
  readonly podsByKey: ReadonlyMap<string, Pod> = new Map()
  /** The nodes that a Pending pod is nominated to. */
  readonly nominatedNodes: ReadonlySet<Node> = new Set()
  readonly notes = new Notes(new JournalledMap(this.journal))
  readonly coverage: Coverage
  /** By `identityOf`, the kind of each object that has been deleted, whether or not the input had it. */
  readonly deleted = new JournalledMap<string, Kind>(this.journal)
  readonly chance = new Chance()
  /**
   * Callbacks for indexes, which do not use the journal. They are called whenever a pod starts or stops taking room on
   * a node, also in undos and in direct calls of `occupy`.
   */
  readonly occupancyWatchers: ((pod: Pod, node: Node, change: 1 | -1) => void)[] = []
  /** Callbacks that free what a pod held, once it has been removed. They record their own changes in the journal. */
  readonly releasers: ((pod: Pod) => void)[] = []
  /** The simulated time, in seconds since 1970. */
  readonly now: number = 0
  /** The newest entry in the history of changes to nodes. */
  lastChange: NodeChange = NO_CHANGE
  readonly nextPodId: number = 0
  #index: ClusterIndex | undefined
  readonly #placedByPriority = new Map<number, number>()
  readonly #parts = new Map<unknown, unknown>()

  constructor(registry: Registry, provenance = WRITTEN_BY_HAND, features = ASSUMED_FEATURES) {
    this.registry = registry
    this.features = features
    this.objects = new ObjectStore(this.journal, registry)
    this.coverage = new Coverage(registry, provenance)
    this.objects.watch('Namespace', () => {
      this.#index = undefined
    })
  }

  get index(): ClusterIndex {
    this.#index ??= new ClusterIndex(this.nodesByName.values(), this)
    return this.#index
  }

  /** The nodes, sorted by name. */
  get nodes(): readonly Node[] {
    return this.index.nodes
  }

  /** This cluster's one instance of a part such as its volumes or devices, made on first use. */
  part<T>(Part: new (cluster: Cluster) => T): T {
    return getOrCreate(this.#parts, Part, () => new Part(this)) as T
  }

  /** Tells the caches that what a pod would find on this node has changed. */
  touch(node: Node): void {
    this.journal.set<Cluster, 'lastChange'>(this, 'lastChange', appendChange(this.lastChange, node))
  }

  /** Stores an entry. For a Node, that also adds or changes the node. */
  put(entry: Entry): void {
    if (entry.kind === 'CSINode') this.#changeDrivers(entry.object.metadata.name, () => this.objects.put(entry))
    else this.objects.put(entry)
    if (entry.kind === 'Node') this.#putNode(entry.object)
  }

  delete(key: ObjectKey): void {
    if (key.kind === 'CSINode') this.#changeDrivers(key.name, () => this.objects.delete(key))
    else this.objects.delete(key)
    this.deleted.set(identityOf(key), key.kind)
    const node = key.kind === 'Node' ? this.nodesByName.get(key.name) : undefined
    if (node) this.#reindex(node, () => this.journal.put(this.nodesByName, node.name, undefined))
  }

  /** The index takes a node's CSINode for a part of the node. */
  #changeDrivers(name: string, change: () => void): void {
    const node = this.nodesByName.get(name)
    if (node) this.#reindex(node, change)
    else change()
  }

  #putNode(object: NodeObject): void {
    const node = this.nodesByName.get(object.metadata.name)
    if (!node) {
      const added = new Node(object)
      this.#reindex(added, () => this.journal.put(this.nodesByName, added.name, added))
    } else if (node.object.metadata === object.metadata && node.object.status === object.status) {
      this.#setSpec(node, object)
      this.touch(node)
    } else {
      if (node.object.status !== object.status) this.journal.set(node, 'pressures', pressuresOf(object))
      this.#reindex(node, () => this.journal.set(node, 'object', object))
    }
  }

  /** Gives a node an object that differs only in its taints or its cordon. */
  readonly #setSpec = (node: Node, object: NodeObject): void => {
    this.journal.onUndo(this.#setSpec, node, node.object, undefined)
    const change = () => void Object.assign(node, { object })
    if (this.#index) this.#index.retaint(node, change)
    else change()
  }

  /** Takes a node out of the index, makes a journalled change, and puts the node in if the cluster then has it. */
  #reindex(node: Node, change: () => void): void {
    const leave = () => {
      if (this.#index?.has(node)) this.#index.remove(node)
      node.index = ABSENT
    }
    const enter = () => {
      if (this.nodesByName.get(node.name) === node && !this.#index?.add(node)) this.#index = undefined
    }
    this.#index?.keepNodeSetForUndo()
    this.journal.onUndo(enter)
    leave()
    change()
    enter()
    this.journal.onUndo(leave)
    this.touch(node)
  }

  /** Adds a shape to the indexes. An undo does not remove it, since a shape without pods affects nothing. */
  register(shape: PodShape): void {
    if (this.shapes.all.has(shape)) return
    this.shapes.add(shape)
    this.#index?.podCounts.countersOf(shape)
  }

  /**
   * Frees the shapes that have no pods, the names of deleted workloads, and the history. The index is built again, and so loses the counters and columns
   * that only those shapes asked for. It cannot be undone.
   */
  forgetGone(): void {
    this.shapes.retain(({ pods }) => pods.size > 0)
    for (const [identity, kind] of this.deleted) if (this.registry.get(kind).podSets) this.deleted.delete(identity)
    this.#index = undefined
    this.lastChange = withoutPast(this.lastChange)
  }

  /** Adds a Pending pod. */
  addPod(name: string, shape: PodShape, createdAt = this.now, stored?: PodObject): Pod {
    if (shape.pods.size === 0) this.register(shape)
    const pod = new Pod(this.nextPodId, name, shape, createdAt, stored)
    this.journal.set<Cluster, 'nextPodId'>(this, 'nextPodId', pod.id + 1)
    this.journal.put(this.podsByKey, pod.key, pod)
    this.journal.include(shape.pods, pod, true)
    return pod
  }

  removePod(pod: Pod): void {
    this.unbind(pod)
    this.nominate(pod, undefined)
    this.journal.set(pod, 'gone', true)
    this.journal.put(this.podsByKey, pod.key, undefined)
    this.journal.include(pod.shape.pods, pod, false)
    for (const release of this.releasers) release(pod)
  }

  bind(pod: Pod, node: Node): void {
    this.nominate(pod, undefined)
    this.#move(pod, node)
    this.touch(node)
  }

  unbind(pod: Pod): void {
    if (!pod.node) return
    this.touch(pod.node)
    this.#move(pod, undefined)
  }

  readonly #move = (pod: Pod, to: Node | undefined): void => {
    const from = pod.node
    this.journal.onUndo(this.#move, pod, from, undefined)
    if (from) this.occupy(from, pod, -1)
    if (to) this.occupy(to, pod, 1)
    pod.node = to
    const { priority } = pod.shape
    this.#placedByPriority.set(priority, (this.#placedByPriority.get(priority) ?? 0) + (to ? 1 : 0) - (from ? 1 : 0))
  }

  /** Gives a pod other labels or rules. The pod keeps its node or its nominated node. */
  reshape(pod: Pod, shape: PodShape): void {
    const { node, nominatedNode } = pod
    this.register(shape)
    this.unbind(pod)
    this.journal.include(pod.shape.pods, pod, false)
    this.journal.set(pod, 'shape', shape)
    this.journal.include(shape.pods, pod, true)
    if (node) this.#move(pod, node)
    if (nominatedNode) this.touch(nominatedNode)
  }

  /** A terminating pod keeps its room, but no longer counts for topology spread. */
  markTerminating(pod: Pod): void {
    const { node } = pod
    this.unbind(pod)
    this.journal.set(pod, 'terminating', true)
    if (node) this.#move(pod, node)
  }

  nominate(pod: Pod, node: Node | undefined): void {
    if (pod.nominatedNode === node) return
    if (pod.nominatedNode) {
      this.journal.remove(pod.nominatedNode.nominees, pod)
      this.journal.include(this.nominatedNodes, pod.nominatedNode, pod.nominatedNode.nominees.length > 0)
      this.touch(pod.nominatedNode)
    }
    if (node) {
      this.journal.push(node.nominees, pod)
      this.journal.include(this.nominatedNodes, node, true)
      this.touch(node)
    }
    this.journal.set(pod, 'nominatedNode', node)
  }

  /**
   * Adds a pod to a node or takes it off, without a record in the journal, so a direct caller must reverse it. A caller
   * that reads no pod counter meanwhile can skip most of the cost with `updatesCounters` false.
   */
  occupy(node: Node, pod: Pod, change: 1 | -1, updatesCounters = true): void {
    const { pods } = node
    let position = pods.length
    while (position > 0 && (pods[position - 1]?.id ?? 0) >= pod.id) position--
    // By hand, since `splice` makes an array each time.
    if (change < 0) {
      for (; position < pods.length - 1; position++) pods[position] = pods[position + 1] as Pod
      pods.pop()
    } else {
      for (let hole = pods.length; hole > position; hole--) pods[hole] = pods[hole - 1] as Pod
      pods[position] = pod
    }

    if (this.#index && node.index !== ABSENT) {
      this.#index.resources.count(pod.shape, node.index, change)
      if (updatesCounters) this.#index.podCounts.count(pod, node.index, change)
    }
    for (const watcher of this.occupancyWatchers) watcher(pod, node, change)
  }

  hasPlacedPodBelow(priority: number): boolean {
    for (const [level, count] of this.#placedByPriority) if (level < priority && count > 0) return true
    return false
  }
}
