import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { own } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { objectKeyOf } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import { Template } from '../../kube/template.js'
import { limitsDevices } from '../../simulation/admission/quota-rules.js'
import type { Simulation } from '../../simulation/simulation.js'

// The caveats about admission steps that are not modelled, or whose objects the input lacks.

const DRY_RUN = 'Try one of the pods with kubectl apply --dry-run=server.'
const KUEUE_LABEL = 'kueue.x-k8s.io/queue-name'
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

function priorityClass(
  { spec: { priorityClassName: name } }: PodShape,
  { objects, coverage }: Cluster,
): Caveat | undefined {
  if (!name || objects.get('PriorityClass', name)) return undefined
  const message = `PriorityClass ${name} is in neither input, and its pods are refused unless the cluster has it.`
  return { code: 'no-priority-classes', message: `${message} ${coverage.howToAdd('PriorityClass')}` }
}

function runtimeClass(
  { spec: { runtimeClassName: name } }: PodShape,
  { objects, coverage, shapes }: Cluster,
): Caveat | undefined {
  if (!name || objects.get('RuntimeClass', name)) return undefined
  const isInUse = [...shapes.all].some(
    ({ spec, pods }) => spec.runtimeClassName === name && [...pods].some(({ stored }) => stored),
  )
  const unknown = isInUse
    ? 'its node selector and tolerations are unknown'
    : 'its pods are refused unless the cluster has it'
  const message = `RuntimeClass ${name} is in neither input, so ${unknown}. ${coverage.howToAdd('RuntimeClass')}`
  return { code: isInUse ? 'inferred-runtime-class' : 'no-runtime-classes', message }
}

function webhookCaveat(name: string): Caveat {
  const message = `The mutating webhook ${name} sees new pods, and may inject a sidecar or change where they can go. It is not called: write what it adds into the template that you plan.`
  return { code: 'mutating-webhook', message }
}

/** The caveats about admitting a pod of an applied template. A replacement pod copies one that was already admitted. */
export function admissionCaveats(shape: PodShape, { cluster, admission }: Simulation): (Caveat | undefined)[] {
  return [
    ...admission.webhooks.unpredictableFor(shape).map(({ metadata }) => webhookCaveat(metadata.name)),
    ...[podSecurity, deviceQuota, priorityClass, runtimeClass].map((rule) => rule(shape, cluster)),
  ]
}

export function kueueCaveat({ workloads }: Simulation, entry: Entry): Caveat | undefined {
  const { labels } = entry.object.metadata
  const allLabels = [labels, ...Template.allOf(entry).map(({ object }) => object.metadata?.labels)]
  const queue = allLabels.map((each) => own(each, KUEUE_LABEL)).find(Boolean)
  if (!queue) return undefined
  const workload = workloads.find(objectKeyOf(entry))
  const asksNothingNew = workload?.origin && !workload.isNew && !workload.isChanged && workload.missing === 0
  if (asksNothingNew) return undefined
  return {
    code: 'kueue',
    message: `Kueue admits the workloads of queue ${queue}, which is not modelled. Look at its free quota.`,
  }
}
