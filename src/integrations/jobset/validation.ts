import { LAST_APPLIED } from '../../kube/apply/managed-fields.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry, ImmutableTemplate } from '../../kube/kinds.js'
import type { PodSpec, PodTemplate } from '../../kube/objects/pod.js'
import { type JobObject, jobFields } from '../../kube/objects/workloads.js'
import { areEqual } from '../../kube/overlay.js'
import { valueAt } from '../../kube/shape-check.js'
import { type FieldPath, isWithin } from '../../kube/source.js'
import { specDigest } from '../../kube/spec-digest.js'
import { couldHaveMade, Template } from '../../kube/template.js'
import type { Comparison } from '../../kube/template-digests.js'
import { Field, type Refusal } from '../../kube/validation/field.js'
import { checkKept, RECREATE } from '../../kube/validation/updates.js'
import { checkJob } from '../../kube/validation/workloads.js'
import { jobNameOf, replicasOf, withDefaults } from './jobs.js'
import { type JobSetObject, type JobSetSpec, type ReplicatedJob, replicatedJobsOf } from './objects.js'

const LONGEST_NAME = 63
const RANDOM_SUFFIX = '-abcde'
const ACTIONS = ['FailJobSet', 'RestartJobSet', 'RestartJob'].flatMap((action) =>
  action === 'FailJobSet' ? action : [action, `${action}AndIgnoreMaxRestarts`],
)
const REASONS = [
  'BackoffLimitExceeded',
  'DeadlineExceeded',
  'FailedIndexes',
  'MaxFailedIndexesExceeded',
  'PodFailurePolicy',
]

/** Checks the names of a replicated job's Jobs and pods, which have to be DNS labels. */
function checkNames(setName: string, replicatedJob: ReplicatedJob, field: Field): void {
  const { completions, completionMode = 'Indexed' } = replicatedJob.template?.spec ?? {}
  const job = jobNameOf({ name: setName }, replicatedJob, replicasOf(replicatedJob) - 1)
  const hasIndexes = completionMode === 'Indexed' && completions !== undefined
  const longest = hasIndexes ? `${job}-${completions - 1}${RANDOM_SUFFIX}` : job
  if (longest.length > LONGEST_NAME) field.refuse(`gives names such as ${longest}, past ${LONGEST_NAME} characters`)
  else if (!/^[a-z][-a-z0-9]*$/.test(longest)) field.refuse(`gives names such as ${longest}, which is no DNS label`)
}

export function checkJobSet({ metadata, spec = {} }: JobSetObject, root: Field): void {
  const { replicatedJobs = [], startupPolicy, failurePolicy } = spec
  const field = root.at('spec')
  const names = replicatedJobs.map(({ name }) => name)
  field.at('replicatedJobs').distinct(replicatedJobs, ({ name }) => name)
  field.at('replicatedJobs').each(replicatedJobs, (replicatedJob, at) => {
    const known = names.slice(0, replicatedJobs.indexOf(replicatedJob) + 1)
    at.at('replicas').between(replicatedJob.replicas, 0)
    // The API server shortens a name that it generates.
    if (!('generateName' in metadata)) checkNames(metadata.name, replicatedJob, at.at('name'))
    at.at('dependsOn').each(replicatedJob.dependsOn, ({ name = '', status = '' }, dependency) => {
      dependency.at('status').oneOf(status, ['Ready', 'Complete'])
      if (known.length === 1 || !known.includes(name))
        dependency.at('name').refuse('must name an earlier replicated job')
      if (startupPolicy?.startupPolicyOrder === 'InOrder') dependency.refuse('cannot be used with the order InOrder')
    })
  })
  field.at('startupPolicy', 'startupPolicyOrder').oneOf(startupPolicy?.startupPolicyOrder, ['AnyOrder', 'InOrder'])
  field.at('failurePolicy', 'rules').each(failurePolicy?.rules, (rule, at) => {
    at.at('action').oneOf(rule.action ?? '', ACTIONS)
    at.at('onJobFailureReasons').each(rule.onJobFailureReasons, (reason, each) => each.oneOf(reason, REASONS))
    at.at('targetReplicatedJobs').each(rule.targetReplicatedJobs, (name, each) => each.oneOf(name, names))
  })
}

const POD_SPEC: FieldPath = ['spec', 'template', 'spec']

/**
 * Why the API server refuses a Job that the controller makes. The JobSet's webhook does not look at that. Unless the
 * template `isWhole`, it has lost fields that the rules for pods need.
 */
export function jobRefusals(job: JobObject, isWhole: boolean, features?: Field['features']): Refusal[] {
  const isSure = ({ path }: Refusal) => isWhole || !isWithin(path, POD_SPEC) || path.at(-1) === 'restartPolicy'
  return Field.judge((root) => checkJob(job, root), features).refusals.filter(isSure)
}

function failurePolicyOf({ failurePolicy }: JobSetSpec): unknown {
  const { maxRestarts = 0, restartStrategy = 'Recreate', rules = [] } = failurePolicy ?? {}
  const read = rules.map(({ action, onJobFailureReasons = [], targetReplicatedJobs = [] }) => [
    action,
    onJobFailureReasons,
    targetReplicatedJobs,
  ])
  return [maxRestarts, restartStrategy, read]
}

export function checkJobSetUpdate({ spec: was = {} }: JobSetObject, { spec = {} }: JobSetObject, root: Field): void {
  const field = root.at('spec')
  checkKept(was.managedBy, spec.managedBy, field.at('managedBy'))
  // The rules for these two compare only what both versions have.
  if (was.startupPolicy && spec.startupPolicy) {
    const at = field.at('startupPolicy', 'startupPolicyOrder')
    checkKept(was.startupPolicy.startupPolicyOrder, spec.startupPolicy.startupPolicyOrder, at)
  }
  if (was.failurePolicy && spec.failurePolicy && !areEqual(failurePolicyOf(was), failurePolicyOf(spec)))
    field.at('failurePolicy').refuse(`cannot change; ${RECREATE}`)
}

/** A replicated job without its pod template, by the paths of its fields. */
function fieldsOf(replicatedJob: ReplicatedJob): [FieldPath, unknown][] {
  const { name, groupName = 'default', dependsOn = [], template } = withDefaults(replicatedJob)
  const ofJob = Object.keys(jobFields).filter((key) => key !== 'podFailurePolicy')
  return [
    [['name'], name],
    [['replicas'], replicasOf(replicatedJob)],
    [['groupName'], groupName],
    [['dependsOn'], dependsOn],
    [['template', 'spec', 'podFailurePolicy'], template?.spec?.podFailurePolicy?.rules?.map(({ action }) => action)],
    ...ofJob.map((key): [FieldPath, unknown] => [['template', 'spec', key], valueAt(template, ['spec', key])]),
  ]
}

/** Whether the apply sends the whole list, and so removes the defaults in it. Helm sends only a list that has changed. */
function removesDefaults({ origin, managedFields }: Entry<'JobSet'>): boolean {
  return !origin?.previous && !origin?.isStripped && managedFields?.().at(-1)?.manager === LAST_APPLIED
}

function compareTemplates(stored: Entry<'JobSet'>, applied: Entry<'JobSet'>, path: FieldPath): Comparison {
  const entries = [stored, applied]
  const isSuspended = entries.some(({ object }) => object.spec?.suspend)
  const mutable = isSuspended ? { nodeSelector: undefined, tolerations: undefined, schedulingGates: undefined } : {}
  const fixedSpec = (spec: PodSpec = {}) => ({ ...spec, restartPolicy: spec.restartPolicy || 'OnFailure', ...mutable })
  const templateIn = (object: unknown) => (valueAt(object, path) ?? {}) as PodTemplate
  const [was, now] = entries.map(({ object }) => templateIn(object)) as [PodTemplate, PodTemplate]
  if (!isSuspended && !areEqual(was.metadata?.labels ?? {}, now.metadata?.labels ?? {})) return 'changed'
  if (stored.document && applied.document) {
    const [before, after] = entries.map(({ document }) => specDigest(fixedSpec(templateIn(document?.()).spec)))
    return before === after ? 'same' : 'changed'
  }
  const position = path[2] as number
  const [before, after] = entries.map(({ digests }) => digests?.[position]?.spec)
  if (before !== undefined && before === after) return 'same'
  const digestsTell = before && after && !isSuspended && was.spec?.restartPolicy === now.spec?.restartPolicy
  if (digestsTell) return 'changed'
  return new Template({ spec: fixedSpec(was.spec) }).compareSpec(new Template({ spec: fixedSpec(now.spec) }))
}

const TEMPLATE_IS_FIXED = `a JobSet's pod template cannot change; ${RECREATE}`

/** For a JobSet that was inferred from its Jobs, which have more than it wrote. A likeness proves nothing. */
function comparedWithJobs(inferred: JobSetObject, applied: JobSetObject): ImmutableTemplate[] {
  const isSuspended = inferred.spec?.suspend || applied.spec?.suspend
  return replicatedJobsOf(applied).map(({ name, template }, position) => {
    const running = replicatedJobsOf(inferred).find((each) => each.name === name)?.template?.spec?.template?.spec
    const differs = running && !isSuspended && !couldHaveMade(template?.spec?.template ?? {}, running)
    const path = ['spec', 'replicatedJobs', position, 'template', 'spec', 'template']
    return { comparison: differs ? 'changed' : 'unknown', path, message: TEMPLATE_IS_FIXED }
  })
}

/** Nothing in `replicatedJobs` can change, but where and when the pods of a suspended JobSet are scheduled. */
export function immutableJobs(stored: Entry<'JobSet'>, applied: Entry<'JobSet'>): ImmutableTemplate[] {
  const [was, now] = [replicatedJobsOf(stored.object), replicatedJobsOf(applied.object)]
  const changed = (path: FieldPath, message = `cannot change; ${RECREATE}`): ImmutableTemplate[] => [
    { comparison: 'changed', path: ['spec', 'replicatedJobs', ...path], message },
  ]
  if (isInferred(stored.object.metadata)) return comparedWithJobs(stored.object, applied.object)
  if (was.length !== now.length) return changed([])
  return now.flatMap((fresh, position) => {
    const old = was[position] as ReplicatedJob
    const before = fieldsOf(old)
    const [differing] = fieldsOf(fresh).find(([, value], at) => !areEqual(value, before[at]?.[1])) ?? []
    if (differing) return changed([position, ...differing])
    const defaulted = [['completionMode'], ['template', 'spec', 'restartPolicy']].map((at) => [
      'template',
      'spec',
      ...at,
    ])
    const omitted = defaulted.find((path) => valueAt(old, path) !== undefined && valueAt(fresh, path) === undefined)
    const path = ['spec', 'replicatedJobs', position, 'template', 'spec', 'template']
    const comparison = compareTemplates(stored, applied, path)
    if (omitted && comparison !== 'changed' && removesDefaults(applied)) {
      const message = `gets its default only on creation, and cannot change: write ${omitted.at(-1)}: ${valueAt(old, omitted)}, or apply with --server-side`
      return changed([position, ...omitted], message)
    }
    return { comparison, path, message: TEMPLATE_IS_FIXED }
  })
}
