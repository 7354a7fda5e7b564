import type * as z from 'zod/mini'
import * as devices from './objects/devices.js'
import * as gangs from './objects/gangs.js'
import { node } from './objects/node.js'
import { pod } from './objects/pod.js'
import * as policy from './objects/policy.js'
import * as storage from './objects/storage.js'
import * as workloads from './objects/workloads.js'
import type { Source } from './source.js'
import type { TemplateDigests } from './template-digests.js'

function inNamespace<S>(group: string, resource: string, schema: S, wireKind?: string) {
  return { group, resource, schema, wireKind, namespaced: true }
}

function clusterWide<S>(group: string, resource: string, schema: S) {
  return { ...inNamespace(group, resource, schema), namespaced: false }
}

/** Every kind that scheduling reads. Volcano's kinds that share a name with Kubernetes' own get a prefix here. */
export const KINDS = {
  Namespace: clusterWide('', 'namespaces', policy.bare),
  Node: clusterWide('', 'nodes', node),
  Pod: inNamespace('', 'pods', pod),
  Service: inNamespace('', 'services', policy.service),
  Secret: inNamespace('', 'secrets', policy.keyed),
  ConfigMap: inNamespace('', 'configmaps', policy.keyed),
  LimitRange: inNamespace('', 'limitranges', policy.limitRange),
  ResourceQuota: inNamespace('', 'resourcequotas', policy.resourceQuota),
  ReplicationController: inNamespace('', 'replicationcontrollers', workloads.replicationController),
  PersistentVolume: clusterWide('', 'persistentvolumes', storage.persistentVolume),
  PersistentVolumeClaim: inNamespace('', 'persistentvolumeclaims', storage.persistentVolumeClaim),
  Deployment: inNamespace('apps', 'deployments', workloads.deployment),
  ReplicaSet: inNamespace('apps', 'replicasets', workloads.replicaSet),
  StatefulSet: inNamespace('apps', 'statefulsets', workloads.statefulSet),
  DaemonSet: inNamespace('apps', 'daemonsets', workloads.daemonSet),
  ControllerRevision: inNamespace('apps', 'controllerrevisions', workloads.controllerRevision),
  Job: inNamespace('batch', 'jobs', workloads.job),
  CronJob: inNamespace('batch', 'cronjobs', workloads.cronJob),
  PodDisruptionBudget: inNamespace('policy', 'poddisruptionbudgets', policy.podDisruptionBudget),
  PriorityClass: clusterWide('scheduling.k8s.io', 'priorityclasses', policy.priorityClass),
  RuntimeClass: clusterWide('node.k8s.io', 'runtimeclasses', policy.runtimeClass),
  MutatingWebhookConfiguration: clusterWide(
    'admissionregistration.k8s.io',
    'mutatingwebhookconfigurations',
    policy.mutatingWebhookConfiguration,
  ),
  StorageClass: clusterWide('storage.k8s.io', 'storageclasses', storage.storageClass),
  CSIDriver: clusterWide('storage.k8s.io', 'csidrivers', storage.csiDriver),
  CSINode: clusterWide('storage.k8s.io', 'csinodes', storage.csiNode),
  CSIStorageCapacity: inNamespace('storage.k8s.io', 'csistoragecapacities', storage.csiStorageCapacity),
  VolumeAttachment: clusterWide('storage.k8s.io', 'volumeattachments', storage.volumeAttachment),
  DeviceClass: clusterWide('resource.k8s.io', 'deviceclasses', devices.deviceClass),
  ResourceSlice: clusterWide('resource.k8s.io', 'resourceslices', devices.resourceSlice),
  ResourceClaim: inNamespace('resource.k8s.io', 'resourceclaims', devices.resourceClaim),
  ResourceClaimTemplate: inNamespace('resource.k8s.io', 'resourceclaimtemplates', devices.resourceClaimTemplate),
  DeviceTaintRule: clusterWide('resource.k8s.io', 'devicetaintrules', devices.deviceTaintRule),
  Workload: inNamespace('scheduling.k8s.io', 'workloads', gangs.workload),
  PodGroup: inNamespace('scheduling.k8s.io', 'podgroups', gangs.podGroup),
  VolcanoJob: inNamespace('batch.volcano.sh', 'jobs', gangs.volcanoJob, 'Job'),
  VolcanoPodGroup: inNamespace('scheduling.volcano.sh', 'podgroups', gangs.volcanoPodGroup, 'PodGroup'),
  Queue: clusterWide('scheduling.volcano.sh', 'queues', gangs.queue),
}

export type KnownKind = keyof typeof KINDS

export const KNOWN_KINDS = Object.keys(KINDS) as KnownKind[]

/** `Other` is any kind that scheduling does not read. */
export type Kind = KnownKind | 'Other'

export type ObjectOf<K extends Kind> = z.infer<K extends KnownKind ? (typeof KINDS)[K]['schema'] : typeof policy.bare>

/** A decoded object. */
export type Entry<K extends Kind = Kind> = {
  [Each in K]: {
    readonly kind: Each
    readonly object: ObjectOf<Each>
    /** Present on what the user applies: the object exactly as written, and where. */
    readonly origin?: Origin
    /** One for each pod template, in the order of `templatePaths`. Absent if a snapshot has left them out. */
    readonly digests?: readonly TemplateDigests[] | undefined
  }
}[K]

export interface Origin {
  readonly written: Record<string, unknown>
  readonly source: Source
}

/** The name that kubectl and RBAC errors use: `pods`, `deployments.apps`. */
export function resourceName(kind: KnownKind): string {
  const { resource, group } = KINDS[kind]
  return group ? `${resource}.${group}` : resource
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')))
}

const kindsByWireName = new Map<string, KnownKind>(
  Object.entries(KINDS).map(([kind, { group, wireKind }]) => [`${group}/${wireKind ?? kind}`, kind as KnownKind]),
)

export function kindOf(apiVersion: string, wireKind: string): Kind {
  const group = groupOf(apiVersion)
  // Before Kubernetes 1.16 the workloads of `apps` were served from `extensions` too.
  return kindsByWireName.get(`${group === 'extensions' ? 'apps' : group}/${wireKind}`) ?? 'Other'
}
