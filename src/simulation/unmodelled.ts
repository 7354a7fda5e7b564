import type { Cluster } from '../cluster/cluster.js'
import { podsSelectedBy } from '../cluster/pod-query.js'
import { isRecord, own, sumOf } from '../kube/collections.js'
import type { Resource } from '../kube/kinds.js'
import { keyOf, type LabelSelector } from '../kube/objects/meta.js'
import { plural } from '../kube/wording.js'
import { requestsOf } from '../scheduler/devices/requests.js'

/** Operators' kinds that make pods without having a pod template in them. */
const POD_MAKING_KINDS = new Set([
  ...['Prometheus', 'PrometheusAgent', 'Alertmanager', 'ThanosRuler', 'Elasticsearch', 'Kibana'],
  ...['Kafka', 'KafkaNodePool', 'Cluster', 'ClusterPolicy', 'Workflow', 'CronWorkflow', 'PipelineRun', 'TaskRun'],
  ...['SparkApplication', 'TrainJob', 'InferenceService', 'VirtualMachine'],
  ...['HelmRelease', 'HelmChart', 'Application', 'Rollout'],
])

const ADMIN_ACCESS_LABEL = 'resource.kubernetes.io/admin-access'

function holdsContainers(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(holdsContainers)
  return isRecord(value) && (Array.isArray(value.containers) || Object.values(value).some(holdsContainers))
}

/** For an applied object of a kind that scheduling does not read. */
export function noteUnknownKind({ notes }: Cluster, { object, origin }: Resource): void {
  const { kind, metadata } = object
  const title = `${kind} ${keyOf(metadata)}`
  if (kind === 'HorizontalPodAutoscaler' || kind === 'ScaledObject') {
    notes.add('pod-autoscaler', `${title} may change the number of replicas, which is not modelled.`)
  } else if (POD_MAKING_KINDS.has(kind) || (kind !== 'PodTemplate' && holdsContainers(origin?.written.spec))) {
    const message = `${title} would make pods through its own controller, which is not modelled: stowage cannot tell where they go.`
    notes.add('custom-resource', message)
  }
}

/** A Deployment adopts no pods, since its ReplicaSets select by a hash as well. */
function adoptingSelector({ kind, object }: Resource): LabelSelector | undefined {
  if (kind === 'ReplicaSet' || kind === 'StatefulSet' || kind === 'DaemonSet') return object.spec.selector
  if (kind !== 'ReplicationController') return undefined
  return { matchLabels: object.spec.selector ?? object.spec.template.metadata?.labels }
}

export function noteOrphans({ shapes, notes }: Cluster, resource: Resource): void {
  const { kind, metadata } = resource.object
  const selector = adoptingSelector(resource)
  const selected = selector ? shapes.selectedBy(podsSelectedBy(selector, metadata.namespace ?? '')) : []
  const orphans = sumOf(selected, ({ controller, pods }) => (controller ? 0 : pods.size))
  if (orphans === 0) return
  const message = `${kind} ${keyOf(metadata)} selects ${plural(orphans, 'pod')} without an owner. It would adopt them, which is not modelled.`
  notes.add('orphans', message)
}

function asksAdminAccess({ kind, object }: Resource): boolean {
  const spec = kind === 'ResourceClaim' ? object.spec : kind === 'ResourceClaimTemplate' ? object.spec?.spec : undefined
  return requestsOf(spec).some((request) => request.some(({ adminAccess }) => adminAccess))
}

function makesVolumeClaims({ kind, object }: Resource): boolean {
  return kind === 'PersistentVolumeClaim' || (kind === 'StatefulSet' && !!object.spec.volumeClaimTemplates?.length)
}

/** Claims go through no admission here, so this tells where the API server might turn one down. */
export function noteClaimAdmission({ objects, notes }: Cluster, resource: Resource): void {
  const { kind, metadata } = resource.object
  const { namespace = '' } = metadata
  if (asksAdminAccess(resource)) {
    if (own(objects.get('Namespace', namespace)?.metadata.labels, ADMIN_ACCESS_LABEL) === 'true') return
    const remedy = `Namespace ${namespace} has the label ${ADMIN_ACCESS_LABEL}=true`
    notes.add('admin-access', `${kind} ${keyOf(metadata)} asks for admin access, which is refused unless ${remedy}.`)
  } else if (makesVolumeClaims(resource)) {
    for (const range of objects.list('LimitRange', namespace)) {
      if (!range.spec?.limits?.some(({ type }) => type === 'PersistentVolumeClaim')) continue
      notes.add('storage-quota', `What LimitRange ${keyOf(range.metadata)} says of storage is not modelled.`)
    }
  }
}
