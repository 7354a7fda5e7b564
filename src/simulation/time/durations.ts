import { own } from '../../kube/collections.js'
import { parseDuration } from '../../kube/duration.js'
import { InputError } from '../../kube/source.js'
import { DURATION_ANNOTATION } from '../../kube/well-known.js'
import { describeValue } from '../../kube/wording.js'
import type { Workload } from '../workloads/workload.js'

// How long a job runs. A job is a workload that runs to completion, and it may be a part of another, as of a JobSet.

/** Whether the workload is a job, and no part of one. */
export function isWholeJob({ jobRun, parent }: Workload): boolean {
  for (let owner = parent; owner; owner = owner.parent) if (owner.jobRun) return false
  return jobRun !== undefined
}

/** The annotation of the workload's object, or of the Jobs that it would make. */
function annotationOn({ key, metadata, deps }: Workload): string | undefined {
  const entry = deps.cluster.objects.find(key)
  const ofJobs = entry?.kind === 'CronJob' ? entry.object.spec.jobTemplate.metadata : undefined
  const { annotations } = entry?.object.metadata ?? metadata
  return own(ofJobs?.annotations, DURATION_ANNOTATION) ?? own(annotations, DURATION_ANNOTATION)
}

/** A whole job may have the annotation from what made it on a schedule. */
function writtenDurationOf(job: Workload, isWhole: boolean): string | undefined {
  return annotationOn(job) ?? (isWhole && job.parent ? annotationOn(job.root) : undefined)
}

/** The seconds for which a job runs, if anything says so. A part of a job has only its own annotation. */
export function durationOf(job: Workload): number | undefined {
  const isWhole = isWholeJob(job)
  const written = writtenDurationOf(job, isWhole)
  const fallback = isWhole ? job.deps.settings.jobDuration : undefined
  if (written === undefined) return fallback
  const seconds = parseDuration(written)
  if (seconds !== undefined) return seconds
  const fault = `expected seconds or a duration such as 1h30m, found ${describeValue(written)}`
  const { origin } = job.root
  if (origin) throw new InputError(fault, origin.source, ['metadata', 'annotations', DURATION_ANNOTATION])
  // Somebody else's mistake in the cluster must not stop a plan.
  job.deps.cluster.notes.add('bad-duration', `${DURATION_ANNOTATION} of ${job.title} is ignored: ${fault}.`)
  return fallback
}

/** Whether the workload is a job that has yet to end, and something says when it will. */
export function willEnd(workload: Workload): boolean {
  const { state = 'ended', deadline } = workload.jobRun ?? {}
  return state !== 'ended' && (durationOf(workload) ?? deadline) !== undefined
}
