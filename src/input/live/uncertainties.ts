import type { KnownKind } from '../../kube/kinds.js'

const OWNERS = 'workloads are inferred from their pods, so replica counts and rollouts may be wrong'
const VOLUMES = 'where pods with volumes can run is uncertain'
const DEVICES = 'where pods that claim devices can run is uncertain'
const GANGS = 'whether gangs are admitted is uncertain'

/** What is uncertain without each kind. Without nodes or pods nothing is certain, so they have no entry. */
export const UNCERTAIN_WITHOUT: Record<Exclude<KnownKind, 'Node' | 'Pod'>, string> = {
  Namespace: 'affinity terms with a namespaceSelector may match the wrong pods',
  Service: 'the default spread of pods behind a Service, and so scores, may differ',
  Secret: 'a missing Secret goes unnoticed',
  ConfigMap: 'a missing ConfigMap goes unnoticed',
  LimitRange: 'default requests and refusals by a LimitRange are missed',
  ResourceQuota: 'pods that a quota would refuse are shown as placed',
  ReplicationController: OWNERS,
  PersistentVolume: VOLUMES,
  PersistentVolumeClaim: VOLUMES,
  Deployment: OWNERS,
  ReplicaSet: OWNERS,
  StatefulSet: OWNERS,
  DaemonSet: OWNERS,
  ControllerRevision: 'running pods of StatefulSets and DaemonSets count as up to date',
  Job: OWNERS,
  CronJob: 'an applied CronJob counts as new',
  PodDisruptionBudget: 'drains and preemption ignore disruption budgets',
  PriorityClass: 'the priority of new pods, and so preemption, is uncertain',
  RuntimeClass: 'the overhead and node rules of a runtime class are missed',
  MutatingWebhookConfiguration: 'a webhook may change new pods with no warning here',
  StorageClass: VOLUMES,
  CSIDriver: 'the capacity of storage drivers is not checked',
  CSINode: 'limits on attached volumes are not checked',
  CSIStorageCapacity: 'whether there is room for new volumes is uncertain',
  VolumeAttachment: 'nodes may have more volumes attached than are counted',
  DeviceClass: DEVICES,
  ResourceSlice: DEVICES,
  ResourceClaim: DEVICES,
  ResourceClaimTemplate: DEVICES,
  DeviceTaintRule: 'devices that a rule taints count as untainted',
  Workload: GANGS,
  PodGroup: GANGS,
  VolcanoJob: OWNERS,
  VolcanoPodGroup: GANGS,
  Queue: GANGS,
}
