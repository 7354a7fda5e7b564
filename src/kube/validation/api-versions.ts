import { own } from '../collections.js'
import { GATES, type Gate, RELEASES } from '../features.js'
import { groupOf } from '../kinds.js'
import { didYouMean } from '../suggest.js'
import { describeValue } from '../wording.js'
import type { Field } from './field.js'

const DEVICE_KINDS = ['DeviceClass', 'ResourceClaim', 'ResourceClaimTemplate', 'ResourceSlice']

/** Every kind of the groups that workloads and their rules are in, under each version that 1.34 can serve. */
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
const REMOVED_IN: Record<string, number> = {
  'admissionregistration.k8s.io/v1beta1 MutatingWebhookConfiguration': 22,
  'admissionregistration.k8s.io/v1beta1 ValidatingWebhookConfiguration': 22,
  'apiextensions.k8s.io/v1beta1': 22,
  'apiregistration.k8s.io/v1beta1': 22,
  'apps/v1beta1': 16,
  'apps/v1beta2': 16,
  'autoscaling/v2beta1': 25,
  'autoscaling/v2beta2': 26,
  'batch/v1beta1': 25,
  'batch/v2alpha1': 21,
  'certificates.k8s.io/v1beta1 CertificateSigningRequest': 22,
  'coordination.k8s.io/v1beta1 Lease': 22,
  'discovery.k8s.io/v1beta1': 25,
  'events.k8s.io/v1beta1': 25,
  'extensions/v1beta1': 16,
  'extensions/v1beta1 Ingress': 22,
  'flowcontrol.apiserver.k8s.io/v1beta1': 26,
  'flowcontrol.apiserver.k8s.io/v1beta2': 29,
  'flowcontrol.apiserver.k8s.io/v1beta3': 32,
  'networking.k8s.io/v1beta1 Ingress': 22,
  'networking.k8s.io/v1beta1 IngressClass': 22,
  'node.k8s.io/v1beta1': 25,
  'policy/v1beta1': 25,
  'rbac.authorization.k8s.io/v1beta1': 22,
  'resource.k8s.io/v1alpha2': 31,
  ...Object.fromEntries(DEVICE_KINDS.map((kind) => [`resource.k8s.io/v1alpha3 ${kind}`, 34])),
  'scheduling.k8s.io/v1alpha1 Workload': 36,
  'scheduling.k8s.io/v1beta1 PriorityClass': 22,
  'storage.k8s.io/v1beta1 CSIDriver': 22,
  'storage.k8s.io/v1beta1 CSINode': 22,
  'storage.k8s.io/v1beta1 CSIStorageCapacity': 27,
  'storage.k8s.io/v1beta1 StorageClass': 22,
  'storage.k8s.io/v1beta1 VolumeAttachment': 22,
}

/** The release that began to serve a version, where that is after the oldest that is followed. */
const ADDED_IN: Record<string, number> = {
  'admissionregistration.k8s.io/v1 MutatingAdmissionPolicy': 36,
  'admissionregistration.k8s.io/v1 MutatingAdmissionPolicyBinding': 36,
  'networking.k8s.io/v1 IPAddress': 33,
  'networking.k8s.io/v1 ServiceCIDR': 33,
  'resource.k8s.io/v1': 34,
  'resource.k8s.io/v1alpha3': 31,
  'resource.k8s.io/v1alpha3 DeviceTaintRule': 33,
  'resource.k8s.io/v1beta1': 32,
  'resource.k8s.io/v1beta2': 33,
  'storage.k8s.io/v1 VolumeAttributesClass': 34,
  'resource.k8s.io/v1beta2 DeviceTaintRule': 36,
  'scheduling.k8s.io/v1alpha1 Workload': 35,
  'scheduling.k8s.io/v1alpha2 Workload': 36,
  'scheduling.k8s.io/v1alpha2 PodGroup': 36,
}

/** The kinds that later releases keep moving to further API versions. */
const MATURING_KINDS = ['DeviceTaintRule', 'PodGroup', 'Workload']

function servingVersion(kind: string): string | undefined {
  return Object.keys(SERVED).find((version) => SERVED[version]?.includes(kind))
}

function replacementFor(apiVersion: string, kind: string): string {
  if (kind === 'PodSecurityPolicy') return 'Pod Security admission'
  const group = groupOf(apiVersion)
  if (MATURING_KINDS.includes(kind)) return 'a later version'
  if (group === 'autoscaling') return 'autoscaling/v2'
  return servingVersion(kind) ?? `${group === 'extensions' ? 'networking.k8s.io' : group}/v1`
}

function releaseIn(releases: Record<string, number>, apiVersion: string, kind: string): number | undefined {
  return own(releases, `${apiVersion} ${kind}`) ?? own(releases, apiVersion)
}

/** The feature gate without which a kind is not served. */
function gateOf(group: string, kind: string, minor: number): Gate | undefined {
  if (group === 'scheduling.k8s.io') return MATURING_KINDS.includes(kind) ? 'GenericWorkload' : undefined
  if (group !== 'resource.k8s.io') return undefined
  if (kind !== 'DeviceTaintRule') return 'DynamicResourceAllocation'
  return minor >= GATES.DRADeviceTaintRules.added ? 'DRADeviceTaintRules' : 'DRADeviceTaints'
}

/** Checks that the release has a version that some release has. False if it refuses that. */
function checkRelease(apiVersion: string, kind: string, added: number, field: Field): boolean {
  const what = `${apiVersion} ${kind}`
  if (!field.needsRelease(added, what)) return false
  const { version, minor } = field.features
  const gate = version && gateOf(groupOf(apiVersion), kind, minor)
  if (gate) field.needsGate(gate, what)
  return true
}

/** Checks that the release serves the kind in this version. False if it refuses that, so the fields are unknown. */
export function checkApiVersion(apiVersion: string, kind: string, root: Field): boolean {
  const group = groupOf(apiVersion)
  const field = root.at('apiVersion')
  const removedIn = releaseIn(REMOVED_IN, apiVersion, kind)
  if (removedIn && removedIn <= root.features.minor) {
    const advice = replacementFor(apiVersion, kind)
    field.refuse(`${apiVersion} ${kind} was removed in Kubernetes 1.${removedIn}; use ${advice}`)
    return false
  }
  const kinds = own(SERVED, apiVersion)
  if (removedIn || kinds?.includes(kind) || own(ADDED_IN, `${apiVersion} ${kind}`))
    return checkRelease(apiVersion, kind, releaseIn(ADDED_IN, apiVersion, kind) ?? 0, field)
  const serving = servingVersion(kind)
  // A custom resource may share a built-in kind's name, but its group has a dot.
  if (!SERVED_GROUPS.has(group) && (group.includes('.') || !serving)) return true

  if (GROWING_GROUPS.includes(group) && MATURING_KINDS.includes(kind))
    return checkRelease(apiVersion, kind, RELEASES.newestRead + 1, field)
  if (GROWING_GROUPS.includes(group) && !serving) return true
  if (serving) {
    field.refuse(`there is no ${kind} in ${describeValue(apiVersion)}; use ${serving}`)
  } else if (kinds) {
    root.at('kind').refuse(`${apiVersion} has no kind ${describeValue(kind)}${didYouMean(kind, kinds)}`)
  } else {
    field.refuse(`there is no API version ${describeValue(apiVersion)}${didYouMean(apiVersion, Object.keys(SERVED))}`)
  }
  return false
}
