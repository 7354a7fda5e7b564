import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { Quotas } from './quota.js'

/** Why the API server refuses to create a pod. */
export interface PodRefusal {
  /** `quota` if deleting other pods would help. */
  readonly code: 'refused' | 'quota'
  readonly message: string
}

/** Why the policy of its namespace refuses one more pod of this shape. */
export function policyRefusal(shape: PodShape, cluster: Cluster): PodRefusal | undefined {
  const refusal = cluster.part(Quotas).refusalOf(shape)
  return refusal && { code: refusal.isPermanent ? 'refused' : 'quota', message: refusal.message }
}
