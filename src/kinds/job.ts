import type { Pod } from '../cluster/pod.js'
import { keptAnnotations } from '../kube/annotations.js'
import { distinct } from '../kube/collections.js'
import type { Entry, ImmutableTemplate } from '../kube/kinds.js'
import type { JobObject } from '../kube/objects/workloads.js'
import { cronJob, job } from '../kube/objects/workloads.js'
import { Template } from '../kube/template.js'
import type { Field } from '../kube/validation/field.js'
import { struct } from '../kube/validation/layout.js'
import { controlled, withSpecAndStatus } from '../kube/validation/layouts/objects.js'
import { metadata } from '../kube/validation/layouts/pod.js'
import { shortName } from '../kube/validation/syntax.js'
import { checkKept, RECREATE } from '../kube/validation/updates.js'
import { checkCronJob, checkJob } from '../kube/validation/workloads.js'
import { COMPLETION_INDEX } from '../kube/well-known.js'
import { kubectl } from '../questions/fixes/changes/commands.js'
import type { KindDefinition } from '../questions/integration.js'
import type { GuessedOwner } from '../simulation/integration.js'
import { storedIndexOf } from '../simulation/workloads/completion-indexes.js'
import { CronJob } from '../simulation/workloads/cron-job.js'
import { Job } from '../simulation/workloads/job.js'
import type { Workload, WorkloadDeps } from '../simulation/workloads/workload.js'

const jobSpec = struct(
  {
    string: 'completionMode managedBy podReplacementPolicy',
    int32: 'parallelism completions backoffLimit backoffLimitPerIndex maxFailedIndexes ttlSecondsAfterFinished',
    int64: 'activeDeadlineSeconds',
    boolean: 'manualSelector suspend',
    object: 'podFailurePolicy successPolicy',
  },
  controlled,
)

const cronJobSpec = struct(
  {
    string: 'schedule timeZone concurrencyPolicy',
    int32: 'failedJobsHistoryLimit successfulJobsHistoryLimit',
    int64: 'startingDeadlineSeconds',
    boolean: 'suspend',
  },
  { jobTemplate: struct({}, { metadata, spec: jobSpec }) },
)

const jobLayout = withSpecAndStatus(jobSpec)
const cronJobLayout = withSpecAndStatus(cronJobSpec)

function checkImmutableFields({ spec: was }: JobObject, { spec }: JobObject, root: Field): void {
  const field = root.at('spec')
  checkKept(was.completionMode ?? 'NonIndexed', spec.completionMode ?? 'NonIndexed', field.at('completionMode'))
  if (was.completionMode !== 'Indexed' && was.completions !== undefined) {
    // The default is 1, unless parallelism is set.
    checkKept(
      was.completions,
      spec.completions ?? (spec.parallelism === undefined ? 1 : undefined),
      field.at('completions'),
    )
  }
}

function immutableTemplates(stored: Entry<'Job'>, applied: Entry<'Job'>): ImmutableTemplate[] {
  // A suspended Job's scheduling fields may change, and a digest cannot tell that from any other change.
  if (stored.object.spec.suspend) return []
  const comparison = Template.of(stored).compareSpec(Template.of(applied))
  return [{ comparison, path: ['spec', 'template'], message: `a Job's pod template cannot change; ${RECREATE}` }]
}

/** Infers a Job from its pods. If they have indexes, the lower ones that no pod has are taken to have succeeded. */
function inferFromPods(guess: GuessedOwner, pods: readonly Pod[]): JobObject {
  const { template, replicas: parallelism } = guess.spec
  const indexes = distinct(pods.flatMap((pod) => storedIndexOf(pod) ?? [])).sort((a, b) => a - b)
  if (indexes.length === 0) return { ...guess, spec: { template, parallelism } }
  const gaps = indexes.flatMap((index, position) => {
    const first = (indexes[position - 1] ?? -1) + 1
    return first < index ? `${first}-${index - 1}` : []
  })
  const { [COMPLETION_INDEX]: _index, ...labels } = template.metadata?.labels ?? {}
  const completions = (indexes.at(-1) ?? 0) + 1
  return {
    ...guess,
    spec: { template: { ...template, metadata: { labels } }, parallelism, completions, completionMode: 'Indexed' },
    status: { completedIndexes: gaps.join() },
  }
}

export const JOB: KindDefinition<'Job'> = {
  id: 'Job',
  group: 'batch',
  kind: 'Job',
  plural: 'jobs',
  namespaced: true,
  schema: job,
  podSets: ({ spec }) => [{ path: ['spec', 'template'], count: spec.parallelism ?? 1 }],
  isBatch: true,
  keptWithoutBase: [
    ['spec', 'completions'],
    ['spec', 'completionMode'],
  ],
  layout: () => jobLayout,
  validate: checkJob,
  validateUpdate: checkImmutableFields,
  immutableTemplates,
  controller: (deps, entry) => new Job(deps, entry),
  timestamps: ({ status }) => [status?.startTime],
  inferFromPods,
  mutableFields: /^spec\.parallelism/,
}

/**
 * The workload for a CronJob. An applied one is simulated as one run of its Job; one from the dump does not run.
 * Under `until` both fire by their schedules instead, and own their Jobs.
 */
function workloadOf(
  deps: WorkloadDeps,
  entry: Entry<'CronJob'>,
  before: Entry<'CronJob'> | undefined,
): Workload | undefined {
  if (deps.settings.until !== undefined) return new CronJob(deps, entry)
  if (!entry.origin) return undefined
  const run = new Job(deps, entry)
  if (before) run.journal.set(run, 'isChanged', run.isChange(Template.of(before).compare(Template.of(entry))))
  return run
}

export const CRON_JOB: KindDefinition<'CronJob'> = {
  id: 'CronJob',
  group: 'batch',
  kind: 'CronJob',
  plural: 'cronjobs',
  namespaced: true,
  schema: cronJob,
  slim({ spec: { jobTemplate } }, read) {
    const { labels, annotations = {} } = jobTemplate.metadata ?? {}
    const kept = keptAnnotations(annotations, read)
    jobTemplate.metadata = (labels ?? kept) && { labels, annotations: kept }
  },
  podSets: ({ spec }) => [
    { path: ['spec', 'jobTemplate', 'spec', 'template'], count: spec.jobTemplate.spec.parallelism ?? 1 },
  ],
  isBatch: true,
  layout: () => cronJobLayout,
  nameSyntax: shortName(52, 'since its Jobs get a suffix'),
  validate: checkCronJob,
  suspendPath: ['spec', 'jobTemplate', 'spec', 'suspend'],
  controller: workloadOf,
  timestamps: ({ status }) => [status?.lastScheduleTime],
  whenForbidden: { risk: 'an applied CronJob counts as new', concerns: () => false, changesInDoubt: [] },
  commandsAfterPatch: ({ shape: { namespace, controller } }) =>
    controller ? [kubectl('delete', 'job', '-n', namespace, controller.name)] : [],
}
