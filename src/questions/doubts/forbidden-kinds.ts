import type { Coverage } from '../../cluster/coverage.js'
import type { Kind, KnownKind } from '../../kube/kinds.js'
import { resourceName } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import type { Volume } from '../../kube/objects/pod.js'
import { diskSources } from '../../kube/objects/pod.js'
import { VOLCANO_SCHEDULER } from '../../kube/well-known.js'
import { mountsClaims } from '../../scheduler/volumes/pod-claims.js'
import { needsOf } from '../../simulation/controllers/missing-config.js'
import { groupNamedBy } from '../../simulation/gangs/membership.js'
import { RevisedWorkload } from '../../simulation/workloads/revised-workload.js'
import type { AskedPod } from '../verdict/touched.js'

interface Dependence {
  /** What is uncertain without the kind. */
  readonly risk: string
  concerns(pod: AskedPod): boolean
}

const isNew = (pod: AskedPod) => pod.isNew

function owner(kind: string): Dependence {
  return {
    risk: 'owners are inferred from their pods, so replica counts and rollouts may be wrong',
    concerns: ({ shape, workload }) => workload.kind === kind || shape.controller?.kind === kind,
  }
}

function config(kind: 'Secret' | 'ConfigMap'): Dependence {
  return {
    risk: `a missing ${kind} goes unnoticed`,
    concerns: ({ shape }) => needsOf(shape.spec).some((need) => need.kind === kind),
  }
}

const VOLUMES: Dependence = {
  risk: 'where pods with volumes can run is uncertain',
  concerns: ({ shape }) => mountsClaims(shape) || shape.spec.volumes?.some(isAttached) === true,
}
const DEVICES: Dependence = {
  risk: 'where pods that claim devices can run is uncertain',
  concerns: ({ shape }) => Boolean(shape.spec.resourceClaims?.length),
}
const GANGS: Dependence = {
  risk: 'whether gangs start is uncertain',
  concerns: ({ shape }) => shape.schedulerName === VOLCANO_SCHEDULER || groupNamedBy(shape) !== undefined,
}

function isAttached(volume: Volume): boolean {
  return Object.keys(diskSources).some((source) => source in volume)
}

/** Which pods turn on each kind. Without nodes or pods nothing is read at all. */
const DEPENDENCES: Record<Exclude<KnownKind, 'Node' | 'Pod'>, Dependence> = {
  Namespace: {
    risk: 'whether a namespace exists, and what its labels select or enforce, is unknown',
    concerns: () => true,
  },
  Service: {
    risk: 'pods behind a Service may be spread otherwise, and leave others no room',
    concerns: ({ workload: { sim } }) =>
      sim.cluster.chance.log.contested.size > 0 || sim.settings.schedulerConfig !== undefined,
  },
  Secret: config('Secret'),
  ConfigMap: config('ConfigMap'),
  LimitRange: { risk: 'default requests and refusals by a LimitRange are missed', concerns: isNew },
  ResourceQuota: { risk: 'pods that a quota would refuse are shown as placed', concerns: isNew },
  ReplicationController: owner('ReplicationController'),
  PersistentVolume: VOLUMES,
  PersistentVolumeClaim: VOLUMES,
  Deployment: owner('Deployment'),
  ReplicaSet: owner('ReplicaSet'),
  StatefulSet: owner('StatefulSet'),
  DaemonSet: owner('DaemonSet'),
  ControllerRevision: {
    risk: 'the running pods of StatefulSets and DaemonSets count as up to date',
    concerns: ({ workload }) => workload instanceof RevisedWorkload,
  },
  Job: owner('Job'),
  CronJob: { risk: 'an applied CronJob counts as new', concerns: () => false },
  PodDisruptionBudget: { risk: 'preemption may choose other victims', concerns: () => false },
  PriorityClass: { risk: 'the priority of new pods, and so preemption, is uncertain', concerns: isNew },
  RuntimeClass: {
    risk: 'the overhead and node rules of a runtime class are missed',
    concerns: (pod) => pod.isNew && Boolean(pod.shape.spec.runtimeClassName),
  },
  MutatingWebhookConfiguration: {
    risk: 'a webhook may change new pods unseen',
    concerns: (pod) => pod.isNew && pod.workload.origin !== undefined,
  },
  StorageClass: VOLUMES,
  CSIDriver: VOLUMES,
  CSINode: VOLUMES,
  CSIStorageCapacity: VOLUMES,
  VolumeAttachment: VOLUMES,
  DeviceClass: DEVICES,
  ResourceSlice: DEVICES,
  ResourceClaim: DEVICES,
  ResourceClaimTemplate: DEVICES,
  DeviceTaintRule: DEVICES,
  Workload: GANGS,
  PodGroup: GANGS,
  VolcanoJob: GANGS,
  VolcanoPodGroup: GANGS,
  Queue: GANGS,
}
type Forbiddable = keyof typeof DEPENDENCES

export function forbidden(coverage: Coverage, kind: Forbiddable, risk = DEPENDENCES[kind].risk): Caveat {
  return {
    code: 'forbidden-kind',
    message: `Listing ${resourceName(kind)} is forbidden, so ${risk}. ${coverage.howToAdd(kind)}`,
  }
}

function forbiddenKinds({ forbiddenKinds }: Coverage): Forbiddable[] {
  return forbiddenKinds.filter((kind) => kind !== 'Node' && kind !== 'Pod')
}

export function forbiddenFor(pod: AskedPod): Caveat[] {
  const { coverage } = pod.workload.sim.cluster
  return forbiddenKinds(coverage).flatMap((kind) => (DEPENDENCES[kind].concerns(pod) ? forbidden(coverage, kind) : []))
}

/** To these the server's stored object makes no difference that stowage would find. */
const FREELY_UPDATED: readonly Kind[] = [
  'Service',
  'Secret',
  'ConfigMap',
  'CronJob',
  'PodDisruptionBudget',
  'MutatingWebhookConfiguration',
  'Namespace',
]
const DEVICE_TAINTERS: readonly Kind[] = ['DeviceTaintRule', 'ResourceSlice', 'DeviceClass']

/** For an object that is applied or deleted, whether or not that leads to a new pod. */
export function forbiddenForObject(coverage: Coverage, touched: Kind): Caveat[] {
  const matters = (kind: Forbiddable) =>
    (kind === touched && !FREELY_UPDATED.includes(kind)) ||
    (kind === 'ReplicaSet' && touched === 'Deployment') ||
    (kind === 'DaemonSet' && touched === 'Node') ||
    (kind === 'ControllerRevision' && (touched === 'StatefulSet' || touched === 'DaemonSet')) ||
    (DEPENDENCES[kind] === DEVICES && DEVICE_TAINTERS.includes(touched))
  return forbiddenKinds(coverage)
    .filter(matters)
    .map((kind) => forbidden(coverage, kind))
}
