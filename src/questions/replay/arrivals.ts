import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { InputError } from '../../kube/source.js'
import { PREEMPTED } from '../../scheduler/scheduler.js'
import { apply } from '../../simulation/apply.js'
import type { Controller } from '../../simulation/controller.js'
import type { Step } from '../../simulation/scenario.js'
import { MAX_PODS } from '../../simulation/settings.js'
import type { Simulation } from '../../simulation/simulation.js'
import { runsEnd } from '../../simulation/time/durations.js'
import { JobClock } from '../../simulation/time/job-clock.js'
import type { JobTimers } from '../../simulation/time/job-timers.js'
import { letTimePass } from '../../simulation/time/passing-time.js'
import { WorkQueue } from '../../simulation/work-queue.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { TraceDoubts } from './doubts.js'
import { GpuCounter, gpuResourceOf } from './gpus.js'
import { isOfTrace, JobMaker } from './jobs.js'
import { Ledger } from './ledger.js'
import { Patience } from './patience.js'
import type { Arrival, Trace } from './trace/trace.js'

/** A job of the trace that has arrived, and has not finished. */
export interface LiveJob {
  readonly arrival: Arrival
  /** `undefined` if its queue does not exist. */
  readonly workload: Workload | undefined
  hasStarted: boolean
  /** Since when it has waited to start, or to start again. `undefined` while it runs. */
  waitingSince: number | undefined
  /** Set if it was last evicted before all its pods had nodes. */
  wasEvictedWaiting?: boolean
}

/** The two clocks add up their timers, and so may miss a time by this much. */
const ROUNDING = 1e-7

export interface ArrivalOptions {
  /** They happen at their times, among the arrivals. */
  readonly steps: readonly Step[]
  /** For the jobs that name none. */
  readonly namespace?: string | undefined
  readonly onProgress?: ((done: number, total: number) => void) | undefined
}

/**
 * Submits each job of a trace at its time, follows it, and deletes it once it has finished. Its numbers are not
 * journalled, so it stands still within a trial: hooks only fill work queues, which an undo empties again.
 */
export class Arrivals implements Controller {
  readonly ledger = new Ledger()
  readonly gpus: GpuCounter
  readonly doubts: TraceDoubts
  /** In order of arrival. */
  readonly live = new Set<LiveJob>()
  readonly #sim: Simulation
  readonly #trace: Trace
  readonly #options: ArrivalOptions
  readonly #maker: JobMaker
  readonly #timers: JobTimers
  readonly #patience: Patience
  readonly #byWorkload = new Map<Workload, LiveJob>()
  readonly #changed: WorkQueue<Workload>
  readonly #ended: WorkQueue<LiveJob>
  readonly #preempted: WorkQueue<Workload>
  readonly #evicted: WorkQueue<Workload>
  #arrived = 0
  #running = 0
  #pods = 0
  /** When a job of the trace last arrived, started or stopped. */
  #activeAt = 0

  /** Turns time on. The simulation must have started. */
  constructor(sim: Simulation, trace: Trace, options: ArrivalOptions) {
    const { cluster, loop, settings } = sim
    this.#sim = sim
    this.#trace = trace
    this.#options = options
    this.#changed = new WorkQueue(cluster.journal)
    this.#ended = new WorkQueue(cluster.journal)
    this.#preempted = new WorkQueue(cluster.journal)
    this.#evicted = new WorkQueue(cluster.journal)
    this.gpus = new GpuCounter(cluster, gpuResourceOf(cluster, [...trace.table.columns.keys()]))
    this.doubts = new TraceDoubts(sim)
    this.#maker = new JobMaker(sim, this.gpus.resource, options.namespace)
    const lastArrival = trace.timeAt(trace.length - 1)
    this.#patience = new Patience(sim, Math.max(lastArrival, ...options.steps.map(({ at }) => at)))
    this.#timers = letTimePass(sim, {
      firesUntil: lastArrival,
      // Runs that never end would pile up until they filled the cluster.
      mayFire: ({ object }) => runsEnd(object, settings),
      // A row has one start and one duration, so its pods worked together.
      needsAllPods: (job) => isOfTrace(job.root),
      ending: (job) => this.#ending(job),
    })
    loop.add(this)
    this.#awaitNext()
  }

  get #haveAllArrived(): boolean {
    return this.#arrived === this.#trace.length
  }

  get haveAllFinished(): boolean {
    return this.#haveAllArrived && this.live.size === 0
  }

  /** Whether there is nothing more to wait for, although timers may be left. */
  get isOver(): boolean {
    return this.haveAllFinished || this.#patience.hasRunOut(this.#timers)
  }

  #awaitNext(): void {
    const { cluster, clock } = this.#sim
    if (this.#haveAllArrived) return
    cluster.part(JobClock).after(this.#trace.timeAt(this.#arrived) - clock.elapsed, () => {
      if (cluster.journal.recording) return
      while (!this.#haveAllArrived && this.#trace.timeAt(this.#arrived) <= clock.elapsed + ROUNDING)
        this.#submit(this.#trace.at(this.#arrived++))
      this.#activeAt = clock.elapsed
      this.#options.onProgress?.(this.#arrived, this.#trace.length)
      this.#awaitNext()
    })
  }

  #submit(arrival: Arrival): void {
    const source = this.#trace.table.sourceOf(arrival.position - 1)
    this.#pods += arrival.count
    if (this.#pods > MAX_PODS)
      throw new InputError(`the jobs that run or wait by now are past the limit of ${MAX_PODS} pods`, source)
    const entry = this.#maker.entryFor(arrival, source)
    const workload = entry && apply(this.#sim, entry)
    const job = { arrival, workload, hasStarted: false, waitingSince: arrival.at }
    this.live.add(job)
    if (workload) this.#byWorkload.set(workload, job)
    this.ledger.count('arrived', arrival)
  }

  #ending(workload: Workload): void {
    if (this.#sim.cluster.journal.recording) return
    this.#patience.renew()
    const job = this.#byWorkload.get(workload)
    if (!job) return
    // A job that takes no time ends before the end of its instant has shown it to run.
    this.#follow(job, true)
    this.#ended.add(job)
  }

  podChanged(pod: Pod): void {
    if (pod.node) this.#changed.add(this.#sim.workloads.ownerOf(pod).root)
  }

  podTerminating(pod: Pod): void {
    const { root } = this.#sim.workloads.ownerOf(pod)
    const losers = pod.disruption === PREEMPTED ? this.#preempted : this.#evicted
    if (!root.deleted) losers.add(root)
  }

  nodeChanged(node: Node): void {
    this.gpus.nodeChanged(node)
  }

  #follow(job: LiveJob, isRunning: boolean): void {
    const now = this.#sim.clock.elapsed
    if (isRunning === (job.waitingSince === undefined)) return
    this.#running += isRunning ? 1 : -1
    this.#activeAt = now
    job.waitingSince = isRunning ? undefined : now
    if (!isRunning || job.hasStarted) return
    job.hasStarted = true
    this.#patience.renew()
    this.ledger.started(job.arrival, now)
    if (job.workload) this.doubts.started(job.arrival, job.workload)
  }

  run(): boolean {
    const { cluster, api } = this.#sim
    if (this.#ended.isEmpty || cluster.journal.recording) return false
    for (const job of this.#ended.take()) {
      const workload = job.workload as Workload
      this.#follow(job, false)
      this.#pods -= job.arrival.count
      this.#byWorkload.delete(workload)
      this.live.delete(job)
      this.ledger.count('finished', job.arrival)
      api.delete(workload.key)
    }
    return true
  }

  #countLosses(): void {
    const preempted = new Set(this.#preempted.take())
    for (const workload of new Set([...preempted, ...this.#evicted.take()])) {
      const job = this.#byWorkload.get(workload)
      const isPreempted = preempted.has(workload)
      if (job) {
        job.wasEvictedWaiting = !isPreempted && job.waitingSince !== undefined
        this.ledger.count(isPreempted ? 'preemptions' : 'evictions', job.arrival)
      } else if (isPreempted) {
        this.ledger.otherPreemptions++
      }
    }
  }

  instantEnded(): void {
    const { cluster, clock } = this.#sim
    if (cluster.journal.recording) return
    if (!this.#preempted.isEmpty || !this.#evicted.isEmpty) this.#countLosses()
    for (const workload of this.#changed.take()) {
      const job = this.#byWorkload.get(workload)
      if (job) this.#follow(job, this.#timers.isWorking(workload))
    }
    const { total, used, free, scattered } = this.gpus.count()
    const [running, waiting] = [this.#running, this.live.size - this.#running]
    this.ledger.sample(clock.elapsed, { total, used, free, scattered, running, waiting })
    // What follows the last job's end is no part of the replay, unless a job that waits starts after all.
    if (!this.#haveAllArrived || running > 0 || this.#activeAt === clock.elapsed) this.ledger.extendTo(clock.elapsed)
  }

  forgetGone(): void {
    this.doubts.collect()
  }
}
