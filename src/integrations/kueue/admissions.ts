import { Cell } from '../../cluster/journalled.js'
import { compareText, distinct } from '../../kube/collections.js'
import type { Caveat } from '../../kube/notes.js'
import { listSome } from '../../kube/wording.js'
import { PREEMPTED } from '../../scheduler/scheduler.js'
import type { Termination } from '../../simulation/events.js'
import type { GateDeps } from '../../simulation/integration.js'
import type { QueueUsage, QueueWait } from '../../simulation/queues/queue-system.js'
import { WorkQueue } from '../../simulation/work-queue.js'
import { Caveats, caveat, forChecks, unseen, usageGap } from './caveats.js'
import { type FoundConfig, ifEnabled } from './config.js'
import { checksFor, clusterQueueOf, obstacleTo, priorityOf, whyDrained } from './eligibility.js'
import { injectionFor } from './injection.js'
import type { Jobs } from './jobs/jobs.js'
import type { QueuedJob, Reservation } from './jobs/queued-job.js'
import { SuspendedJob } from './jobs/suspended-job.js'
import { quotaRequests } from './pod-sets.js'
import { Quotas } from './quota/quotas.js'
import type { Admission, QuotaWorkload } from './quota/workload.js'
import type { Scope } from './scope.js'
import { Timeouts } from './timeouts.js'
import { TopologyController } from './topology/controller.js'
import { TopologyRoom } from './topology/room.js'

/** The clock starts at the input's newest time, in whole seconds. What happens in the run is later than that. */
export const AFTER_THE_INPUT = 0.5

export function flavorsOf({ podSets }: Admission): string[] {
  return distinct(podSets.flatMap(({ flavors }) => [...flavors.values()])).sort(compareText)
}

/** Keeps each job in the line of its ClusterQueue, and carries out what the quota logic decides. */
export class Admissions {
  readonly topology: TopologyController<QueuedJob>
  readonly timeouts: Timeouts
  readonly quotas: Quotas<QuotaWorkload & { readonly job: QueuedJob }>
  readonly #deps: GateDeps
  readonly #jobs: Jobs
  readonly #scope: Scope
  readonly #found: () => FoundConfig
  readonly #caveats: Caveats
  readonly #usageGap: Cell<Caveat | undefined>
  /** Whether an object has changed that any job's place in line depends on. */
  readonly #isStale: Cell<boolean>
  readonly #areJobsStale: Cell<boolean>
  readonly #mayDrain: Cell<boolean>
  readonly #toSync: WorkQueue<QueuedJob>
  readonly #toStart: WorkQueue<QueuedJob>

  constructor(deps: GateDeps, jobs: Jobs, scope: Scope, found: () => FoundConfig) {
    const { cluster } = deps
    const { journal } = cluster
    const evict = (job: QueuedJob, reason: string) => this.evict(job, reason)
    this.#deps = deps
    this.#jobs = jobs
    this.#scope = scope
    this.#found = found
    this.#caveats = new Caveats(cluster, jobs, found)
    this.#usageGap = new Cell<Caveat | undefined>(journal, undefined)
    this.#isStale = new Cell(journal, true)
    this.#areJobsStale = new Cell(journal, true)
    this.#mayDrain = new Cell(journal, true)
    this.#toSync = new WorkQueue(journal)
    this.#toStart = new WorkQueue(journal)
    this.quotas = new Quotas(journal, cluster.part(TopologyRoom))
    this.timeouts = new Timeouts(deps, found, { evict, requeue: (job) => this.sync(job) })
    this.topology = new TopologyController(deps, {
      jobOf: (pod) => jobs.ofPod(pod),
      podsOf: ({ pods }) => pods,
      evict,
      roomFreed: () => this.quotas.roomFreed(),
    })
  }

  /** Has the job looked at again: it may be new, have changed, have new pods or have ended. */
  sync(job: QueuedJob): void {
    this.#toSync.add(job)
  }

  /** Has the queues read again, and all jobs looked at. */
  invalidate(): void {
    this.quotasChanged()
    this.#areJobsStale.set(true)
  }

  /** Has only the queues read again. The quota logic then puts their jobs back in line by itself. */
  quotasChanged(): void {
    this.#isStale.set(true)
    this.#mayDrain.set(true)
  }

  /** Called once the input's jobs have their reservations. */
  loaded(): void {
    this.#usageGap.set(usageGap(this.#deps.cluster, this.#jobs))
    this.catchUp()
  }

  /** Brings the lines up to date. It touches no pod, so it may be called where no controller runs. */
  catchUp(): void {
    if (this.#isStale.value) {
      this.#isStale.set(false)
      this.#configure()
    }
    if (this.#areJobsStale.value) {
      this.#areJobsStale.set(false)
      for (const job of this.#jobs.all()) this.#toSync.add(job)
    }
    for (const job of this.#toSync.take()) this.#syncNow(job)
  }

  #configure(): void {
    const { objects } = this.#deps.cluster
    const { config } = this.#found()
    const clusterQueues = objects.list('ClusterQueue').filter(({ metadata }) => !metadata.deletionTimestamp)
    // Only a Kueue that shares fairly writes each queue's share into its status.
    const isShown = clusterQueues.some(({ status }) => status?.fairSharing)
    this.quotas.configure({
      clusterQueues,
      cohorts: objects.list('Cohort'),
      flavors: objects.list('ResourceFlavor'),
      topologies: objects.list('Topology'),
      fairSharing: config ? ifEnabled(config, config.fairSharing) : isShown ? {} : undefined,
      ignoresUndeclared: config?.resources?.quotaCheckStrategy === 'IgnoreUndeclared',
    })
  }

  #syncNow(job: QueuedJob): void {
    if (this.#jobs.get(job.key) !== job) return
    if (job.isOver || job.hasEnded) this.end(job)
    else if (job.reservation) this.#toStart.add(job)
    else {
      job.set('podSets', job.readPodSets())
      if (obstacleTo(job)) this.quotas.remove(job.key)
      else this.submit(job)
    }
  }

  /** Tells the quota logic of the job as it is now, whether it waits or has its quota. */
  submit(job: QueuedJob): void {
    const { key, title, name, queuedAt, namespace, reservation } = job
    const { config } = this.#found()
    const podSets = job.podSets.map((podSet) => ({ ...podSet, quotaRequests: quotaRequests(podSet.requests, config) }))
    const [queue = '', priority, namespaceLabels] = [
      clusterQueueOf(job),
      priorityOf(job),
      this.#scope.labelsOf(namespace),
    ]
    this.quotas.add(
      { job, key, title, name, queue, priority, queuedAt, namespaceLabels, podSets },
      reservation?.admission,
    )
  }

  /** Frees the job's quota. A job that has run stays known until it is deleted, so that reports show its flavors. */
  end(job: QueuedJob, isKept = job instanceof SuspendedJob && !job.workload.deleted): void {
    if (!job.isOver) {
      job.set('isOver', true)
      this.#release(job)
      this.quotas.remove(job.key)
    }
    if (!isKept) this.#jobs.delete(job)
  }

  #release(job: QueuedJob): void {
    this.topology.released(job)
    this.timeouts.released(job)
  }

  /** Records the quota that a job has been given, in the input or in the run. */
  reserve(job: QueuedJob, admission: Admission, awaitedChecks: readonly string[], unreadySince?: number): Reservation {
    const injections = admission.podSets.flatMap(({ name, flavors }) => {
      const podSet = job.podSets.find((each) => each.name === name)
      const known = distinct(flavors.values()).flatMap((flavor) => this.quotas.flavor(flavor) ?? [])
      const isPlaced = admission.placement?.some((placed) => placed.podSet.name === name) ?? false
      const where = { localQueue: job.localQueue, clusterQueue: admission.queue, isPlaced }
      return podSet ? [[name, injectionFor(podSet, known, where)] as const] : []
    })
    const reservation = { admission, injections: new Map(injections), awaitedChecks, preempted: job.victims }
    job.set('reservation', reservation)
    job.set('victims', [])
    if (!job.isAdmitted) return reservation
    this.topology.admitted(job, admission.placement ?? [])
    this.timeouts.admitted(job, reservation, unreadySince)
    return reservation
  }

  #admit(job: QueuedJob, admission: Admission): void {
    const { cluster, doubts } = this.#deps
    const reservation = this.reserve(job, admission, checksFor(cluster, admission.queue, flavorsOf(admission)))
    if (job.isAdmitted) job.start(reservation)
    const { root } = job
    const caveats = [...this.#caveats.eitherWay(job), this.#usageGap.value, this.#caveats.ofDevices(job)]
    for (const each of caveats) if (each && root) doubts.raise(each, root)
  }

  /** Takes a job's admission back: its pods go, and it waits again. */
  evict(
    job: QueuedJob,
    reason: string,
    termination: Termination = { type: 'Evicted', reason: `by Kueue: ${reason}` },
  ): void {
    const hasStarted = job.isAdmitted
    this.#release(job)
    job.set('reservation', undefined)
    job.stop(hasStarted ? termination : undefined)
    if (job.root) this.#deps.workloads.involve(job.root)
    this.#syncNow(job)
  }

  #preempt(victim: QueuedJob, by: QueuedJob): void {
    const reason = `by Kueue, to admit ${by.title}`
    by.set('victims', distinct([...by.victims, victim.title]))
    this.evict(victim, reason, { type: 'Preempted', reason, disruption: PREEMPTED })
  }

  #drain(): void {
    this.#mayDrain.set(false)
    for (const job of this.#jobs.all()) {
      const reason = job.reservation && !job.isOver && whyDrained(job)
      if (reason) this.evict(job, reason)
    }
  }

  /** Runs one cycle, if there is anything to do. So owners act on its evictions and admissions before the next. */
  run(): boolean {
    if (this.#mayDrain.value) this.#drain()
    this.catchUp()
    const toStart = [...this.#toStart.take()]
    for (const job of toStart) if (job.reservation && job.isAdmitted && !job.isOver) job.start(job.reservation)
    this.timeouts.run()
    if (this.topology.run() || toStart.length > 0) return true
    const { blocker, blocksAdmission: admitsOne } = this.timeouts
    const cycle = blocker ? undefined : this.quotas.cycle(this.#deps.cluster.now + AFTER_THE_INPUT, { admitsOne })
    for (const { workload, by } of cycle?.evicted ?? []) this.#preempt(workload.job, by.job)
    for (const { workload, admission } of cycle?.admitted ?? []) this.#admit(workload.job, admission)
    return cycle !== undefined
  }

  /** Why a job is not admitted. */
  waitOf(job: QueuedJob): QueueWait {
    const { cluster } = this.#deps
    const plain = (message: string, doubt?: Caveat) => ({ message, caveat: doubt, shortages: [], victims: [] })
    const checks = job.reservation?.awaitedChecks ?? []
    if (checks.length > 0) return plain(`it awaits an admission check: ${listSome(checks)}`, forChecks(cluster, checks))
    if (job.reservation) {
      const unknown = caveat(
        'Its group has more pods than Kueue has admitted, and what Kueue then does is not modelled.',
      )
      return plain('its group has grown since it was admitted', unknown)
    }
    const obstacle = obstacleTo(job)
    if (obstacle) return plain(obstacle.message, obstacle.lacks && unseen(cluster, obstacle.lacks))
    const doubt = this.#caveats.eitherWay(job).find(Boolean)
    const wait = this.quotas.explain(job.key) ?? plain('it has yet to be admitted')
    const { blocker } = this.timeouts
    const blocked =
      blocker &&
      wait.shortages.length === 0 &&
      `admission is blocked: Kueue admits nothing until all pods of ${blocker.title} are Ready`
    return { ...wait, message: blocked || wait.message, caveat: wait.caveat ?? doubt }
  }

  usage(): QueueUsage[] {
    this.catchUp()
    return this.quotas.usage()
  }

  usageCaveats(): Caveat[] {
    return [...this.#caveats.general, this.#usageGap.value].flatMap((each) => each ?? [])
  }
}
