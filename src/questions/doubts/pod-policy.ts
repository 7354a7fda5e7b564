import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { own } from '../../kube/collections.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import { limitsDevices } from '../../simulation/admission/quota-rules.js'
import type { PodToPlace } from '../verdict/effects.js'

const DRY_RUN = 'Try one of the pods with kubectl apply --dry-run=server.'
/** Matches, in JSON, every field that the baseline Pod Security Standard restricts. */
const RESTRICTED_BY_BASELINE =
  /"(?:host(?:Network|PID|IPC|Process)|privileged)":true|"hostPort":[1-9]|"add":(?!\["NET_BIND_SERVICE"\])|"(?:hostPath|sysctls|seLinuxOptions|procMount|host)":|"[Uu]nconfined"/

function podSecurity({ namespace, spec, annotations }: PodShape, { objects }: Cluster): Caveat | undefined {
  const level = own(objects.get('Namespace', namespace)?.metadata.labels, 'pod-security.kubernetes.io/enforce')
  if (level === undefined || level === 'privileged') return undefined
  if (level === 'baseline' && !RESTRICTED_BY_BASELINE.test(JSON.stringify([spec, annotations]))) return undefined
  const message = `Namespace ${namespace} enforces the ${level} Pod Security Standard, which is not modelled. ${DRY_RUN}`
  return { code: 'pod-security', message }
}

function deviceQuota({ namespace, spec }: PodShape, { objects }: Cluster): Caveat | undefined {
  const quota = spec.resourceClaims?.length ? objects.list('ResourceQuota', namespace).find(limitsDevices) : undefined
  if (!quota) return undefined
  const message = `What ResourceQuota ${keyOf(quota.metadata)} says of devices is not modelled. Compare its used and hard amounts.`
  return { code: 'device-quota', message }
}

export function podPolicyCaveats({ sim, shape, isNew, workload }: PodToPlace): (Caveat | undefined)[] {
  return isNew && workload.origin ? [podSecurity, deviceQuota].map((rule) => rule(shape, sim.cluster)) : []
}
