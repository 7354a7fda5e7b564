import { JournalledMap } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import { formatDuration } from '../../kube/duration.js'
import { listSome } from '../../kube/wording.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import type { EventType } from '../events.js'
import { WorkQueue } from '../work-queue.js'
import { Stage } from '../workloads/stages.js'
import type { JobRun, Workload } from '../workloads/workload.js'
import { byIdentity } from '../workloads/workloads.js'
import { durationOf, isWholeJob } from './durations.js'
import { JobClock } from './job-clock.js'
import { endsAlone, endsAtPodDeadline, gangOf, type PodEnds } from './pod-ends.js'

type Deps = Pick<ControlPlane, 'cluster' | 'clock' | 'loop' | 'timeline' | 'workloads'>

/** The times of a job that is neither suspended nor over, in seconds from the start of the run. */
interface Times {
  /** Since when it has been so. Its deadline counts from here, even if no pod runs. */
  readonly activeSince: number
  /** Since when it has worked. Its duration counts from here. */
  readonly workingSince?: number | undefined
  /** How many pods it lacked then. It does not complete while it lacks more. */
  readonly missing: number
  /** When its latest timer is due. */
  readonly nextCheck?: number | undefined
}

/** What a question may change in, or learn of, the ends of jobs. */
export interface EndHooks {
  /** Whether the job ends when its time has come. By default all do. */
  mayEnd?(job: Workload): boolean
  /** Whether the job's pods do no work until all have nodes, even if nothing in its spec suggests that. */
  needsAllPods?(job: Workload): boolean
  /** Called just before a job ends, or some of its pods do, while it has them. */
  ending?(job: Workload): void
}

const NEVER = Number.POSITIVE_INFINITY

/** A job that a gate holds is as good as suspended. */
function isActive({ jobRun, isHeld }: Workload): boolean {
  return jobRun?.state === 'active' && !isHeld
}

function hasRunningPod(job: Workload): boolean {
  return job.countFrom(Stage.starting) > 0
}

/** Whether it has all its pods or, as an elastic gang, enough of them. */
function hasEnoughPods(job: Workload): boolean {
  const gang = gangOf(job)
  return hasRunningPod(job) && (job.missing === 0 || (gang?.spec !== undefined && gang.placedCount.isMet))
}

/** Ends each job once it has worked for its duration, or fails it at its deadline. */
export class JobTimers implements Controller {
  readonly #deps: Deps
  readonly #hooks: EndHooks
  readonly #times: JournalledMap<Workload, Times>
  readonly #toCheck: WorkQueue<Workload>

  constructor(deps: Deps, hooks: EndHooks = {}) {
    this.#deps = deps
    this.#hooks = hooks
    this.#times = new JournalledMap(deps.cluster.journal)
    this.#toCheck = new WorkQueue(deps.cluster.journal)
  }

  /** Takes over the jobs of the input, and ends those that are overdue. */
  start(): void {
    const jobs = [...this.#deps.workloads.unsorted].filter(isActive).sort(byIdentity)
    for (const job of jobs) this.#times.set(job, this.#storedTimesOf(job))
    for (const job of jobs) this.#check(job)
    const overdue = jobs.filter((job) => !this.#times.has(job) && isWholeJob(job)).map(({ title }) => title)
    if (overdue.length > 0)
      this.#deps.cluster.notes.add('overdue-job', `Due to have ended, so taken to end at once: ${listSome(overdue)}.`)
  }

  #storedTimesOf(job: Workload): Times {
    const { start } = this.#deps.clock
    const running = job.allPods.filter(({ stored, terminating }) => stored?.spec.nodeName && !terminating)
    const firstPod = running.reduce(
      (first, { startedAt = start }) => Math.min(first, startedAt),
      this.#deps.cluster.now,
    )
    const activeSince = (job.jobRun?.storedStart ?? firstPod) - start
    const isWorking = running.length > 0 && hasRunningPod(job)
    return { activeSince, workingSince: isWorking ? activeSince : undefined, missing: job.missing }
  }

  /** Whether the job's duration is running. */
  isWorking(job: Workload): boolean {
    return this.#times.get(job)?.workingSince !== undefined
  }

  /** A job may lose its pods and get new ones in one instant, so the loss cannot wait for `run`. */
  #follow(workload: Workload | undefined): void {
    for (let each = workload; each; each = each.parent) {
      if (!each.jobRun) continue
      const times = this.#times.get(each)
      if (times && !isActive(each)) this.#times.delete(each)
      else if (times?.workingSince !== undefined && !hasRunningPod(each))
        this.#times.set(each, { ...times, workingSince: undefined })
      this.#toCheck.add(each)
    }
  }

  podCreated(pod: Pod): void {
    this.podChanged(pod)
  }

  podChanged(pod: Pod): void {
    this.#follow(this.#deps.workloads.ownerOf(pod))
  }

  objectChanged({ key }: ObjectChange): void {
    this.#follow(this.#deps.workloads.find(key))
  }

  run(): boolean {
    if (this.#toCheck.isEmpty) return false
    for (const job of this.#toCheck.take()) this.#check(job)
    return true
  }

  #check(job: Workload): void {
    const run = job.jobRun
    if (!run || !isActive(job) || !this.#deps.loop.letsJobsEnd) {
      this.#times.delete(job)
      return
    }
    const { start, elapsed: now } = this.#deps.clock
    const times = this.#withStart(job, this.#times.get(job) ?? { activeSince: now, missing: 0 })
    const worksInPart = times.workingSince === undefined && !this.#hooks.needsAllPods?.(job)
    const podEnds = endsAtPodDeadline(job) ?? (worksInPart ? endsAlone(job) : undefined)
    const done = podEnds?.fails ? NEVER : (times.workingSince ?? NEVER) + (durationOf(job) ?? NEVER)
    const deadlineFrom = run.deadlineFrom === undefined ? times.activeSince : run.deadlineFrom - start
    const killed = deadlineFrom + (run.deadline ?? NEVER)
    const isDone = done <= Math.min(now, killed) && job.missing <= times.missing
    if ((isDone || killed <= now) && this.#hooks.mayEnd?.(job) !== false) {
      this.#end(job, run, isDone)
      return
    }
    const nextPodEnd = podEnds ? this.#endDuePods(job, podEnds) : NEVER
    // Pods have ended, and the job is checked again.
    if (nextPodEnd === undefined) return
    const nextCheck = Math.min(...[done, killed, nextPodEnd].filter((time) => time > now))
    this.#times.set(job, { ...times, nextCheck })
    if (nextCheck === times.nextCheck || nextCheck === NEVER) return
    this.#deps.cluster.part(JobClock).at(nextCheck, () => this.#check(job))
  }

  /** Ends the pods whose time has come. If there are none, it returns when the next is due. */
  #endDuePods(job: Workload, { after, fails, end }: PodEnds): number | undefined {
    const { clock, workloads } = this.#deps
    const dueAt = ({ startedAt = clock.start }: Pod) => startedAt - clock.start + after
    const running = job.pods.filter(({ node, terminating }) => node && !terminating)
    const due = running.filter((pod) => dueAt(pod) <= clock.elapsed)
    if (due.length === 0 || this.#hooks.mayEnd?.(job) === false)
      return running.reduce((first, pod) => Math.min(first, dueAt(pod)), NEVER)
    this.#hooks.ending?.(job)
    for (const pod of due) end(pod)
    if (!isActive(job)) this.#record(fails ? 'JobFailed' : 'JobCompleted', job, job.ownProblem?.message)
    workloads.involve(job)
    workloads.requeue(job)
    this.#toCheck.add(job)
    return undefined
  }

  #withStart(job: Workload, times: Times): Times {
    if (times.workingSince !== undefined || !hasEnoughPods(job)) return times
    if (isWholeJob(job)) this.#record('JobStarted', job)
    return { ...times, workingSince: this.#deps.clock.elapsed, missing: job.missing }
  }

  #end(job: Workload, { deadline = 0 }: JobRun, isDone: boolean): void {
    const { workloads } = this.#deps
    const limit = `activeDeadlineSeconds (${formatDuration(deadline)})`
    this.#hooks.ending?.(job)
    this.#times.delete(job)
    this.#record(isDone ? 'JobCompleted' : 'JobFailed', job, isDone ? undefined : `past its ${limit}`)
    if (isDone) job.complete()
    else job.exceedDeadline(`${job.parent ? `${job.kind} ${job.name}` : `The ${job.kind}`} fails at its ${limit}.`)
    workloads.involve(job)
    workloads.requeue(job)
    // A job that has stages goes on with its next.
    this.#toCheck.add(job)
  }

  #record(type: EventType, { title }: Workload, reason?: string): void {
    this.#deps.timeline.record(type, undefined, undefined, reason, { workload: title })
  }
}
