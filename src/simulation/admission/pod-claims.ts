import type { Cluster } from '../../cluster/cluster.js'
import { OriginalCluster } from '../../cluster/original-cluster.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { Caveat } from '../../kube/notes.js'
import type { VolumeClaimObject } from '../../kube/objects/storage.js'
import { mountsClaims, podClaimsOf } from '../../scheduler/volumes/pod-claims.js'
import { claimLimitViolation } from './limit-range.js'
import { quotaRuling } from './object-quota.js'
import { claimsFromTemplates } from './object-totals.js'
import type { PodRefusal } from './pod-policy.js'
import type { QuotaDemand } from './quota-rules.js'

// The admission of the claims that controllers make for a pod: a StatefulSet's, an ephemeral volume's, and devices'.

/** What becomes of a pod's new claims. With neither field they are admitted. */
export interface ClaimsRuling {
  readonly refusal?: PodRefusal | undefined
  readonly caveat?: Caveat | undefined
  readonly exceeded?: QuotaDemand | undefined
}

/** The PersistentVolumeClaims that have to be made for a pod. Without its name, the pod is a new one. */
export function claimsToMake(shape: PodShape, cluster: Cluster, podName?: string): VolumeClaimObject[] {
  if (!mountsClaims(shape)) return []
  return podClaimsOf(shape, cluster, podName).flatMap(({ name, claim }) =>
    claim && !cluster.objects.get('PersistentVolumeClaim', name, shape.namespace) ? claim : [],
  )
}

/** Judges the claims of a pod that is about to be made or, given `pod`, of one that still lacks them. */
export function claimsRuling(shape: PodShape, cluster: Cluster, podName?: string, pod?: Pod): ClaimsRuling {
  const { objects, registry } = cluster
  const { namespace, spec } = shape
  if (!spec.volumes && !spec.resourceClaims) return {}
  const ranges = objects.list('LimitRange', namespace)
  if (ranges.length === 0 && objects.list('ResourceQuota', namespace).length === 0) return {}

  const volumeClaims = claimsToMake(shape, cluster, podName)
  const message = volumeClaims.map((claim) => claimLimitViolation(claim, ranges)).find(Boolean)
  if (message) return { refusal: { code: 'refused', message } }

  const requests = [
    { definition: registry.get('PersistentVolumeClaim'), objects: volumeClaims },
    { definition: registry.get('ResourceClaim'), objects: claimsFromTemplates(shape, cluster) },
  ].filter((request) => request.objects.length > 0)
  if (requests.length === 0) return {}
  // A pod of the input that has gone took its own claims with it, and `status.used` still counts those.
  const mayBeCounted = cluster
    .part(OriginalCluster)
    .shapesIn(namespace)
    .some(({ podName, pods }) => podName && pods.size === 0)
  const rulings = requests.map((request) => {
    const subject = `the ${request.definition.kind} for ${pod ? 'the' : 'the next'} pod`
    return quotaRuling({ ...request, subject, mayBeCounted, pod }, cluster)
  })
  const { refusal, exceeded } = rulings.find((ruling) => ruling.refusal) ?? {}
  return refusal
    ? { refusal: { code: 'quota', message: refusal }, exceeded }
    : { caveat: rulings.find(({ caveat }) => caveat)?.caveat }
}

/** Why a pod that was Pending in the input does not get the claims that it lacks. New pods are made with theirs. */
export function whyWithoutClaims(pod: Pod, cluster: Cluster): string | undefined {
  const wasPending = pod.stored !== undefined && !pod.stored.spec.nodeName
  return wasPending ? claimsRuling(pod.shape, cluster, pod.name, pod).refusal?.message : undefined
}
