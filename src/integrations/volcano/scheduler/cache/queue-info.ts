import type { Cluster } from '../../../../cluster/cluster.js'
import { compareText, getOrCreate } from '../../../../kube/collections.js'
import { epochSeconds } from '../../../../kube/time.js'
import { amountsIn, ResourceSum } from '../amounts.js'
import { findQueue, type QueueObject, ROOT_QUEUE, stateOf } from '../queues.js'

/** A Queue, with the sums of the jobs in it and in the queues below it. */
export class QueueInfo {
  readonly object: QueueObject
  readonly name: string
  readonly weight: number
  readonly priority: number
  readonly createdAt: number
  readonly isOpen: boolean
  readonly guarantee: ResourceSum
  readonly capability: ResourceSum
  /** Set only if queues are nested. */
  readonly parent: QueueInfo | undefined
  readonly children: QueueInfo[] = []
  /** The queue and its ancestors, up to the root. */
  readonly path: readonly QueueInfo[]

  /** The requests of placed and pipelined pods. */
  readonly held = new ResourceSum()
  /** The requests of placed and Pending pods. */
  readonly demand = new ResourceSum()
  /** The part of `held` that lies within the jobs' `minResources`. Only that counts against a job that wants in. */
  readonly essential = new ResourceSum()
  /** What admitted jobs have yet to take of their `minResources`. */
  readonly claimed = new ResourceSum()
  jobCount = 0

  constructor(object: QueueObject, parent: QueueInfo | undefined) {
    const { metadata, spec } = object
    this.object = object
    this.name = metadata.name
    this.weight = spec?.weight || 1
    this.priority = spec?.priority ?? 0
    this.createdAt = epochSeconds(metadata.creationTimestamp) ?? 0
    this.isOpen = stateOf(object) === 'Open'
    this.guarantee = amountsIn(spec?.guarantee?.resource)
    this.capability = amountsIn(spec?.capability)
    // A capability of 0 means no limit for CPU and memory, but not for other resources such as GPUs.
    for (const resource of ['cpu', 'memory']) if (this.capability.of(resource) === 0) this.capability.delete(resource)
    this.parent = parent
    this.path = [this, ...(parent?.path ?? [])]
    parent?.children.push(this)
  }

  get isReclaimable(): boolean {
    return this.object.spec?.reclaimable !== false
  }
}

/** A cluster's queues: side by side, or nested under the root. */
export class QueueTree {
  readonly isNested: boolean
  /** The sum of all queues' guarantees. */
  readonly guaranteed = new ResourceSum()
  /** Each comes after its parent. */
  readonly all: QueueInfo[] = []
  /** What is wrong with the parent of each queue that cannot be reached from the root. */
  readonly faults: string[] = []
  readonly #cluster: Cluster
  readonly #byName = new Map<string, QueueInfo | undefined>()

  constructor(cluster: Cluster, isNested: boolean) {
    this.#cluster = cluster
    this.isNested = isNested
    for (const name of cluster.objects
      .list('Queue')
      .map(({ metadata }) => metadata.name)
      .sort(compareText))
      this.find(name)
  }

  /** `below` has the queues that led here as their ancestor. */
  find(name: string, below: readonly string[] = []): QueueInfo | undefined {
    return getOrCreate(this.#byName, name, () => {
      const object = findQueue(this.#cluster, name)
      if (!object) return undefined
      const queue = new QueueInfo(object, this.#parentOf(object, [...below, name]))
      this.all.push(queue)
      this.guaranteed.add(queue.guarantee)
      return queue
    })
  }

  #parentOf({ metadata, spec }: QueueObject, below: readonly string[]): QueueInfo | undefined {
    if (!this.isNested || metadata.name === ROOT_QUEUE) return undefined
    const name = spec?.parent || ROOT_QUEUE
    const isCircle = below.includes(name)
    const parent = isCircle ? undefined : this.find(name, below)
    if (isCircle) this.faults.push(`queue ${metadata.name} is its own ancestor`)
    else if (!parent) this.faults.push(`the parent ${name} of queue ${metadata.name} does not exist`)
    return parent
  }
}
