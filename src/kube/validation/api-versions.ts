import { own } from '../collections.js'
import { groupOf } from '../kinds.js'
import { didYouMean } from '../suggest.js'
import { describeValue } from '../wording.js'
import type { Field } from './field.js'

const DEVICE_KINDS = ['DeviceClass', 'ResourceClaim', 'ResourceClaimTemplate', 'ResourceSlice']

/** Every kind of the groups that workloads and their rules are in, under each version that 1.34 serves. */
const SERVED: Record<string, readonly string[]> = {
  v1: [
    ...['Binding', 'ComponentStatus', 'ConfigMap', 'Endpoints', 'Event', 'LimitRange', 'Namespace', 'Node'],
    ...['PersistentVolume', 'PersistentVolumeClaim', 'Pod', 'PodTemplate', 'ReplicationController', 'ResourceQuota'],
    ...['Secret', 'Service', 'ServiceAccount'],
  ],
  'apps/v1': ['ControllerRevision', 'DaemonSet', 'Deployment', 'ReplicaSet', 'StatefulSet'],
  'batch/v1': ['CronJob', 'Job'],
  'policy/v1': ['Eviction', 'PodDisruptionBudget'],
  'node.k8s.io/v1': ['RuntimeClass'],
  'scheduling.k8s.io/v1': ['PriorityClass'],
  'resource.k8s.io/v1': DEVICE_KINDS,
  'resource.k8s.io/v1beta2': DEVICE_KINDS,
  'resource.k8s.io/v1beta1': DEVICE_KINDS,
  'resource.k8s.io/v1alpha3': ['DeviceTaintRule'],
}

const SERVED_GROUPS = new Set(Object.keys(SERVED).map(groupOf))
/** These groups still gain kinds, so one that we do not know may be real. */
const GROWING_GROUPS = ['resource.k8s.io', 'scheduling.k8s.io']

/** The release that stopped serving a version; under `version kind` where one kind went at another time. */
const REMOVED_IN: Record<string, string> = {
  'admissionregistration.k8s.io/v1beta1 MutatingWebhookConfiguration': '1.22',
  'admissionregistration.k8s.io/v1beta1 ValidatingWebhookConfiguration': '1.22',
  'apiextensions.k8s.io/v1beta1': '1.22',
  'apiregistration.k8s.io/v1beta1': '1.22',
  'apps/v1beta1': '1.16',
  'apps/v1beta2': '1.16',
  'autoscaling/v2beta1': '1.25',
  'autoscaling/v2beta2': '1.26',
  'batch/v1beta1': '1.25',
  'batch/v2alpha1': '1.21',
  'certificates.k8s.io/v1beta1 CertificateSigningRequest': '1.22',
  'coordination.k8s.io/v1beta1 Lease': '1.22',
  'discovery.k8s.io/v1beta1': '1.25',
  'events.k8s.io/v1beta1': '1.25',
  'extensions/v1beta1': '1.16',
  'extensions/v1beta1 Ingress': '1.22',
  'flowcontrol.apiserver.k8s.io/v1beta1': '1.26',
  'flowcontrol.apiserver.k8s.io/v1beta2': '1.29',
  'flowcontrol.apiserver.k8s.io/v1beta3': '1.32',
  'networking.k8s.io/v1beta1 Ingress': '1.22',
  'networking.k8s.io/v1beta1 IngressClass': '1.22',
  'node.k8s.io/v1beta1': '1.25',
  'policy/v1beta1': '1.25',
  'rbac.authorization.k8s.io/v1beta1': '1.22',
  'resource.k8s.io/v1alpha2': '1.31',
  'scheduling.k8s.io/v1beta1 PriorityClass': '1.22',
  'storage.k8s.io/v1beta1 CSIDriver': '1.22',
  'storage.k8s.io/v1beta1 CSINode': '1.22',
  'storage.k8s.io/v1beta1 CSIStorageCapacity': '1.27',
  'storage.k8s.io/v1beta1 StorageClass': '1.22',
  'storage.k8s.io/v1beta1 VolumeAttachment': '1.22',
}

const ADDED_IN: Record<string, string> = {
  'resource.k8s.io/v1beta2 DeviceTaintRule': '1.36',
  'scheduling.k8s.io/v1alpha1 Workload': '1.35',
  'scheduling.k8s.io/v1alpha2 Workload': '1.36',
  'scheduling.k8s.io/v1alpha2 PodGroup': '1.36',
}

/** The kinds that later releases keep moving to further API versions. */
const MATURING_KINDS = ['DeviceTaintRule', 'PodGroup', 'Workload']

function servingVersion(kind: string): string | undefined {
  return Object.keys(SERVED).find((version) => SERVED[version]?.includes(kind))
}

function replacementFor(apiVersion: string, kind: string): string {
  if (kind === 'PodSecurityPolicy') return 'Pod Security admission'
  const group = groupOf(apiVersion)
  if (group === 'autoscaling') return 'autoscaling/v2'
  return servingVersion(kind) ?? `${group === 'extensions' ? 'networking.k8s.io' : group}/v1`
}

/** Checks that Kubernetes 1.34 serves the kind in this version. False if it refuses that, so the fields are unknown. */
export function checkApiVersion(apiVersion: string, kind: string, root: Field): boolean {
  const kinds = own(SERVED, apiVersion)
  if (kinds?.includes(kind)) return true
  const group = groupOf(apiVersion)
  const field = root.at('apiVersion')
  const removedIn = own(REMOVED_IN, `${apiVersion} ${kind}`) ?? own(REMOVED_IN, apiVersion)
  if (removedIn) {
    field.refuse(
      `${apiVersion} ${kind} was removed in Kubernetes ${removedIn}; use ${replacementFor(apiVersion, kind)}`,
    )
    return false
  }
  const serving = servingVersion(kind)
  // A custom resource may share a built-in kind's name, but its group has a dot.
  if (!SERVED_GROUPS.has(group) && (group.includes('.') || !serving)) return true

  if (GROWING_GROUPS.includes(group) && (MATURING_KINDS.includes(kind) || !serving)) {
    if (MATURING_KINDS.includes(kind)) {
      field.needsRelease(own(ADDED_IN, `${apiVersion} ${kind}`) ?? 'later than 1.36', `${apiVersion} ${kind}`)
    }
    return true
  }
  if (serving) {
    field.refuse(`there is no ${kind} in ${describeValue(apiVersion)}; use ${serving}`)
  } else if (kinds) {
    root.at('kind').refuse(`${apiVersion} has no kind ${describeValue(kind)}${didYouMean(kind, kinds)}`)
  } else {
    field.refuse(`there is no API version ${describeValue(apiVersion)}${didYouMean(apiVersion, Object.keys(SERVED))}`)
  }
  return false
}
