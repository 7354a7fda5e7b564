// The labels, annotations and scheduling gates that Kueue reads and writes.

export const KUEUE_GROUP = 'kueue.x-k8s.io'

export const QUEUE_LABEL = `${KUEUE_GROUP}/queue-name`
export const PRIORITY_CLASS_LABEL = `${KUEUE_GROUP}/priority-class`
/** On each admitted pod: the name of its pod set. */
export const POD_SET_LABEL = `${KUEUE_GROUP}/podset`
export const MIN_PARALLELISM_ANNOTATION = `${KUEUE_GROUP}/job-min-parallelism`
export const ADMISSION_GATE = `${KUEUE_GROUP}/admission`
