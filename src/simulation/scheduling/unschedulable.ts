import type { Cluster } from '../../cluster/cluster.js'
import { type NodeChange, nodesChangedBetween } from '../../cluster/history.js'
import { Cell, JournalledMap } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { distinct, groupBy } from '../../kube/collections.js'
import { AnonymousShapes } from '../../scheduler/anonymous-shapes.js'
import type { PreparedPlugins } from '../../scheduler/prepared-plugins.js'
import type { Scheduler } from '../../scheduler/scheduler.js'
import { SharedShapes } from '../../scheduler/shared-shapes.js'
import type { DisruptionsAllowed } from '../../scheduler/victims.js'
import type { Profiles } from './profiles.js'

export function inQueueOrder(a: Pod, b: Pod): number {
  return b.shape.priority - a.shape.priority || a.createdAt - b.createdAt || a.id - b.id
}

/** Pending pods of one shape, or of equal Jobs, that fit no node. One failed attempt stands for all of them. */
export interface Failure {
  /** In the order of the queue. */
  readonly pods: readonly Pod[]
  readonly scheduler: Scheduler
  readonly plugins: PreparedPlugins
  readonly message: string | undefined
  /** A node that had room, so that only a `pods` filter kept the pods off it. `null` if none had; absent if not known. */
  readonly nodeWithRoom?: Node | null | undefined
}

/** The pods that kube-scheduler has found no node for. It gives them back once a change has made a place for them. */
export class UnschedulablePods {
  readonly #byShape: JournalledMap<PodShape, Failure>
  readonly #cluster: Cluster
  readonly #profiles: Profiles
  readonly #disruptionsAllowed: DisruptionsAllowed
  /** The point in the cluster's history at which every `nodeWithRoom` was last brought up to date. */
  readonly #checkedAt: Cell<NodeChange>

  constructor(cluster: Cluster, profiles: Profiles, disruptionsAllowed: DisruptionsAllowed) {
    this.#byShape = new JournalledMap(cluster.journal)
    this.#cluster = cluster
    this.#profiles = profiles
    this.#disruptionsAllowed = disruptionsAllowed
    this.#checkedAt = new Cell(cluster.journal, cluster.lastChange)
  }

  get isEmpty(): boolean {
    return this.#byShape.size === 0
  }

  #keyOf(shape: PodShape): PodShape {
    return this.#cluster.part(SharedShapes).acrossJobs(shape)
  }

  /** The failure that stands for a pod of this shape. */
  failureOf(shape: PodShape): Failure | undefined {
    return this.isEmpty ? undefined : this.#byShape.get(this.#keyOf(shape))
  }

  /** Records that a pod of this shape fits no node. `describe` gives the message. */
  fail(shape: PodShape, scheduler: Scheduler, describe: (plugins: PreparedPlugins) => string | undefined): Failure {
    if (this.isEmpty) this.#checkedAt.set(this.#cluster.lastChange)
    const plugins = scheduler.pluginsFor(this.#keyOf(shape))
    const failure = { pods: [], scheduler, plugins, message: describe(plugins) }
    this.#byShape.set(plugins.shape, failure)
    return failure
  }

  add(pod: Pod, { pods }: Failure): void {
    const position = pods.findLastIndex((other) => inQueueOrder(other, pod) < 0) + 1
    if (position === pods.length) this.#cluster.journal.push(pods, pod)
    else this.#cluster.journal.insert(pods, position, pod)
  }

  /** Takes back pods that were woken with this failure's shape, and come after all that it has. */
  putBack(pods: readonly Pod[], failure: Failure): void {
    this.#cluster.journal.set(failure, 'pods', failure.pods.concat(pods))
  }

  /** Takes out a pod that had this shape. Returns whether it was there. */
  remove(pod: Pod, shape: PodShape): boolean {
    const keys = [shape, this.#cluster.part(AnonymousShapes).of(shape) ?? shape]
    const pods = keys.map((key) => this.#byShape.get(key)?.pods).find((each) => each?.includes(pod))
    if (pods) this.#cluster.journal.remove(pods, pod)
    return pods !== undefined
  }

  /** Takes out the pods that these others have helped by being bound, or by beginning to terminate. */
  takeAfterMoves(moved: Iterable<Pod>): Failure[] {
    const oneOfEachShape = [...groupBy(moved, ({ shape }) => shape).values()].map(([pod]) => pod as Pod)
    return this.#take((failure) => {
      const { plugins } = failure
      const isAffected = plugins.podFilters.length > 0 && (plugins.isStale || plugins.countsAnyOf(oneOfEachShape))
      return isAffected && this.#retry(failure)
    })
  }

  /** Takes out the pods that any change has helped. Most need a look only at the nodes that have changed. */
  takeAfterAnyChange(): Failure[] {
    if (this.isEmpty) return []
    const { lastChange, nodesByName } = this.#cluster
    const changed = nodesChangedBetween(this.#checkedAt.value, lastChange, nodesByName.size)
    const nodes = changed && distinct(changed)
    this.#checkedAt.set(lastChange)
    return this.#take((failure) => this.#isHelpedBy(nodes, failure))
  }

  /** `changed` is `undefined` if any node may have changed. */
  #isHelpedBy(changed: readonly Node[] | undefined, failure: Failure): boolean {
    const { pods, scheduler, plugins, nodeWithRoom: known } = failure
    if (pods.every((pod) => pod.gone)) return true
    if (plugins.isStale || scheduler !== this.#profiles.schedulerFor(plugins.shape)) return this.#retry(failure)
    const hasRoom = (node: Node) => scheduler.hasRoomOn(node, plugins)
    if (plugins.podFilters.length === 0) return changed ? changed.some(hasRoom) : this.#retry(failure)
    const found = known && hasRoom(known) ? known : ((known === null && changed) || plugins.candidates).find(hasRoom)
    if ((found ?? null) !== known) this.#cluster.journal.set(failure, 'nodeWithRoom', found ?? null)
    return found !== undefined && this.#retry(failure)
  }

  /** Tries all nodes. Returns whether the pods should leave the list. */
  #retry(failure: Failure): boolean {
    const { shape } = failure.plugins
    // A new rule may tell the pods of equal Jobs apart.
    if (failure.plugins.isStale && failure.pods.some((pod) => this.#keyOf(pod.shape) !== shape)) return true
    const scheduler = this.#profiles.schedulerFor(shape)
    if (!scheduler || scheduler.bestNode(shape) || scheduler.preemptionFor(shape, this.#disruptionsAllowed)) return true
    if (scheduler !== failure.scheduler || failure.plugins.isStale)
      this.#byShape.set(shape, { ...failure, scheduler, plugins: scheduler.pluginsFor(shape), nodeWithRoom: undefined })
    return failure.pods.every((pod) => pod.gone)
  }

  #take(isHelped: (failure: Failure) => boolean): Failure[] {
    const helped = [...this.#byShape.values()].filter(isHelped)
    for (const { plugins } of helped) this.#byShape.delete(plugins.shape)
    return helped
  }
}
