import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { Caveat } from '../../kube/notes.js'
import { PodSecurity } from './pod-security.js'
import { Quotas } from './quota.js'
import { ServiceAccounts } from './service-account.js'

/** Why the API server refuses to create a pod. */
export interface PodRefusal {
  /** `quota` if deleting other pods would help. */
  readonly code: 'refused' | 'quota'
  readonly message: string
}

/** Why the policy of its namespace refuses one more pod of this shape. */
export function policyRefusal(shape: PodShape, cluster: Cluster): PodRefusal | undefined {
  const message =
    cluster.part(ServiceAccounts).rulingOn(shape).refusal ?? cluster.part(PodSecurity).rulingOn(shape).refusal
  if (message) return { code: 'refused', message }
  const refusal = cluster.part(Quotas).refusalOf(shape)
  return refusal && { code: refusal.isPermanent ? 'refused' : 'quota', message: refusal.message }
}

/** Why a pod that `policyRefusal` lets pass may be refused all the same. */
export function policyCaveats(shape: PodShape, cluster: Cluster): Caveat[] {
  return [cluster.part(ServiceAccounts), cluster.part(PodSecurity)].flatMap(
    (plugin) => plugin.rulingOn(shape).caveat ?? [],
  )
}
