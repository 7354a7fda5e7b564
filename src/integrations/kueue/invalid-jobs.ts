import { own } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { valueAt } from '../../kube/shape-check.js'
import { GatedPods, groupNameOf } from './jobs/gated-pods.js'
import type { QueuedJob } from './jobs/queued-job.js'
import { SuspendedJob } from './jobs/suspended-job.js'
import {
  ELASTIC_ANNOTATION,
  GROUP_SIZE_ANNOTATION,
  MAX_SECONDS_LABEL,
  MIN_PARALLELISM_ANNOTATION,
  POD_GROUP,
} from './labels.js'

// The jobs that Kueue makes no Workload for. Its webhooks refuse most of them.

const MOST_POD_SETS = 18

function isCount(written: string, below = Number.POSITIVE_INFINITY): boolean {
  return /^\+?\d+$/.test(written) && Number(written) > 0 && Number(written) < below
}

function ofPods({ metadata }: QueuedJob): string | undefined {
  const size = own(metadata.annotations, GROUP_SIZE_ANNOTATION)
  if ((groupNameOf(metadata) === undefined) !== (size === undefined))
    return `a pod needs both ${POD_GROUP} and ${GROUP_SIZE_ANNOTATION}, or neither`
  return size === undefined || isCount(size) ? undefined : `${GROUP_SIZE_ANNOTATION} must be a whole number above 0`
}

function ofBatchJob(entry: Entry, { metadata }: QueuedJob): string | undefined {
  const least = own(metadata.annotations, MIN_PARALLELISM_ANNOTATION)
  if (least === undefined || (entry.kind !== 'Job' && entry.kind !== 'CronJob')) return undefined
  const spec = entry.kind === 'Job' ? entry.object.spec : entry.object.spec.jobTemplate.spec
  const { parallelism = 1, completions = parallelism } = spec
  const pods = Math.min(parallelism, completions)
  return isCount(least, pods)
    ? undefined
    : `${MIN_PARALLELISM_ANNOTATION} must be a whole number above 0 and below ${pods}, the pods that it runs at once`
}

const RAY_CLUSTER_PATHS: Readonly<Record<string, string[]>> = {
  RayCluster: ['spec'],
  RayJob: ['spec', 'rayClusterSpec'],
  RayService: ['spec', 'rayClusterConfig'],
}

function ofRay({ kind, object }: Entry, { metadata }: QueuedJob): string | undefined {
  const path = own(RAY_CLUSTER_PATHS, kind)
  const cluster = path && valueAt(object, path)
  if (!cluster) return undefined
  if (kind === 'RayJob' && !valueAt(object, ['spec', 'shutdownAfterJobFinishes']))
    return 'a RayJob in a queue needs shutdownAfterJobFinishes: true'
  return valueAt(cluster, ['enableInTreeAutoscaling']) && own(metadata.annotations, ELASTIC_ANNOTATION) !== 'true'
    ? `enableInTreeAutoscaling needs the annotation ${ELASTIC_ANNOTATION}: "true"`
    : undefined
}

/** What Kueue finds wrong with a job. One that it has taken on before has passed. */
export function whyInvalid(job: QueuedJob): string | undefined {
  if (job.stored) return undefined
  if (job instanceof GatedPods) return job.isDerived ? undefined : ofPods(job)
  const entry = job instanceof SuspendedJob && !job.wasInjected && job.cluster.objects.find(job.workload.key)
  if (!entry) return undefined
  if (job.podSets.length > MOST_POD_SETS)
    return `it has ${job.podSets.length} pod sets, and a Workload holds at most ${MOST_POD_SETS}`
  const seconds = own(job.metadata.labels, MAX_SECONDS_LABEL)
  if (seconds !== undefined && !isCount(seconds)) return `${MAX_SECONDS_LABEL} must be a whole number above 0`
  return ofBatchJob(entry, job) ?? ofRay(entry, job)
}
