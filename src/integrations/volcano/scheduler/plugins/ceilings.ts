import type { QueueInfo } from '../cache/queue-info.js'
import type { ClusterSums, Limit } from './plugin.js'

// What the plugins proportion and capacity have in common.

/** The most that a queue may hold, and where that comes from. */
export interface Ceilings {
  of(queue: QueueInfo, resource: string): number
  basisOf(queue: QueueInfo, resource: string): string
}

export const OWN_CAPABILITY = 'its capability'

/** For queues side by side: the cluster less other queues' guarantees, or the queue's capability if that is lower. */
export function flatCeilings({ nodes, queues }: ClusterSums): Ceilings {
  const of = ({ guarantee, capability }: QueueInfo, resource: string) => {
    const reachable = Math.max(0, nodes.total(resource) - queues.guaranteed.of(resource)) + guarantee.of(resource)
    return Math.min(reachable, capability.get(resource) ?? reachable)
  }
  return {
    of,
    basisOf(queue, resource) {
      const ceiling = of(queue, resource)
      if (ceiling === queue.capability.get(resource)) return OWN_CAPABILITY
      return ceiling < nodes.total(resource) ? "the cluster less other queues' guarantees" : 'all that the cluster has'
    },
  }
}

/** A queue's ceiling as a limit on admission, against which a job's pods above its `minResources` do not count. */
export function admissionLimit(ceilings: Ceilings, queue: QueueInfo, resource: string): Limit {
  return {
    queue,
    resource,
    limit: ceilings.of(queue, resource),
    used: queue.essential.of(resource),
    claimed: queue.claimed.of(resource),
    basis: () => ceilings.basisOf(queue, resource),
  }
}

export function whyClosed({ name, isOpen, object }: QueueInfo): string | undefined {
  return isOpen ? undefined : `queue ${name} is ${object.status?.state}`
}
