import { fields, fieldsWith, flag, type Infer, integer, intOrString, list, text, textMap, timestamp } from './fields.js'
import { condition, header, labelSelector, templateMetadata } from './meta.js'
import { claimTemplate, podTemplate } from './pod.js'

// The fields of Kubernetes' own workloads that scheduling reads. `fields` takes optional fields, and `fieldsWith` takes
// the required ones first.

const template = { template: podTemplate }
const replicated = { replicas: integer, selector: labelSelector, minReadySeconds: integer }
const strategy = fields({
  type: text,
  rollingUpdate: fields({ maxSurge: intOrString, maxUnavailable: intOrString, partition: integer }),
})

export const deployment = fieldsWith(
  { ...header, spec: fieldsWith(template, { ...replicated, strategy, paused: flag }) },
  {},
)
export type DeploymentObject = Infer<typeof deployment>

/** The API lets a ReplicaSet have no template. */
export const replicaSet = fieldsWith({ ...header, spec: fields({ ...template, ...replicated }) }, {})
export type ReplicaSetObject = Infer<typeof replicaSet>

export const replicationController = fieldsWith(
  { ...header, spec: fieldsWith(template, { ...replicated, selector: textMap }) },
  {},
)
export type ReplicationControllerObject = Infer<typeof replicationController>

export const statefulSet = fieldsWith(
  {
    ...header,
    spec: fieldsWith(template, {
      ...replicated,
      serviceName: text,
      podManagementPolicy: text,
      updateStrategy: strategy,
      ordinals: fields({ start: integer }),
      volumeClaimTemplates: list(claimTemplate),
    }),
  },
  { status: fields({ currentRevision: text, updateRevision: text }) },
)
export type StatefulSetObject = Infer<typeof statefulSet>

export const daemonSet = fieldsWith(
  {
    ...header,
    spec: fieldsWith(template, { selector: labelSelector, minReadySeconds: integer, updateStrategy: strategy }),
  },
  {},
)
export type DaemonSetObject = Infer<typeof daemonSet>

export const controllerRevision = fieldsWith(header, { revision: integer, data: fields({ spec: fields(template) }) })

export const jobFields = {
  parallelism: integer,
  completions: integer,
  completionMode: text,
  activeDeadlineSeconds: integer,
  backoffLimit: integer,
  backoffLimitPerIndex: integer,
  maxFailedIndexes: integer,
  suspend: flag,
  manualSelector: flag,
  podReplacementPolicy: text,
  // Rules on exit codes are left out, since no container exits with an error here.
  podFailurePolicy: fields({ rules: list(fields({ action: text, onPodConditions: list(condition) })) }),
}
const jobSpec = fieldsWith(template, jobFields)

export const job = fieldsWith(
  { ...header, spec: jobSpec },
  {
    status: fields({
      startTime: timestamp,
      succeeded: integer,
      failed: integer,
      completedIndexes: text,
      failedIndexes: text,
      conditions: list(condition),
    }),
  },
)
export type JobObject = Infer<typeof job>

export const cronJob = fieldsWith(
  {
    ...header,
    spec: fieldsWith(
      { jobTemplate: fieldsWith({ spec: jobSpec }, { metadata: templateMetadata }) },
      { suspend: flag, schedule: text, timeZone: text, concurrencyPolicy: text, startingDeadlineSeconds: integer },
    ),
  },
  { status: fields({ lastScheduleTime: timestamp }) },
)
export type CronJobObject = Infer<typeof cronJob>
