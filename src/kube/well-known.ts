export const HOSTNAME_LABEL = 'kubernetes.io/hostname'
export const ZONE_LABEL = 'topology.kubernetes.io/zone'
export const REGION_LABEL = 'topology.kubernetes.io/region'
export const INSTANCE_TYPE_LABEL = 'node.kubernetes.io/instance-type'
export const ARCH_LABEL = 'kubernetes.io/arch'
export const OS_LABEL = 'kubernetes.io/os'
export const OLD_ZONE_LABEL = 'failure-domain.beta.kubernetes.io/zone'
export const OLD_REGION_LABEL = 'failure-domain.beta.kubernetes.io/region'
/** Matches the labels that say where a node is, such as its zone's name and id, and its region. */
export const PLACE_LABEL = /(zone|zone-id|region)$/
export const NAMESPACE_NAME_LABEL = 'kubernetes.io/metadata.name'
export const TEMPLATE_HASH_LABEL = 'pod-template-hash'
export const REVISION_HASH_LABEL = 'controller-revision-hash'
export const POD_NAME_LABEL = 'statefulset.kubernetes.io/pod-name'
export const POD_INDEX_LABEL = 'apps.kubernetes.io/pod-index'
/** A label and an annotation of each pod of an Indexed Job. */
export const COMPLETION_INDEX = 'batch.kubernetes.io/job-completion-index'

export const NOT_READY_TAINT = 'node.kubernetes.io/not-ready'
export const UNREACHABLE_TAINT = 'node.kubernetes.io/unreachable'
export const UNSCHEDULABLE_TAINT = 'node.kubernetes.io/unschedulable'
export const MEMORY_PRESSURE_TAINT = 'node.kubernetes.io/memory-pressure'
export const OUT_OF_SERVICE_TAINT = 'node.kubernetes.io/out-of-service'

export const MIRROR_POD_ANNOTATION = 'kubernetes.io/config.mirror'
export const DELETION_COST_ANNOTATION = 'controller.kubernetes.io/pod-deletion-cost'
export const INDEX_FAILURES_ANNOTATION = 'batch.kubernetes.io/job-index-failure-count'
export const LAST_APPLIED_ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration'
/** stowage's own annotation for a Secret that was listed as metadata only, which differs from one with no keys. */
export const KEYS_UNKNOWN_ANNOTATION = 'stowage.dev/keys-unknown'
/** How long a job runs. */
export const DURATION_ANNOTATION = 'stowage.dev/duration'

export const KUBELET_MAX_PODS = 110

export const DEFAULT_SCHEDULER = 'default-scheduler'

/** The two fields of every kind of affinity. */
export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution'
export const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution'

/** The PriorityClasses that every cluster has, with their values. */
export const SYSTEM_PRIORITIES = { 'system-cluster-critical': 2_000_000_000, 'system-node-critical': 2_000_001_000 }

export const DEFAULT_PREEMPTION_POLICY = 'PreemptLowerPriority'

/** Whether it is the volume that admission gives each pod for its ServiceAccount's token. The name ends at random. */
export function isTokenVolume(name: string | undefined): boolean {
  return name?.startsWith('kube-api-access-') ?? false
}

/** Marks the ResourceClaim that the scheduler has made for a pod's extended resources. */
export const EXTENDED_RESOURCE_CLAIM_ANNOTATION = 'resource.kubernetes.io/extended-resource-claim'

/** Marks an object that stowage makes in order to ask a question. No API server would see it, so none refuses it. */
export const WHAT_IF_ANNOTATION = 'stowage.dev/what-if'
/** The taint with which `survive` takes devices away. */
export const DEVICES_LOST_TAINT = 'stowage.dev/lost'
