import { podsSelectedBy } from '../cluster/pod-query.js'
import { requestedBytes } from '../cluster/volumes/claims.js'
import { own, sumOf } from '../kube/collections.js'
import { mayMakePodsUnseen } from '../kube/custom-resources.js'
import type { Entry } from '../kube/kinds.js'
import { keyOf, type LabelSelector, type Named } from '../kube/objects/meta.js'
import type { LimitRangeObject } from '../kube/objects/policy.js'
import { plural } from '../kube/wording.js'
import { requestsOf } from '../scheduler/devices/requests.js'
import { limitsClaims } from './admission/quota-rules.js'
import type { Simulation } from './simulation.js'

const ADMIN_ACCESS_LABEL = 'resource.kubernetes.io/admin-access'

/** For an applied object of a kind that scheduling does not read. */
export function doubtUnknownKind(sim: Simulation, entry: Entry): void {
  const { kind, metadata } = entry.object
  const title = `${kind} ${keyOf(metadata)}`
  if (mayMakePodsUnseen(entry)) {
    const message = `${title} would make pods through its own controller, which is not modelled. Plan a Deployment or Job with pods like those in its place.`
    sim.doubt({ code: 'custom-resource', message }, metadata)
  }
}

/** A Deployment adopts no pods, since its ReplicaSets select by a hash as well. */
function adoptingSelector({ kind, object }: Entry): LabelSelector | undefined {
  if (kind === 'ReplicaSet' || kind === 'StatefulSet' || kind === 'DaemonSet') return object.spec.selector
  if (kind !== 'ReplicationController') return undefined
  return { matchLabels: object.spec.selector ?? object.spec.template.metadata?.labels }
}

export function doubtOrphans(sim: Simulation, entry: Entry): void {
  const { shapes } = sim.cluster
  const { kind, metadata } = entry.object
  const selector = adoptingSelector(entry)
  const selected = selector ? shapes.selectedBy(podsSelectedBy(selector, metadata.namespace ?? '')) : []
  const orphans = sumOf(selected, ({ controller, pods }) => (controller ? 0 : pods.size))
  if (orphans === 0) return
  const message = `${kind} ${keyOf(metadata)} selects ${plural(orphans, 'pod')} without an owner. It would adopt them, which is not modelled. Relabel or delete them first.`
  sim.doubt({ code: 'orphans', message }, metadata)
}

function asksAdminAccess({ kind, object }: Entry): boolean {
  const spec = kind === 'ResourceClaim' ? object.spec : kind === 'ResourceClaimTemplate' ? object.spec?.spec : undefined
  return requestsOf(spec).some((request) => request.some(({ adminAccess }) => adminAccess))
}

/** For a new volume claim, which goes through no admission here. */
export function doubtStorageLimits(sim: Simulation, subject: Named): void {
  const { objects } = sim.cluster
  const limitsStorage = ({ spec }: LimitRangeObject) =>
    spec?.limits?.some(({ type }) => type === 'PersistentVolumeClaim')
  const limits = [
    ...objects.list('ResourceQuota', subject.namespace).filter(limitsClaims),
    ...objects.list('LimitRange', subject.namespace).filter(limitsStorage),
  ]
  for (const { kind, metadata } of limits) {
    const message = `What ${kind} ${keyOf(metadata)} says of storage is not modelled. Try the claim with kubectl apply --dry-run=server.`
    sim.doubt({ code: 'storage-quota', message }, subject)
  }
}

/** Claims go through no admission here, so this tells where the API server might turn one down. */
export function doubtClaimAdmission(sim: Simulation, entry: Entry, stored: Entry | undefined): void {
  const { kind, metadata } = entry.object
  const { namespace = '' } = metadata
  if (entry.kind === 'PersistentVolumeClaim') {
    const before = stored?.kind === entry.kind ? requestedBytes(stored.object) : -1
    if (requestedBytes(entry.object) > before) doubtStorageLimits(sim, metadata)
  }
  const labels = sim.cluster.objects.get('Namespace', namespace)?.metadata.labels
  if (!asksAdminAccess(entry) || own(labels, ADMIN_ACCESS_LABEL) === 'true') return
  const message = `${kind} ${keyOf(metadata)} asks for admin access, which is refused unless Namespace ${namespace} has the label ${ADMIN_ACCESS_LABEL}=true.`
  sim.doubt({ code: 'admin-access', message }, metadata)
}
