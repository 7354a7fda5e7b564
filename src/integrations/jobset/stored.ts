import { keptAnnotations } from '../../kube/annotations.js'
import { groupBy, own } from '../../kube/collections.js'
import { INFERRED } from '../../kube/inferred.js'
import type { Entry } from '../../kube/kinds.js'
import type { OwnerReference } from '../../kube/objects/meta.js'
import type { JobObject } from '../../kube/objects/workloads.js'
import { slimClaimTemplate } from '../../kube/slim.js'
import { DURATION_ANNOTATION } from '../../kube/well-known.js'
import {
  EXCLUSIVE_ANNOTATION,
  JOB_INDEX_LABEL,
  JOBSET_API_VERSION,
  type JobSetObject,
  type JobSetSpec,
  NODE_SELECTOR_ANNOTATION,
  REPLICATED_JOB_LABEL,
} from './objects.js'

const READ_ON_JOBS = new Set([EXCLUSIVE_ANNOTATION, NODE_SELECTOR_ANNOTATION, DURATION_ANNOTATION])

/** One of the labels that a JobSet gives a Job. A Job that was inferred has it only in its template. */
function labelOfJob({ metadata, spec }: Pick<JobObject, 'metadata' | 'spec'>, key: string): string | undefined {
  return own(metadata.labels, key) ?? own(spec.template.metadata?.labels, key)
}

/** The replicated job and the index of one of a JobSet's Jobs: by its labels, or without them by its name. */
export function placeOfJob(job: Pick<JobObject, 'metadata' | 'spec'>, setName: string) {
  const [, name, index] = /^-(.+)-(\d+)$/.exec(job.metadata.name.slice(setName.length)) ?? []
  return {
    replicatedJob: labelOfJob(job, REPLICATED_JOB_LABEL) ?? name,
    index: Number(labelOfJob(job, JOB_INDEX_LABEL) ?? index) || 0,
  }
}

/** Infers a JobSet from its Jobs. Its order of start-up and its failure policy stay unknown. */
export function jobSetLike({ name, uid }: OwnerReference, dependents: readonly Entry[]): JobSetObject | undefined {
  const jobs = dependents.flatMap((entry) => (entry.kind === 'Job' ? entry.object : []))
  const placeOf = (job: JobObject) => placeOfJob(job, name)
  const replicatedJobs = [...groupBy(jobs, (job) => placeOf(job).replicatedJob)].flatMap(([name, alike]) => {
    const last = alike.reduce((most, job) => Math.max(most, placeOf(job).index), 0)
    return name === undefined ? [] : { name, replicas: last + 1, template: { spec: alike[0]?.spec } }
  })
  if (replicatedJobs.length === 0) return undefined
  const metadata = { name, uid, namespace: jobs[0]?.metadata.namespace, annotations: INFERRED }
  const suspend = jobs.every(({ spec }) => spec.suspend)
  return { apiVersion: JOBSET_API_VERSION, kind: 'JobSet', metadata, spec: { replicatedJobs, suspend } }
}

/** Drops the annotations of the templates of Jobs and claims that nothing reads, since they may hold secrets. */
export function slimJobSetSpec(spec: JobSetSpec | undefined): void {
  for (const { templates } of spec?.volumeClaimPolicies ?? []) templates?.forEach(slimClaimTemplate)
  for (const { template } of spec?.replicatedJobs ?? []) {
    if (template?.metadata)
      template.metadata.annotations &&= keptAnnotations(template.metadata.annotations, READ_ON_JOBS)
  }
}
