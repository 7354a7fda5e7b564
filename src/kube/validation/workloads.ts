import type { LabelSelector } from '../objects/meta.js'
import type { PodTemplate } from '../objects/pod.js'
import type {
  CronJobObject,
  DaemonSetObject,
  DeploymentObject,
  JobObject,
  ReplicaSetObject,
  ReplicationControllerObject,
  StatefulSetObject,
} from '../objects/workloads.js'
import { formatRequirements, requirementsOf, selects } from '../selectors.js'
import type { Field } from './field.js'
import { checkTemplate } from './pod.js'
import { checkLabelSelector } from './selectors.js'
import { checkVolumeClaim } from './storage.js'
import { checkDaemonSetStrategy, checkDeploymentStrategy, checkStatefulSetStrategy } from './strategies.js'
import { dnsLabel } from './syntax.js'

const DEFAULT_PROGRESS_DEADLINE = 600
const LONGEST_JOB_NAME = 63
const GENERATED_JOB_LABEL = /^(batch\.kubernetes\.io\/)?(controller-uid|job-name)$/

/** Validation sees an applied object whole, with the fields that its schema leaves out. */
type JobSpec = JobObject['spec'] & { selector?: LabelSelector }

function checkOwnSelector(selector: LabelSelector | undefined, template: PodTemplate, field: Field): void {
  const requirements = requirementsOf(selector ?? {})
  checkLabelSelector(selector, field.at('selector'))
  if (requirements.length === 0) {
    field.at('selector').refuse("needs at least one label of the template's")
  } else if (!selects(selector, template.metadata?.labels)) {
    field.at('template', 'metadata', 'labels').refuse(`do not match the selector ${formatRequirements(requirements)}`)
  }
}

/** Checks the fields that all controllers of long-running pods have in common. */
function checkLongRunning(spec: ReplicaSetObject['spec'], field: Field, checksPodSpec = true): void {
  const { template = {} } = spec
  const podSpec = field.at('template', 'spec')
  field.at('replicas').between(spec.replicas, 0)
  field.at('minReadySeconds').between(spec.minReadySeconds, 0)
  checkOwnSelector(spec.selector, template, field)
  checkTemplate(template, field.at('template'), checksPodSpec)
  if (template.spec?.restartPolicy === 'Never' || template.spec?.restartPolicy === 'OnFailure') {
    podSpec.at('restartPolicy').refuse('must be Always: only a Job or a bare Pod may finish')
  }
  if (template.spec?.activeDeadlineSeconds !== undefined) {
    podSpec.at('activeDeadlineSeconds').refuse('can be set only for a Job or a bare Pod')
  }
}

export function checkReplicaSet({ spec }: Pick<ReplicaSetObject, 'spec'>, root: Field): void {
  checkLongRunning(spec, root.at('spec'))
}

export function checkReplicationController({ spec }: ReplicationControllerObject, root: Field): void {
  const hasSelector = Object.keys(spec.selector ?? {}).length > 0
  const matchLabels = hasSelector ? spec.selector : spec.template.metadata?.labels
  checkLongRunning({ ...spec, selector: { matchLabels } }, root.at('spec'))
}

export function checkDeployment(deployment: DeploymentObject, root: Field): void {
  const spec: DeploymentObject['spec'] & { progressDeadlineSeconds?: number; revisionHistoryLimit?: number } =
    deployment.spec
  checkLongRunning(spec, root.at('spec'))
  checkDeploymentStrategy(spec.strategy ?? {}, root.at('spec', 'strategy'))
  const { minReadySeconds = 0, progressDeadlineSeconds = DEFAULT_PROGRESS_DEADLINE, revisionHistoryLimit } = spec
  root.at('spec', 'revisionHistoryLimit').between(revisionHistoryLimit, 0)
  if (progressDeadlineSeconds <= minReadySeconds) {
    root
      .at('spec', 'progressDeadlineSeconds')
      .refuse(`must be above minReadySeconds (${minReadySeconds}), and is ${progressDeadlineSeconds}`)
  }
}

export function checkDaemonSet({ spec }: DaemonSetObject, root: Field): void {
  checkLongRunning(spec, root.at('spec'))
  checkDaemonSetStrategy(spec.updateStrategy ?? {}, root.at('spec', 'updateStrategy'))
}

export function checkStatefulSet({ spec }: StatefulSetObject, root: Field): void {
  const field = root.at('spec')
  const { checksServiceNameOfStatefulSet, checksTemplatesOfStatefulSet } = root.features
  checkLongRunning(spec, field, checksTemplatesOfStatefulSet)
  checkStatefulSetStrategy(spec.updateStrategy ?? {}, field.at('updateStrategy'))
  field.at('podManagementPolicy').oneOf(spec.podManagementPolicy || undefined, ['OrderedReady', 'Parallel'])
  field
    .at('serviceName')
    .checkedIf(checksServiceNameOfStatefulSet)
    .follows(spec.serviceName || undefined, dnsLabel)
  field
    .at('volumeClaimTemplates')
    .checkedIf(checksTemplatesOfStatefulSet)
    .each(spec.volumeClaimTemplates, checkVolumeClaim)
  field.at('ordinals', 'start').between(spec.ordinals?.start, 0)
}

function checkJobSpec(spec: JobSpec, field: Field): void {
  const { template, podFailurePolicy } = spec
  for (const count of ['parallelism', 'completions', 'backoffLimit'] as const) field.at(count).between(spec[count], 0)
  field.at('completionMode').oneOf(spec.completionMode, ['NonIndexed', 'Indexed'])
  field
    .at('podReplacementPolicy')
    .oneOf(spec.podReplacementPolicy, podFailurePolicy ? ['Failed'] : ['TerminatingOrFailed', 'Failed'])
  checkTemplate(template, field.at('template'))
  field
    .at('template', 'spec', 'restartPolicy')
    .oneOf(template.spec?.restartPolicy ?? '', podFailurePolicy ? ['Never'] : ['OnFailure', 'Never'])
}

function checkIndexed(spec: JobSpec, completions: number | undefined, field: Field): void {
  if (spec.completionMode === 'Indexed' && completions === undefined) {
    field.at('completions').refuse('is needed with completionMode Indexed')
  }
}

function checkJobSelector({ selector, manualSelector, template }: JobSpec, field: Field): void {
  const requirements = requirementsOf(selector ?? {})
  if (manualSelector) {
    // A selector is required. Unlike that of other workloads, it may be empty and so select every pod.
    if (!selector || requirements.length > 0) checkOwnSelector(selector, template, field)
  } else if (requirements.some(({ key }) => !GENERATED_JOB_LABEL.test(key))) {
    field.at('selector').refuse('must be left out, since the server makes one, unless manualSelector is true')
  }
}

export function checkJob({ metadata, spec }: JobObject, root: Field): void {
  const field = root.at('spec')
  checkJobSpec(spec, field)
  checkJobSelector(spec, field)
  // With neither count given, both default to 1.
  checkIndexed(spec, spec.parallelism === undefined ? 1 : spec.completions, field)
  // The API server shortens a name that it generates.
  if (!spec.manualSelector && metadata.name.length > LONGEST_JOB_NAME && !('generateName' in metadata)) {
    root.at('metadata', 'name').refuse(`must be at most ${LONGEST_JOB_NAME} characters long: pods carry it as a label`)
  }
}

export function checkCronJob(cronJob: CronJobObject, root: Field): void {
  const spec: JobSpec = cronJob.spec.jobTemplate.spec
  const field = root.at('spec', 'jobTemplate', 'spec')
  checkJobSpec(spec, field)
  // The API server gives a Job's template no default counts.
  checkIndexed(spec, spec.completions, field)
  for (const key of ['selector', 'manualSelector'] as const) {
    if (spec[key]) field.at(key).refuse('must be left out: each Job gets a selector of its own')
  }
}
