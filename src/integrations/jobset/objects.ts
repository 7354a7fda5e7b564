import { fields, fieldsWith, flag, type Infer, integer, list, text, texts } from '../../kube/objects/fields.js'
import { condition, hasCondition, header, templateMetadata } from '../../kube/objects/meta.js'
import { claimTemplate, podTemplate } from '../../kube/objects/pod.js'
import { jobFields } from '../../kube/objects/workloads.js'

// The fields of a JobSet that scheduling reads, and the labels and annotations of its controller.

export const LABEL_PREFIX = 'jobset.sigs.k8s.io/'
export const NAME_LABEL = `${LABEL_PREFIX}jobset-name`
export const REPLICATED_JOB_LABEL = `${LABEL_PREFIX}replicatedjob-name`
export const JOB_INDEX_LABEL = `${LABEL_PREFIX}job-index`
export const JOB_KEY_LABEL = `${LABEL_PREFIX}job-key`
export const PRIORITY_LABEL = `${LABEL_PREFIX}priority`
export const EXCLUSIVE_ANNOTATION = `alpha.${LABEL_PREFIX}exclusive-topology`
export const NODE_SELECTOR_ANNOTATION = `alpha.${LABEL_PREFIX}node-selector`

export const jobTemplate = fields({ metadata: templateMetadata, spec: fields({ ...jobFields, template: podTemplate }) })

const replicatedJob = fieldsWith(
  { name: text },
  { groupName: text, replicas: integer, template: jobTemplate, dependsOn: list(fields({ name: text, status: text })) },
)
export type ReplicatedJob = Infer<typeof replicatedJob>

const failureRule = fields({
  action: text,
  onJobFailureReasons: texts,
  onJobFailureMessagePatterns: texts,
  targetReplicatedJobs: texts,
})
export type FailureRule = Infer<typeof failureRule>

export const jobSetSpec = fields({
  replicatedJobs: list(replicatedJob),
  network: fields({ enableDNSHostnames: flag, subdomain: text }),
  failurePolicy: fields({ maxRestarts: integer, restartStrategy: text, rules: list(failureRule) }),
  startupPolicy: fields({ startupPolicyOrder: text }),
  volumeClaimPolicies: list(fields({ templates: list(claimTemplate), retentionPolicy: fields({ whenDeleted: text }) })),
  suspend: flag,
  managedBy: text,
})
export type JobSetSpec = Infer<typeof jobSetSpec>

const status = fields({
  conditions: list(condition),
  restarts: integer,
  restartsCountTowardsMax: integer,
  terminalState: text,
  replicatedJobsStatus: list(fields({ name: text, succeeded: integer, jobRestartsCountTowardsMax: list(integer) })),
})

export const jobSet = fieldsWith(header, { spec: jobSetSpec, status })
export type JobSetObject = Infer<typeof jobSet>

declare module '../../kube/kinds.js' {
  interface ObjectTypes {
    JobSet: JobSetObject
  }
}

export const JOBSET_API_VERSION = 'jobset.x-k8s.io/v1alpha2'

export function replicatedJobsOf({ spec }: JobSetObject): ReplicatedJob[] {
  return spec?.replicatedJobs ?? []
}

export function hasEnded({ status }: JobSetObject): boolean {
  return Boolean(status?.terminalState) || hasCondition(status?.conditions, 'Completed', 'Failed')
}

/** Whether the JobSet controller leaves the object to another, such as MultiKueue's. */
export function isManagedElsewhere({ spec }: JobSetObject): boolean {
  return spec?.managedBy !== undefined && spec.managedBy !== `${LABEL_PREFIX}jobset-controller`
}
