import type { Cluster } from '../../cluster/cluster.js'
import { Devices } from '../../cluster/devices/devices.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { getOrCreate } from '../../kube/collections.js'
import { type Entry, objectKeyOf } from '../../kube/kinds.js'
import type { NodeObject } from '../../kube/objects/node.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { OwnerHistory } from './history.js'
import type { Reading } from './reading.js'

/** A shape belongs to one cluster, so the later one gets a copy. One serves all trials, since no undo unregisters it. */
const copies = new WeakMap<PodShape, PodShape>()

/** The writes with which one trial takes the later cluster back towards the earlier. No controller runs. */
export class Undoing {
  readonly before: Reading
  readonly sim: Simulation
  readonly cluster: Cluster
  /** For each owner, the earlier pods whose places no pod has gone back to in this trial. */
  readonly #vacancies = new Map<OwnerHistory, Set<Pod>>()

  constructor(before: Reading, after: Reading) {
    this.before = before
    this.sim = after.sim
    this.cluster = after.cluster
  }

  /** Deletes the `later` objects, and stores the `earlier` ones. */
  swapObjects(earlier: readonly Entry[], later: readonly Entry[]): void {
    for (const entry of later) this.cluster.delete(objectKeyOf(entry))
    for (const entry of earlier) this.cluster.put(entry)
    // Admission and the gangs keep state of their own about objects.
    for (const entry of [...later, ...earlier]) {
      const key = objectKeyOf(entry)
      const change = { key, before: entry, after: this.cluster.objects.find(key), isApplied: false }
      for (const controller of this.sim.loop.listeningTo('objectChanged')) controller.objectChanged?.(change)
    }
  }

  putNode(object: NodeObject): void {
    this.cluster.put(this.cluster.registry.entryOf(object))
  }

  editNode(name: string, edit: (object: NodeObject) => NodeObject): void {
    const node = this.cluster.nodesByName.get(name)
    if (node) this.putNode(edit(node.object))
  }

  removePods(pods: Iterable<Pod>): void {
    for (const pod of [...pods]) this.sim.pods.remove(pod)
  }

  /** Readiness matters only for the pods behind a webhook. */
  setReady(pod: Pod, isReady: boolean): void {
    this.cluster.journal.set(pod, 'ready', isReady)
  }

  /** Puts an earlier pod back on its node, with its devices. */
  restorePod(earlier: Pod): void {
    const { cluster } = this
    const node = cluster.nodesByName.get(earlier.node?.name ?? '')
    if (!node || cluster.podsByKey.has(earlier.key)) return
    const shape = getOrCreate(copies, earlier.shape, () => earlier.shape.with({}))
    const pod = cluster.addPod(earlier.name, shape, earlier.createdAt, earlier.stored)
    cluster.bind(pod, node)
    this.setReady(pod, earlier.ready)
    const devices = cluster.part(Devices)
    for (const allocation of this.before.cluster.part(Devices).allocationsOf(earlier))
      if (!devices.allocationOf(allocation.claimKey)) devices.allocate({ ...allocation, consumers: [earlier.key] })
  }

  /** Takes up the first place that the owner has left, of those on a node that exists and that `suits`. */
  takeVacancy(history: OwnerHistory, suits = (_: Node) => true): { earlier: Pod; node: Node } | undefined {
    const vacancies = getOrCreate(this.#vacancies, history, () => new Set(history.left))
    for (const earlier of vacancies) {
      const node = this.cluster.nodesByName.get(earlier.node?.name ?? '')
      if (!node || !suits(node)) continue
      vacancies.delete(earlier)
      return { earlier, node }
    }
    return undefined
  }

  /** Moves a running pod without asking a scheduler, unless it needs other devices there. With no node, it goes. */
  movePod(pod: Pod, node: Node | undefined): void {
    if (pod.gone) return
    if (!node) {
      this.sim.pods.remove(pod)
      return
    }
    const devices = this.cluster.part(Devices)
    const held = devices.allocationsOf(pod).filter(({ consumers }) => consumers.length === 1)
    for (const allocation of held) devices.free(allocation)
    this.cluster.unbind(pod)
    const scheduler = held.length > 0 ? this.sim.schedulers.schedulerFor(pod.shape) : undefined
    if (scheduler?.pluginsFor(pod.shape).fitsOn(node)) scheduler.place(pod, node)
    else this.cluster.bind(pod, node)
  }
}
