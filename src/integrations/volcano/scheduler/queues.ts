import type { Cluster } from '../../../cluster/cluster.js'
import type { ObjectOf } from '../../../kube/kinds.js'

export type QueueObject = ObjectOf<'Queue'>

export const DEFAULT_QUEUE = 'default'
export const ROOT_QUEUE = 'root'

/** Finds a Queue. An absent one is assumed to exist if Volcano creates it itself, or if the input has left out Queues. */
export function findQueue({ objects, coverage }: Cluster, name: string): QueueObject | undefined {
  const queue = objects.get('Queue', name)
  if (queue || (name !== DEFAULT_QUEUE && name !== ROOT_QUEUE && coverage.isComplete('Queue'))) return queue

  return { apiVersion: 'scheduling.volcano.sh/v1beta1', kind: 'Queue', metadata: { name } }
}

export function stateOf({ status }: QueueObject): string {
  return status?.state || 'Open'
}
