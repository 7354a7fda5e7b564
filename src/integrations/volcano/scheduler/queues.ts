import type { Cluster } from '../../../cluster/cluster.js'
import { compareText, sumOf } from '../../../kube/collections.js'
import type { ObjectOf } from '../../../kube/kinds.js'
import type { Amounts } from '../../../kube/requests.js'
import { dominantShare } from '../../../kube/requests.js'
import { epochSeconds } from '../../../kube/time.js'
import { amountsIn, askedFor, exceeds, ResourceSum } from './amounts.js'

// Volcano's queues, and how its proportion plugin divides the cluster among them.

type QueueObject = ObjectOf<'Queue'>

export const DEFAULT_QUEUE = 'default'

/**
 * Finds a Queue. An absent one is assumed to exist if it is `default`, which Volcano creates itself, or if the input
 * has left out Queues.
 */
export function findQueue({ objects, coverage }: Cluster, name: string): QueueObject | undefined {
  const queue = objects.get('Queue', name)
  if (queue || (name !== DEFAULT_QUEUE && coverage.isComplete('Queue'))) return queue

  return { apiVersion: 'scheduling.volcano.sh/v1beta1', kind: 'Queue', metadata: { name } }
}

export function stateOf({ status }: QueueObject): string {
  return status?.state || 'Open'
}

/** A Queue's limits, usage and deserved share of the cluster in one scheduling cycle. */
export class QueueShare {
  readonly object: QueueObject
  readonly name: string
  readonly weight: number
  readonly guarantee: ResourceSum
  readonly capability: ResourceSum
  /** The requests of the queue's placed pods. */
  readonly held = new ResourceSum()
  /** The requests of the queue's placed and Pending pods. */
  readonly demand = new ResourceSum()
  /** The queue's share of each resource, set by `shareOut`. */
  readonly deserved = new ResourceSum()
  readonly #unguaranteed: (resource: string) => number

  constructor(object: QueueObject, unguaranteed: (resource: string) => number) {
    this.object = object
    this.name = object.metadata.name
    this.weight = object.spec?.weight || 1
    this.guarantee = amountsIn(object.spec?.guarantee?.resource)
    this.capability = amountsIn(object.spec?.capability)
    // A capability of 0 means no limit for CPU and memory, but not for other resources such as GPUs.
    for (const resource of ['cpu', 'memory']) if (this.capability.of(resource) === 0) this.capability.delete(resource)
    this.#unguaranteed = unguaranteed
  }

  get isOpen(): boolean {
    return stateOf(this.object) === 'Open'
  }

  /** The most that the queue may hold: the cluster less other queues' guarantees, or its capability if lower. */
  ceiling(resource: string): number {
    const reachable = this.#unguaranteed(resource) + this.guarantee.of(resource)
    return Math.min(reachable, this.capability.get(resource) ?? reachable)
  }

  /** The largest fraction of a deserved amount that the queue holds. */
  get share(): number {
    return dominantShare(this.held, (resource) => this.deserved.of(resource))
  }

  /** The first resource of which the queue would hold more than it deserves, with these requests added. */
  overdrawnBy(requests: Amounts, alsoHeld?: ResourceSum): string | undefined {
    const held = (name: string) => this.held.of(name) + (alsoHeld?.of(name) ?? 0)
    return askedFor(requests).find(([name, amount]) => exceeds(held(name) + amount, this.deserved.of(name)))?.[0]
  }
}

export function inQueueOrder(a: QueueShare, b: QueueShare): number {
  const priorityOf = ({ object }: QueueShare) => object.spec?.priority ?? 0
  const createdAt = ({ object }: QueueShare) => epochSeconds(object.metadata.creationTimestamp) ?? 0
  return (
    priorityOf(b) - priorityOf(a) || a.share - b.share || createdAt(a) - createdAt(b) || compareText(a.name, b.name)
  )
}

/** Divides a resource by weight, within each queue's ceiling, demand and guarantee, until no queue can take more. */
export function shareOut(resource: string, total: number, queues: readonly QueueShare[]): void {
  const mostFor = (queue: QueueShare) => Math.min(queue.ceiling(resource), queue.demand.of(resource))
  for (let unsatisfied = queues; ; ) {
    const left = Math.max(0, total - sumOf(queues, ({ deserved }) => deserved.of(resource)))
    const weights = sumOf(unsatisfied, ({ weight }) => weight)
    for (const queue of unsatisfied) {
      const offered = queue.deserved.of(resource) + (left * queue.weight) / weights
      queue.deserved.set(resource, Math.max(Math.min(offered, mostFor(queue)), queue.guarantee.of(resource)))
    }
    const stillUnsatisfied = unsatisfied.filter((queue) => queue.deserved.of(resource) < mostFor(queue))
    if (stillUnsatisfied.length === unsatisfied.length) return
    unsatisfied = stillUnsatisfied
  }
}
