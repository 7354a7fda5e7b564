// The codes of findings (what goes wrong) and doubts (what could change the verdict). They never change, and
// docs/verdicts.md explains each.

/** The findings that make a command exit 1 by default. */
const FINDING_CODES = [
  'pending',
  'fragmented',
  'short',
  'stalled',
  'lost',
  'refused',
  'blocked',
  'cannot-recreate',
  'resize-pending',
  'node-unavailable',
  'drift-held',
  'never-starts',
] as const

/** The codes that `--fail-on` turns into findings. Some outages, and a preemption under `why`, are findings anyway. */
export const STRICTER_CODES = ['outage', 'budget', 'degraded', 'preemption', 'new-nodes', 'warning'] as const

export const DOUBT_CODES = [
  // What the input lacks.
  'no-pods',
  'one-namespace',
  'no-budgets',
  'no-nodes',
  'forbidden-kind',
  'unread-file',
  'unrendered',
  'absent-node',
  'assumed-namespace',
  'no-priority-classes',
  'no-runtime-classes',
  'no-service-accounts',
  'no-quotas',
  'unknown-conflicts',
  'unknown-field',
  'inferred-runtime-class',
  'config-not-in-dump',
  'storage-not-in-dump',
  'devices-absent',
  'group-not-in-dump',
  'job-not-in-dump',
  'assumed-queue',
  'inferred-owner',
  'unknown-template',
  'unlabelled-nodes',
  'assumed-volume-topology',
  'unknown-instance-types',
  'unknown-pool-size',
  'unread-column',
  // What is not modelled.
  'unknown-scheduler',
  'unknown-schedule',
  'assumed-profile',
  'scheduler-extender',
  'unknown-plugin',
  'mutating-webhook',
  'failing-webhook',
  'eviction-webhook',
  'finalizer',
  'unseen-refusal',
  'pod-security',
  'admin-access',
  'orphans',
  'unfinished-hook',
  'owned-pod',
  'custom-resource',
  'unknown-controller',
  'assumed-secret',
  'pod-autoscaler',
  'autoscaler',
  'autopilot',
  'fargate',
  'kueue',
  'volcano-configuration',
  'network-topology',
  'gang-preemption',
  'autoscaler-and-gang',
  'fit-ignores-gang',
  'devices-unknown',
  'shared-gpus',
  'devices-counters-leak',
  'device-toleration-without-effect',
  'scheduler-disagrees',
  'scheduler-silent',
  'chance',
  'too-many-workloads',
  'cut-short',
] as const

export type StricterCode = (typeof STRICTER_CODES)[number]
export type FindingCode = (typeof FINDING_CODES)[number] | StricterCode
export type DoubtCode = (typeof DOUBT_CODES)[number]

/** What `--allow` takes. `immutable-field` is an error of `check`. */
export type AllowableCode = FindingCode | 'immutable-field' | DoubtCode
export const ALLOWABLE_CODES: readonly AllowableCode[] = [
  ...FINDING_CODES,
  ...STRICTER_CODES,
  'immutable-field',
  ...DOUBT_CODES,
]
