import type { Cluster } from '../../cluster/cluster.js'
import { compareText } from '../../kube/collections.js'
import { podsToDelete } from '../workloads/deletion-order.js'
import type { OperatedPodSet } from './pod-set.js'
import { lostPodsOf, type Replica } from './replica.js'

const byNumberedName = (a: string, b: string) => a.length - b.length || compareText(a, b)

function highestNameFirst(replicas: readonly Replica[]): Replica[] {
  return replicas.toSorted((a, b) => byNumberedName(b.identity?.name ?? '', a.identity?.name ?? ''))
}

/** Those without a running pod, and then the others as a ReplicaSet would delete them. */
function leastSettledFirst(replicas: readonly Replica[], { chance }: Cluster): Replica[] {
  const byPod = new Map(replicas.map((replica) => [replica.pod, replica]))
  const pods = replicas.flatMap(({ pod }) => (pod && !pod.terminating ? pod : []))
  const inOrder = pods.length > 1 ? podsToDelete(pods.length, pods, chance) : pods
  return [
    ...replicas.filter(({ pod }) => pod?.terminating !== false),
    ...inOrder.flatMap((pod) => byPod.get(pod) ?? []),
  ]
}

/** The replicas in the order in which an operator updates them or scales them away. */
export function inOrderOfRemoval(replicas: readonly Replica[], podSet: OperatedPodSet, cluster: Cluster): Replica[] {
  const goesLast = ({ pod }: Replica) => Number(pod !== undefined && podSet.goesLast?.(pod) === true)
  const ordered = lostPodsOf(podSet) === 'anywhere' ? leastSettledFirst(replicas, cluster) : highestNameFirst(replicas)
  return ordered.sort((a, b) => goesLast(a) - goesLast(b))
}
