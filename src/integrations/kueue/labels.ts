// The labels, annotations and scheduling gates that Kueue reads and writes.

export const KUEUE_GROUP = 'kueue.x-k8s.io'

export function isKueues(key: string | undefined): boolean {
  return key?.startsWith(`${KUEUE_GROUP}/`) ?? false
}

export const QUEUE_LABEL = `${KUEUE_GROUP}/queue-name`
export const PRIORITY_CLASS_LABEL = `${KUEUE_GROUP}/priority-class`
export const MAX_SECONDS_LABEL = `${KUEUE_GROUP}/max-exec-time-seconds`
export const PREBUILT_LABEL = `${KUEUE_GROUP}/prebuilt-workload-name`
/** On each admitted pod: the name of its pod set. */
export const POD_SET_LABEL = `${KUEUE_GROUP}/podset`
export const LOCAL_QUEUE_LABEL = `${KUEUE_GROUP}/local-queue-name`
export const CLUSTER_QUEUE_LABEL = `${KUEUE_GROUP}/cluster-queue-name`
/** A label, or in later releases an annotation. */
export const POD_GROUP = `${KUEUE_GROUP}/pod-group-name`
export const ADMISSION_GATE = `${KUEUE_GROUP}/admission`

export const MIN_PARALLELISM_ANNOTATION = `${KUEUE_GROUP}/job-min-parallelism`
export const GROUP_SIZE_ANNOTATION = `${KUEUE_GROUP}/pod-group-total-count`
export const FAST_ADMISSION_ANNOTATION = `${KUEUE_GROUP}/pod-group-fast-admission`
export const ELASTIC_ANNOTATION = `${KUEUE_GROUP}/elastic-job`
export const GATED_BY_ANNOTATION = `${KUEUE_GROUP}/admission-gated-by`

export const READ_ANNOTATIONS = [
  MIN_PARALLELISM_ANNOTATION,
  POD_GROUP,
  GROUP_SIZE_ANNOTATION,
  FAST_ADMISSION_ANNOTATION,
  ELASTIC_ANNOTATION,
  GATED_BY_ANNOTATION,
]
