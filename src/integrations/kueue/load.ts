import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import { identityOf } from '../../kube/kinds.js'
import { controllerOf, keyOf } from '../../kube/objects/meta.js'
import { epochSeconds } from '../../kube/time.js'
import { listSome } from '../../kube/wording.js'
import type { GateDeps } from '../../simulation/integration.js'
import { byIdentity } from '../../simulation/workloads/workloads.js'
import type { Admissions } from './admissions.js'
import type { Configuration } from './config.js'
import { groupNameOf } from './jobs/gated-pods.js'
import type { Jobs } from './jobs/jobs.js'
import { LoneWorkload, type QueuedJob } from './jobs/queued-job.js'
import { SuspendedJob } from './jobs/suspended-job.js'
import { ADMISSION_GATE, QUEUE_LABEL } from './labels.js'
import type { Managed } from './managed.js'
import type { WorkloadObject } from './objects.js'
import { isSuspended } from './scope.js'
import { conditionOf, inferredAdmission, liveWorkloads, storedAdmission, storedChecks } from './stored.js'
import { hasGate } from './topology/ungate.js'

// Builds the jobs of the input, each with the quota that it holds or its place in line.

export interface Parts {
  readonly deps: GateDeps
  readonly jobs: Jobs
  readonly managed: Managed
  readonly admissions: Admissions
}

/** Gives a job what its Workload says of it. */
export function link(job: QueuedJob, workload: WorkloadObject): void {
  const { priority, active } = workload.spec ?? {}
  job.set('stored', workload)
  job.set('storedPriority', priority)
  job.set('deactivation', active === false ? `Workload ${workload.metadata.name} has spec.active: false` : undefined)
}

export function addLoneWorkload(
  { deps: { cluster }, jobs }: Parts,
  workload: WorkloadObject,
  queuedAt: number,
): QueuedJob {
  const { metadata, spec } = workload
  const { name, namespace = 'default' } = metadata
  const owner = controllerOf(metadata) ?? { kind: 'Workload', name }
  const title = `${owner.kind} ${namespace}/${owner.name}`
  const key = identityOf({ kind: 'KueueWorkload', namespace, name })
  const job = jobs.add(
    new LoneWorkload(cluster, { key, namespace, name, title, localQueue: spec?.queueName ?? '', queuedAt }),
  )
  link(job, workload)
  return job
}

/** The jobs that wait suspended. Returns the Workloads of those that have ended. */
function addSuspended({ deps: { cluster, workloads }, jobs, managed }: Parts): WorkloadObject[] {
  const candidates = [...workloads.unsorted].flatMap((workload) => {
    const entry = cluster.objects.find(workload.key)
    const stored = managed.stored.get(identityOf(workload.key))
    const queue = entry ? managed.queueOf(entry, false) : stored?.spec?.queueName
    const isPart = workload.parent?.key.kind === workload.key.kind && workload.parent.name === workload.name
    const isSchedule = workload.key.kind === 'CronJob' && !workload.jobRun
    return queue === undefined || isPart || isSchedule || workload.key.kind === 'Pod'
      ? []
      : [{ workload, entry, stored, queue }]
  })
  return candidates
    .sort((a, b) => byIdentity(a.workload, b.workload))
    .flatMap(({ workload, entry, stored, queue }) => {
      if (workload.jobRun?.state === 'ended') return stored ?? []
      const hasStarted = workload.active > 0 || workload.jobRun?.storedStart !== undefined
      const isRunning = !(entry && isSuspended(entry)) && (hasStarted || stored?.status?.admission !== undefined)
      const createdAt = epochSeconds(workload.metadata.creationTimestamp) ?? cluster.now
      const job = jobs.add(new SuspendedJob(workload, queue, createdAt, isRunning))
      if (stored) link(job, stored)
      return []
    })
}

function addGated({ deps: { cluster, workloads }, jobs, managed }: Parts): void {
  const storedFor = ({ shape, key }: Pod) =>
    managed.stored.get(`Pod ${key}`) ?? cluster.objects.get('KueueWorkload', groupNameOf(shape) ?? '', shape.namespace)
  const mayBeQueued = (pod: Pod) => {
    const owner = workloads.ownerOf(pod)
    const isLabelled = [pod.shape, owner.root.metadata].some(({ labels }) => own(labels, QUEUE_LABEL))
    return (isLabelled || hasGate(pod, ADMISSION_GATE)) && !jobs.around(owner)
  }
  for (const pod of [...cluster.podsByKey.values()].filter(mayBeQueued).sort((a, b) => a.id - b.id)) {
    const stored = storedFor(pod)
    const job = managed.enrol(pod, pod.createdAt, stored?.spec?.queueName)
    if (job && stored && !job.stored) link(job, stored)
  }
}

/** Takes over the age and the back-off that a Workload records. */
function restoreWait(
  { deps: { cluster }, admissions }: Parts,
  job: QueuedJob,
  config: Configuration | undefined,
): void {
  const { metadata, status } = job.stored ?? {}
  const evicted = conditionOf(job.stored, 'Evicted')
  const restartsAge =
    evicted?.reason === 'PodsReadyTimeout' && config?.waitForPodsReady?.requeuingStrategy?.timestamp !== 'Creation'
  const backOff = (epochSeconds(status?.requeueState?.requeueAt) ?? 0) - cluster.now
  job.set(
    'queuedAt',
    epochSeconds(restartsAge ? evicted.lastTransitionTime : metadata?.creationTimestamp) ?? job.queuedAt,
  )
  job.set('timeouts', status?.requeueState?.count ?? 0)
  if (backOff > 0 && !status?.admission) admissions.timeouts.backOff(job, backOff)
}

function isRunning(job: QueuedJob): boolean {
  return job instanceof SuspendedJob ? job.wasInjected : [...job.pods].some((pod) => !hasGate(pod, ADMISSION_GATE))
}

export function loadJobs(parts: Parts, config: Configuration | undefined): void {
  const {
    deps: { cluster },
    jobs,
    admissions,
  } = parts
  const flavorNamed = (name: string) => admissions.quotas.flavor(name)
  admissions.catchUp()
  const ended = addSuspended(parts)
  addGated(parts)
  const claimed = new Set([...ended, ...[...jobs.unsorted].map(({ stored }) => stored)])
  for (const workload of liveWorkloads(cluster))
    if (!claimed.has(workload)) addLoneWorkload(parts, workload, cluster.now)

  // Where all Workloads were listed, a job that runs without one is not Kueue's.
  const { source, kinds } = cluster.coverage.provenance
  const mayInfer = source === 'hand' || kinds.KueueWorkload !== 'listed'
  const inferred: string[] = []
  for (const job of jobs.all()) {
    job.set('podSets', job.readPodSets())
    restoreWait(parts, job, config)
    const runsUnrecorded = !job.stored && isRunning(job)
    const admission =
      runsUnrecorded && mayInfer ? inferredAdmission(job, flavorNamed, config) : storedAdmission(job, flavorNamed)
    if (runsUnrecorded && !admission) {
      jobs.delete(job)
      for (const pod of [...job.pods]) jobs.leave(pod)
      continue
    }
    if (runsUnrecorded) inferred.push(keyOf(job))
    if (admission) {
      const unreadySince =
        epochSeconds(conditionOf(job.stored, 'PodsReady')?.lastTransitionTime) ?? admission.admittedAt
      admissions.reserve(job, admission, storedChecks(job.stored), unreadySince)
      admissions.submit(job)
    }
    if (!job.isAdmitted) job.stop()
    admissions.sync(job)
  }
  admissions.loaded()
  const message = `The input has no Workload of Kueue's for ${listSome(inferred)}. Each is taken to hold the quota that its pods need.`
  if (inferred.length > 0) cluster.notes.add('inferred-admission', message)
}
