import type { Cluster } from '../../../../cluster/cluster.js'
import type { ClusterIndex } from '../../../../cluster/cluster-index.js'
import type { Pod } from '../../../../cluster/pod.js'
import type { PodShape } from '../../../../cluster/pod-shape.js'
import { getOrCreate, groupBy } from '../../../../kube/collections.js'
import type { Amounts } from '../../../../kube/requests.js'
import type { Scheduler } from '../../../../scheduler/scheduler.js'
import { SharedShapes } from '../../../../scheduler/shared-shapes.js'
import { Gangs } from '../../../../simulation/gangs/gangs.js'
import type { VolcanoConfig } from '../../config/config.js'
import { VolcanoGang } from '../../gang.js'
import { PodGroups } from '../../pod-groups.js'
import { askedFor, ResourceSum } from '../amounts.js'
import { DEFAULT_QUEUE } from '../queues.js'
import { Tiers } from '../tiers.js'
import { Evictable, type SuspectsOn } from './evictable.js'
import { JobInfo } from './job-info.js'
import { Lines, leastOf, type Minimum, type PodsNeeded } from './lines.js'
import { NodeUsage } from './node-usage.js'
import { QueueTree } from './queue-info.js'
import { Rooms } from './rooms.js'

/** More sets of suspects than this are all dropped, since most of them are of the past. */
const MOST_SUSPECT_SETS = 256

function minimumOf(amounts: Amounts, times: number): Minimum {
  return askedFor(amounts).map(([resource, amount]) => ({ resource, amount: times * amount }))
}

/**
 * What the scheduler keeps from one cycle to the next, so that a cycle costs only as much as has changed: each job's
 * and queue's sums, and the waiting jobs in lines. It holds for one configuration, set of Queues and priority classes.
 */
export class SchedulerCache {
  readonly cluster: Cluster
  readonly index: ClusterIndex
  readonly config: VolcanoConfig
  readonly scheduler: Scheduler
  readonly nodes: NodeUsage
  readonly queues: QueueTree
  readonly tiers: Tiers
  /** Has only the gangs whose PodGroup and Queue exist. */
  readonly jobs = new Map<VolcanoGang, JobInfo>()
  readonly unadmitted: Lines<{ readonly isUnchecked: boolean }>
  /** The admitted jobs that have Pending pods with requests. */
  readonly admitted: Lines<PodsNeeded>
  /** The admitted jobs that have Pending pods without requests. */
  readonly backfillable = new Set<JobInfo>()
  /** The admitted jobs that have both placed and Pending pods. */
  readonly partlyPlaced = new Set<JobInfo>()
  /** What admitted jobs claim of the cluster. */
  readonly claimed = new ResourceSum()
  /** It grows whenever a queue's demand changes. */
  demandRevision = 0
  readonly rooms: Rooms
  readonly #roomsBySuspects = new Map<string, Rooms>()
  readonly #groups: PodGroups
  readonly #gangs: Gangs
  readonly #defaultPriority: number
  /** A number for each shape, for the keys of lines. */
  readonly #shapeIds = new WeakMap<PodShape, number>()
  #lastId = 0

  constructor(cluster: Cluster, config: VolcanoConfig, scheduler: Scheduler) {
    this.cluster = cluster
    this.index = cluster.index
    this.config = config
    this.scheduler = scheduler
    this.nodes = cluster.part(NodeUsage)
    this.queues = new QueueTree(cluster, config.nestsQueues)
    this.tiers = new Tiers(config, this)
    this.unadmitted = new Lines(this.tiers.jobOrder)
    this.admitted = new Lines(this.tiers.jobOrder)
    this.rooms = new Rooms(scheduler)
    this.#groups = cluster.part(PodGroups)
    this.#gangs = cluster.part(Gangs)
    this.#defaultPriority = cluster.objects.list('PriorityClass').find((each) => each.globalDefault)?.value ?? 0
    for (const gang of this.#groups.all) this.#groups.stale.add(gang)
  }

  jobOf(pod: Pod): JobInfo | undefined {
    const gang = this.#gangs.of(pod)
    return gang instanceof VolcanoGang ? this.jobs.get(gang) : undefined
  }

  /** Follows a pod that takes room on a node, or gives it up. It is called for undos too. */
  count(pod: Pod, change: 1 | -1): void {
    const job = pod.terminating ? undefined : this.jobOf(pod)
    if (!job) return
    job.placed += change
    if (this.#groups.pipelined.has(pod)) job.pipelined += change
    job.held.addPod(pod, change)
    for (const { held } of job.queue.path) held.addPod(pod, change)
    this.#groups.stale.add(job.gang)
  }

  /** Takes in the gangs that have changed. */
  refresh(): this {
    const { stale } = this.#groups
    if (stale.size === 0) return this
    // A job that has got pods may be out of order in its line, so all leave before any enters.
    const changes = [...stale].map((gang) => ({ gang, before: this.#leave(gang) }))
    stale.clear()
    for (const { gang, before } of changes) {
      const after = this.#enter(gang)
      if (before?.queue !== after?.queue || (before && after && !before.demand.equals(after.demand)))
        this.demandRevision++
      const isSuspectAsBefore =
        before &&
        before.queue === after?.queue &&
        before.priority === after.priority &&
        (before.isElastic || !after.isElastic)
      if (after?.placed && !isSuspectAsBefore) this.#roomsBySuspects.clear()
    }
    return this
  }

  #addSums(job: JobInfo, times: 1 | -1): void {
    job.queue.jobCount += times
    this.claimed.add(job.claimedOfCluster, times)
    for (const queue of job.queue.path) {
      queue.held.add(job.held, times)
      queue.demand.add(job.demand, times)
      queue.essential.add(job.essential, times)
      queue.claimed.add(job.claimed, times)
    }
  }

  #leave(gang: VolcanoGang): JobInfo | undefined {
    const job = this.jobs.get(gang)
    if (!job) return undefined
    this.jobs.delete(gang)
    this.#addSums(job, -1)
    this.unadmitted.remove(job)
    this.admitted.remove(job)
    this.backfillable.delete(job)
    this.partlyPlaced.delete(job)
    return job
  }

  #enter(gang: VolcanoGang): JobInfo | undefined {
    const { spec } = gang
    const queue = spec && this.queues.find(spec.queue || DEFAULT_QUEUE)
    if (!queue) return undefined
    const priorityClass = spec.priorityClassName
      ? this.cluster.objects.get('PriorityClass', spec.priorityClassName)
      : undefined
    const priority = priorityClass?.value ?? this.#defaultPriority
    const job = new JobInfo(gang, spec, { queue, priority, isPipelined: (pod) => this.#groups.pipelined.has(pod) })
    this.jobs.set(gang, job)
    this.#addSums(job, 1)
    if (!job.isAdmitted) this.#awaitAdmission(job)
    else if (job.size > job.placed && this.tiers.isValid(job)) this.#awaitNodes(job)
    return job
  }

  /** What sets a job apart from others with the same needs. One that has pods, or has evicted, is like no other. */
  #traitsOf({ gang, placed, priority }: JobInfo): string {
    return placed > 0 || gang.evictions > 0 ? gang.key : `${priority} ${gang.isOverdue}`
  }

  #awaitAdmission(job: JobInfo): void {
    const isUnchecked = this.tiers.isAdmittedUnchecked(job)
    const minimum = minimumOf((!isUnchecked && job.spec.minResources) || new Map(), 1)
    const amounts = minimum.map(({ resource, amount }) => `${resource}=${amount}`)
    this.unadmitted.add(job, `${this.#traitsOf(job)} ${isUnchecked} ${amounts}`, minimum, { isUnchecked })
  }

  #awaitNodes(job: JobInfo): void {
    if (job.requestless.length > 0) this.backfillable.add(job)
    if (job.pending.length === 0) return
    if (job.placed > job.pipelined) this.partlyPlaced.add(job)
    const { gang, spec } = job
    const shared = this.cluster.part(SharedShapes)
    const byShape = [...groupBy(job.pending, ({ shape }) => shape)]
    const shapes = byShape.map(([shape, pods]) => ({ shape: shared.acrossJobs(shape), count: pods.length }))
    const least = this.tiers.needsMinimum(job) ? Math.max(1, job.lacking) : 1
    const pods = shapes.map(({ shape, count }) => [getOrCreate(this.#shapeIds, shape, () => ++this.#lastId), count])
    const minimum = leastOf(shapes.map(({ shape }) => minimumOf(shape.demands.requests, least)))
    const tasks = byShape.map(([shape]) => spec.minTaskMember?.get(gang.taskOf(shape)))
    const rules = gang.needsSearch ? JSON.stringify([spec.networkTopology, spec.subGroups?.length && gang.key]) : ''
    this.admitted.add(job, `${this.#traitsOf(job)} ${least} ${pods} ${tasks} ${rules}`, minimum, { least, shapes })
  }

  /** The rooms that evictions could make. Equal keys must stand for the same suspects. */
  roomsAfterEvictions(key: string, suspectsOn: SuspectsOn): Rooms {
    if (this.#roomsBySuspects.size >= MOST_SUSPECT_SETS) this.#roomsBySuspects.clear()
    return getOrCreate(
      this.#roomsBySuspects,
      key,
      () => new Rooms(this.scheduler, new Evictable(this.cluster, suspectsOn)),
    )
  }
}

/** Gives the cache, up to date, and makes it anew when it no longer holds. Nothing is watched before the first call. */
export function cacheKeeper(
  cluster: Cluster,
  current: () => { config: VolcanoConfig; scheduler: Scheduler },
): () => SchedulerCache {
  const revisionNow = cluster.objects.revisionOf('Queue', 'PriorityClass')
  let kept: { cache: SchedulerCache; revision: number } | undefined
  return () => {
    const [{ config, scheduler }, revision] = [current(), revisionNow()]
    if (!kept) cluster.occupancyWatchers.push((pod, _, change) => kept?.cache.count(pod, change))
    if (kept?.revision !== revision || kept.cache.config !== config || kept.cache.index !== cluster.index)
      kept = { cache: new SchedulerCache(cluster, config, scheduler), revision }
    return kept.cache.refresh()
  }
}
