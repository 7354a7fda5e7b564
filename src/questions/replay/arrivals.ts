import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { InputError } from '../../kube/source.js'
import { PREEMPTED } from '../../scheduler/scheduler.js'
import { apply } from '../../simulation/apply.js'
import type { Controller } from '../../simulation/controller.js'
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
import { JobMaker } from './jobs.js'
import { Ledger } from './ledger.js'
import type { Arrival, Trace } from './trace/trace.js'

/** A job of the trace that has arrived, and has not finished. */
export interface LiveJob {
  readonly arrival: Arrival
  /** `undefined` if its queue does not exist. */
  readonly workload: Workload | undefined
  hasStarted: boolean
  /** Since when it has waited to start, or to start again. `undefined` while it runs. */
  waitingSince: number | undefined
}

/** The two clocks add up their timers, and so may miss a time by this much. */
const ROUNDING = 1e-7

export interface ArrivalOptions {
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
  /** How often a workload that is not of the trace was preempted. */
  otherPreemptions = 0
  readonly #sim: Simulation
  readonly #trace: Trace
  readonly #options: ArrivalOptions
  readonly #maker: JobMaker
  readonly #timers: JobTimers
  readonly #byWorkload = new Map<Workload, LiveJob>()
  readonly #changed: WorkQueue<Workload>
  readonly #ended: WorkQueue<Workload>
  readonly #preempted: WorkQueue<Workload>
  readonly #evicted: WorkQueue<Workload>
  #arrived = 0
  #running = 0
  #pods = 0
  #isOver = false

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
    this.#timers = letTimePass(sim, {
      firesUntil: trace.timeAt(trace.length - 1),
      // Runs that never end would pile up until they filled the cluster.
      mayFire: ({ object }) => runsEnd(object, settings),
      ending: (job) => this.#ending(job),
    })
    loop.add(this)
    this.#awaitNext()
  }

  get haveAllArrived(): boolean {
    return this.#arrived === this.#trace.length
  }

  #awaitNext(): void {
    const { cluster, clock } = this.#sim
    if (this.haveAllArrived) return
    cluster.part(JobClock).after(this.#trace.timeAt(this.#arrived) - clock.elapsed, () => {
      if (cluster.journal.recording) return
      while (!this.haveAllArrived && this.#trace.timeAt(this.#arrived) <= clock.elapsed + ROUNDING)
        this.#submit(this.#trace.at(this.#arrived++))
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
    const job = this.#byWorkload.get(workload)
    if (!job || this.#sim.cluster.journal.recording) return
    // A job that takes no time ends before `run` has seen it start.
    this.#follow(job, true)
    this.#ended.add(workload)
  }

  podChanged(pod: Pod): void {
    if (pod.node) this.#changed.add(this.#sim.workloads.ownerOf(pod).root)
  }

  podTerminating(pod: Pod): void {
    const { workloads, queues } = this.#sim
    const { root } = workloads.ownerOf(pod)
    if (!pod.node || root.deleted) return
    // A gate preempts a job by suspending it, and the job's controller then deletes its pods.
    if (pod.disruption === PREEMPTED || (!pod.disruption && queues.statusOf(root)?.isAdmitted === false))
      this.#preempted.add(root)
    else if (pod.disruption) this.#evicted.add(root)
  }

  nodeChanged(node: Node): void {
    this.gpus.nodeChanged(node)
  }

  #follow(job: LiveJob, isRunning: boolean): void {
    const now = this.#sim.clock.elapsed
    if (isRunning === (job.waitingSince === undefined)) return
    this.#running += isRunning ? 1 : -1
    job.waitingSince = isRunning ? undefined : now
    if (!isRunning || job.hasStarted) return
    job.hasStarted = true
    this.ledger.started(job.arrival, now)
    this.doubts.lookAt(job)
  }

  run(): boolean {
    const { cluster, api } = this.#sim
    if (this.#ended.isEmpty || cluster.journal.recording) return false
    for (const workload of this.#ended.take()) {
      const job = this.#byWorkload.get(workload) as LiveJob
      this.#follow(job, false)
      this.#pods -= job.arrival.count
      this.#byWorkload.delete(workload)
      this.live.delete(job)
      this.ledger.count('finished', job.arrival)
      api.delete(workload.key)
    }
    return true
  }

  instantEnded(): void {
    const { cluster, clock } = this.#sim
    if (this.#isOver || cluster.journal.recording) return
    for (const workload of this.#changed.take()) {
      const job = this.#byWorkload.get(workload)
      if (job) this.#follow(job, this.#timers.isWorking(workload))
    }
    for (const workload of this.#preempted.take()) {
      const job = this.#byWorkload.get(workload)
      if (job) this.ledger.count('preemptions', job.arrival)
      else this.otherPreemptions++
    }
    for (const workload of this.#evicted.take()) {
      const job = this.#byWorkload.get(workload)
      if (job) this.ledger.count('evictions', job.arrival)
    }
    const { total, used, free, scattered } = this.gpus.count()
    const [running, waiting] = [this.#running, this.live.size - this.#running]
    this.ledger.sample(clock.elapsed, { total, used, free, scattered, running, waiting })
    this.#isOver = this.haveAllArrived && this.live.size === 0
  }

  forgetGone(): void {
    this.doubts.collect()
  }
}
