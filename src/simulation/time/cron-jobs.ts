import { JournalledMap } from '../../cluster/journalled.js'
import { compareText, own } from '../../kube/collections.js'
import type { NextRun } from '../../kube/cron.js'
import { type Entry, identityOf, type ObjectKey, objectKeyOf, titleOf } from '../../kube/kinds.js'
import { controllerOf, keyOf } from '../../kube/objects/meta.js'
import type { CronJobObject, JobObject } from '../../kube/objects/workloads.js'
import { epochSeconds, timestampOf } from '../../kube/time.js'
import { DURATION_ANNOTATION } from '../../kube/well-known.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import { WorkQueue } from '../work-queue.js'
import type { Workload } from '../workloads/workload.js'
import { JobClock } from './job-clock.js'
import { lastRunBetween, Schedules } from './schedules.js'

type Deps = Pick<ControlPlane, 'cluster' | 'clock' | 'loop' | 'api' | 'timeline' | 'workloads'>

/** What the controller remembers of a CronJob. Times are in seconds since 1970. */
interface Status {
  /** The time of its last run, or of its creation. Only later runs are due. */
  readonly lastScheduled: number
  /** Its Jobs. Those that have ended go when the next is made. */
  readonly jobs: readonly Workload[]
  /** The run for which a timer is set. */
  readonly awaited?: number | undefined
}

/** Which runs a question wants. */
export interface CronHooks {
  /** The last second at which a CronJob fires. Without one, none does. */
  readonly firesUntil?: number | undefined
  /** Whether a run that is due is made. If not, the CronJob stops. By default all are. */
  mayFire?(cronJob: Entry<'CronJob'>): boolean
}

/** The Job of the run at this time. It inherits the CronJob's duration, unless the template has its own. */
function jobOfRun({ apiVersion, kind, metadata, spec }: CronJobObject, time: number, now: number): JobObject {
  const { name, namespace, uid } = metadata
  const { labels, annotations } = spec.jobTemplate.metadata ?? {}
  const duration = own(metadata.annotations, DURATION_ANNOTATION)
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name: `${name}-${Math.floor(time / 60)}`,
      namespace,
      creationTimestamp: timestampOf(now),
      labels,
      annotations: duration === undefined ? annotations : { [DURATION_ANNOTATION]: duration, ...annotations },
      ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
    },
    spec: spec.jobTemplate.spec,
  }
}

/** The CronJob controller. It makes a Job for the latest run that is due, as the concurrency policy allows. */
export class CronJobs implements Controller {
  readonly #deps: Deps
  readonly #hooks: CronHooks
  /** By `namespace/name`. */
  readonly #statuses: JournalledMap<string, Status>
  readonly #toSync: WorkQueue<ObjectKey>

  constructor(deps: Deps, hooks: CronHooks) {
    this.#deps = deps
    this.#hooks = hooks
    this.#statuses = new JournalledMap(deps.cluster.journal)
    this.#toSync = new WorkQueue(deps.cluster.journal)
  }

  start(): void {
    const { cluster, workloads } = this.#deps
    for (const entry of cluster.objects.entries('CronJob') as Entry<'CronJob'>[]) {
      const [key, { metadata, status }] = [objectKeyOf(entry), entry.object]
      const jobs = cluster.objects.dependentsOf(key).flatMap((job) => workloads.findLive(objectKeyOf(job)) ?? [])
      const lastScheduled = epochSeconds(status?.lastScheduleTime ?? metadata.creationTimestamp) ?? cluster.now
      this.#statuses.set(keyOf(key), { lastScheduled, jobs })
      this.#toSync.add(key)
    }
  }

  objectChanged({ key, before, after }: ObjectChange): void {
    if (key.kind === 'Job' && before) this.#syncOwnerOf(before.object)
    if (key.kind !== 'CronJob') return
    if (!after) this.#statuses.delete(keyOf(key))
    else if (!before) this.#statuses.set(keyOf(key), { lastScheduled: this.#deps.cluster.now, jobs: [] })
    this.#toSync.add(key)
  }

  /** The end of a Job may let a run start that `Forbid` has held back. */
  #syncOwnerOf({ metadata }: Pick<Workload, 'metadata'>): void {
    const owner = controllerOf(metadata)
    if (owner?.kind === 'CronJob')
      this.#toSync.add({ kind: 'CronJob', namespace: metadata.namespace, name: owner.name })
  }

  jobEnding(job: Workload): void {
    this.#syncOwnerOf(job)
  }

  run(): boolean {
    if (this.#toSync.isEmpty) return false
    const { cluster, clock, loop } = this.#deps
    const keys = [...this.#toSync.take()].sort((a, b) => compareText(identityOf(a), identityOf(b)))
    if (!loop.letsJobsEnd || clock.elapsed > (this.#hooks.firesUntil ?? -1)) return false
    for (const { name, namespace } of keys) {
      const entry = cluster.objects.entry('CronJob', name, namespace)
      const nextRun = entry && cluster.part(Schedules).of(entry.object)
      if (nextRun && !entry.object.spec.suspend && !entry.object.metadata.deletionTimestamp) this.#sync(entry, nextRun)
    }
    return true
  }

  #sync(entry: Entry<'CronJob'>, nextRun: NextRun): void {
    const { cluster, clock } = this.#deps
    const key = objectKeyOf(entry)
    const before = this.#statuses.get(keyOf(key)) as Status
    const due = lastRunBetween(nextRun, before.lastScheduled, cluster.now)
    if (due !== undefined && this.#hooks.mayFire?.(entry) === false) return
    const status = due === undefined ? before : this.#fire(entry, due, before)
    const awaited = nextRun(due ?? status.lastScheduled)
    this.#statuses.set(keyOf(key), { ...status, awaited })
    if (awaited === before.awaited || awaited - clock.start > (this.#hooks.firesUntil ?? 0)) return
    cluster.part(JobClock).at(awaited - clock.start, () => this.#toSync.add(key))
  }

  #fire(entry: Entry<'CronJob'>, due: number, status: Status): Status {
    const { cluster, api, workloads } = this.#deps
    const { concurrencyPolicy, startingDeadlineSeconds = Number.POSITIVE_INFINITY } = entry.object.spec
    const active = status.jobs.filter(({ jobRun }) => jobRun?.state !== 'ended')
    if (due + startingDeadlineSeconds < cluster.now) return { ...status, lastScheduled: due }
    if (concurrencyPolicy === 'Forbid' && active[0]) {
      if (due === cluster.now)
        this.#recordSkip(entry, `concurrencyPolicy is Forbid, and ${active[0].name} has not ended`)
      return status
    }
    // Like the history limits, this keeps a long run small. A Job that has failed stays, so that it is reported.
    const failed = status.jobs.find(({ problem }) => problem?.code === 'failed')
    const kept = [...(failed ? [failed] : []), ...(concurrencyPolicy === 'Replace' ? [] : active)]
    for (const job of status.jobs) if (!job.deleted && !kept.includes(job)) api.delete(job.key)
    const object = jobOfRun(entry.object, due, cluster.now)
    const { name, namespace } = object.metadata
    // A Job of that name is this run, made just before the dump.
    if (cluster.objects.get('Job', name, namespace)) return { lastScheduled: due, jobs: kept }
    api.create(object)
    const job = workloads.find({ kind: 'Job', namespace, name }) as Workload
    workloads.involve(job)
    return { lastScheduled: due, jobs: [...kept, job] }
  }

  #recordSkip(entry: Entry, reason: string): void {
    this.#deps.timeline.record('JobSkipped', undefined, undefined, reason, { workload: titleOf(entry) })
  }
}
