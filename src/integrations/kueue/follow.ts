import { own } from '../../kube/collections.js'
import { type Entry, identityOf, type Kind } from '../../kube/kinds.js'
import { hasCondition } from '../../kube/objects/meta.js'
import type { ObjectChange } from '../../simulation/controller.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { AFTER_THE_INPUT } from './admissions.js'
import { CONFIG_KEY } from './config.js'
import type { QueuedJob } from './jobs/queued-job.js'
import { SuspendedJob } from './jobs/suspended-job.js'
import { PRIORITY_CLASS_LABEL, QUEUE_LABEL } from './labels.js'
import { addLoneWorkload, link, type Parts } from './load.js'
import { jobMetadataOf } from './scope.js'
import { asksForOtherQuota } from './updates.js'

// Keeps the jobs in step with the objects that are written during a run.

/** The kinds that any job's place in line may depend on. */
const READ_KINDS: ReadonlySet<Kind> = new Set<Kind>([
  'ClusterQueue',
  'LocalQueue',
  'Cohort',
  'ResourceFlavor',
  'Topology',
  'WorkloadPriorityClass',
  'PriorityClass',
  'RuntimeClass',
  'LimitRange',
  'Namespace',
])

function labelOf(entry: Entry | undefined, key: string): string | undefined {
  return entry && own(jobMetadataOf(entry).labels, key)
}

function reprioritise({ admissions }: Parts, job: QueuedJob): void {
  job.set('storedPriority', undefined)
  if (job.reservation && !job.isOver) admissions.submit(job)
}

function followWorkloadObject(parts: Parts, { key, after }: ObjectChange): void {
  const { jobs, admissions, deps } = parts
  const isIts = ({ stored }: QueuedJob) =>
    stored?.metadata.name === key.name && stored.metadata.namespace === key.namespace
  const job = [...jobs.unsorted].find(isIts)
  if (after?.kind !== 'KueueWorkload') {
    // Kueue stops a job whose Workload is deleted, and makes a new one.
    if (job) replace(parts, job, 'its Workload was deleted')
  } else if (job) {
    link(job, after.object)
    if (job.reservation && !job.isOver) admissions.submit(job)
    if (job.root) deps.workloads.involve(job.root)
    admissions.invalidate()
  } else if (!hasCondition(after.object.status?.conditions, 'Finished')) {
    admissions.sync(addLoneWorkload(parts, after.object, deps.cluster.now + AFTER_THE_INPUT))
  }
}

/** Sends a job to the end of the line, as Kueue does when it gives it a new Workload. */
function replace({ admissions, deps }: Parts, job: QueuedJob, reason: string): void {
  if (job.isOver || job.hasEnded) {
    admissions.sync(job)
    return
  }
  job.set('queuedAt', deps.cluster.now + AFTER_THE_INPUT)
  job.set('deactivation', undefined)
  admissions.evict(job, reason)
}

function followJob(parts: Parts, workload: Workload, before: Entry | undefined, after: Entry): void {
  const { jobs, managed, admissions, deps } = parts
  const queue = managed.queueOf(after, !before)
  const known = jobs.get(identityOf(workload.key))
  const isSame = known instanceof SuspendedJob && known.workload === workload && !(known.isOver && !known.hasEnded)
  if (known && !isSame) admissions.end(known, false)
  if (queue === undefined || (after.kind === 'CronJob' && !workload.jobRun)) return
  if (isSame && before) {
    const hasMoved = known.localQueue !== queue
    known.set('localQueue', queue)
    if (asksForOtherQuota(before, after, deps.cluster)) replace(parts, known, 'it asks for other resources now')
    else if (hasMoved && known.reservation && !known.isOver) admissions.evict(known, 'it has moved to another queue')
    return
  }
  const runsUnmanaged = workload.active > 0 && labelOf(before, QUEUE_LABEL) === labelOf(after, QUEUE_LABEL)
  if (runsUnmanaged || workload.jobRun?.state === 'ended' || jobs.around(workload.parent)) return
  const job = jobs.add(new SuspendedJob(workload, queue, deps.cluster.now + AFTER_THE_INPUT))
  job.stop({ type: 'Evicted', reason: `by Kueue: it has joined the queue ${queue}` })
}

export function followChange(parts: Parts, change: ObjectChange): void {
  const { jobs, admissions, deps } = parts
  const { key, before, after } = change
  const isConfig = [before, after].some((entry) => entry?.kind === 'ConfigMap' && own(entry.object.data, CONFIG_KEY))
  if (key.kind === 'ClusterQueue' || key.kind === 'Cohort') admissions.quotasChanged()
  else if (READ_KINDS.has(key.kind) || isConfig) admissions.invalidate()
  if (key.kind === 'KueueWorkload') followWorkloadObject(parts, change)
  if (after?.kind === 'WorkloadPriorityClass') {
    for (const job of jobs.all())
      if (own(job.metadata.labels, PRIORITY_CLASS_LABEL) === key.name) reprioritise(parts, job)
  }

  const workload = deps.workloads.find(key) ?? deps.workloads.find(key, 'unmodelled')
  if (!workload) return
  if (after && !workload.deleted) followJob(parts, workload, before, after)
  const around = jobs.around(workload)
  const [hasMoved, hasOtherClass] = [QUEUE_LABEL, PRIORITY_CLASS_LABEL].map(
    (label) => before && after && labelOf(before, label) !== labelOf(after, label),
  )
  for (const job of around ? [around] : workload.parent ? [] : jobs.ofRoot(workload)) {
    if (hasMoved && !around && !job.reservation) job.set('localQueue', labelOf(after, QUEUE_LABEL) ?? '')
    if (hasOtherClass) reprioritise(parts, job)
    admissions.sync(job)
  }
}
