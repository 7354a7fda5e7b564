import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import { LABELS } from './objects.js'

/** The taints that the operator takes for the start of a drain, unless it is configured with others. */
const DRAIN_TAINTS = [
  'node.kubernetes.io/unschedulable',
  'ToBeDeletedByClusterAutoscaler',
  'karpenter.sh/disrupted',
  'karpenter.sh/disruption',
]

export function roleOf({ shape: { labels } }: Pod): string | undefined {
  return own(labels, LABELS.role) ?? own(labels, LABELS.oldRole)
}

export function isServing({ ready, terminating }: Pod): boolean {
  return ready && !terminating
}

export function isBeingDrained(node: Node | undefined): boolean {
  return node !== undefined && (node.unschedulable || node.taints.some(({ key }) => DRAIN_TAINTS.includes(key)))
}

/** Whether the pod is in phase Pending. One that has run and is no longer Ready is not. */
function hasNotStarted({ ready, terminating, node, stored }: Pod): boolean {
  if (ready || terminating) return false
  return !node || (stored?.spec.nodeName ? stored.status?.phase === 'Pending' : node.alive)
}

/** The replica that takes over from a primary that is lost or restarted. The real choice goes by replication lag. */
export function successorAmong(replicas: readonly Pod[]): Pod | undefined {
  const serving = replicas.filter(isServing)
  return serving.find(({ node }) => !isBeingDrained(node)) ?? serving[0]
}

/**
 * The replica that takes over from a primary whose node is being drained. The operator first waits until all replicas
 * are Ready on other nodes, unless one is Pending, which might last for ever.
 */
export function switchoverTarget(primary: Pod, replicas: readonly Pod[], instances: number): Pod | undefined {
  const elsewhere = replicas.filter((pod) => isServing(pod) && pod.node !== primary.node)
  if (elsewhere.length < instances - 1 && !replicas.some(hasNotStarted)) return undefined
  return elsewhere.find(({ node }) => !isBeingDrained(node))
}
