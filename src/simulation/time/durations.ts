import { parseDuration } from '../../kube/duration.js'
import type { Entry, KubeObject } from '../../kube/kinds.js'
import type { CronJobObject } from '../../kube/objects/workloads.js'
import { valueAt } from '../../kube/shape-check.js'
import { type FieldPath, InputError } from '../../kube/source.js'
import { DURATION_ANNOTATION } from '../../kube/well-known.js'
import type { Settings } from '../settings.js'
import { Job, podDeadlineIn } from '../workloads/job.js'
import type { Workload } from '../workloads/workload.js'

// How long a job runs. A job is a workload that runs to completion, and it may be a part of another, as of a JobSet.

/** Whether the workload is a job, and no part of one. */
export function isWholeJob({ jobRun, parent }: Workload): boolean {
  for (let owner = parent; owner; owner = owner.parent) if (owner.jobRun) return false
  return jobRun !== undefined
}

const ON_OBJECT: FieldPath = ['metadata', 'annotations', DURATION_ANNOTATION]

/** Where an object may have the annotation. The first that it has counts. */
function annotationPathsOf({ kind }: KubeObject): FieldPath[] {
  return kind === 'CronJob' ? [['spec', 'jobTemplate', ...ON_OBJECT], ON_OBJECT] : [ON_OBJECT]
}

function annotationOn({ key, deps }: Workload): string | undefined {
  const object = deps.cluster.objects.find(key)?.object
  const written = object && annotationPathsOf(object).map((path) => valueAt(object, path))
  return written?.find((each) => typeof each === 'string')
}

const EXPECTED = 'seconds or a duration such as 1h30m'

/** A whole job may have the annotation from what made it on a schedule. */
function writtenDurationOf(job: Workload, isWhole: boolean): string | undefined {
  return annotationOn(job) ?? (isWhole && job.parent ? annotationOn(job.root) : undefined)
}

/** The seconds for which a job runs, if anything says so. A part of a job has only its own annotation. */
export function durationOf(job: Workload): number | undefined {
  // A hook is ended by its release, which waits for that.
  if (job.origin?.phases) return undefined
  const isWhole = isWholeJob(job)
  const written = writtenDurationOf(job, isWhole)
  const fallback = isWhole ? job.deps.settings.jobDuration : undefined
  if (written === undefined) return fallback
  const seconds = parseDuration(written)
  if (seconds !== undefined) return seconds
  // Somebody else's mistake in the cluster must not stop a plan.
  job.deps.cluster.notes.add(
    'bad-duration',
    `${DURATION_ANNOTATION} of ${job.title} is ignored, since it is not ${EXPECTED}.`,
  )
  return fallback
}

/** Whether the workload is a job that has yet to end, and something says when it will. */
export function willEnd(workload: Workload): boolean {
  const { state = 'ended', deadline } = workload.jobRun ?? {}
  const podDeadline = workload instanceof Job ? podDeadlineIn(workload.spec) : undefined
  return state !== 'ended' && (durationOf(workload) ?? deadline ?? podDeadline) !== undefined
}

/** Whether something says when the Jobs of a CronJob end. */
export function runsEnd(cronJob: CronJobObject, { jobDuration }: Settings): boolean {
  const written = annotationPathsOf(cronJob).some((path) => valueAt(cronJob, path) !== undefined)
  const { spec } = cronJob.spec.jobTemplate
  return written || (jobDuration ?? spec.activeDeadlineSeconds ?? podDeadlineIn(spec)) !== undefined
}

/** Refuses an applied object whose duration cannot be read. */
export function checkDuration({ object, origin }: Entry): void {
  for (const path of annotationPathsOf(object)) {
    const written = valueAt(object, path)
    if (typeof written === 'string' && parseDuration(written) === undefined)
      throw new InputError(`expected ${EXPECTED}`, origin?.source, path)
  }
}
