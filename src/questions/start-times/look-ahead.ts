import type { Pod } from '../../cluster/pod.js'
import { distinct } from '../../kube/collections.js'
import { formatDuration } from '../../kube/duration.js'
import { type Entry, identityOf, type ObjectKey } from '../../kube/kinds.js'
import type { Controller } from '../../simulation/controller.js'
import type { Step } from '../../simulation/scenario.js'
import type { Simulation } from '../../simulation/simulation.js'
import { performSteps } from '../../simulation/steps.js'
import { runsEnd, willEnd } from '../../simulation/time/durations.js'
import { letTimePass } from '../../simulation/time/passing-time.js'
import { type Start, Starts } from '../../simulation/time/starts.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { hasProblem } from '../workload-results.js'
import { Ends, type Located, type Period } from './ends.js'

/** How a workload came to have its pods. */
export interface Wait extends Period {
  readonly key: ObjectKey
  readonly start: Start
}

/** The runs of CronJobs that a look-ahead makes beyond those of the question itself. */
const MAX_CRON_RUNS = 1_000
/** How many instants may pass without a job's end: while one is still expected, and after the last. */
const PATIENCE = { beforeLastEnd: 2_000, afterLastEnd: 300 }
/** How many changes to pods count as one instant. */
const POD_CHANGES = 20

/** Since when the workload had lacked pods at this time. */
export function shortSince({ serving }: Workload, time: number): number {
  const earlier = serving.filter(({ at }) => at <= time)
  const lastWhole = earlier.findLastIndex((sample) => sample.serving >= sample.desired)
  return earlier[lastWhole + 1]?.at ?? time
}

/** One run of a question's steps in which time passes for jobs. Make it in a trial. */
export class LookAhead implements Controller {
  readonly ends = new Ends()
  readonly #sim: Simulation
  readonly #starts: Starts
  /** The top owners whose pods have changed since they were last looked at. */
  readonly #changed = new Set<Workload>()
  /** The jobs that existed after the steps, and have yet to end. Those of later CronJob runs are no progress. */
  #expected = new Set<Workload>()
  #cronRuns = 0
  #cronStoppedAt: number | undefined
  #idleWork = 0

  /** `mayEnd` can keep a job from ending, by the title of its top owner. */
  constructor(sim: Simulation, steps: readonly Step[], mayEnd?: (title: string) => boolean) {
    this.#sim = sim
    this.#starts = new Starts(sim)
    sim.loop.add(this)
    letTimePass(sim, {
      firesUntil: Number.POSITIVE_INFINITY,
      mayFire: (cronJob) => this.#mayFire(cronJob),
      mayEnd: mayEnd && (({ root }) => mayEnd(root.title)),
      ending: (job) => this.#recordEnd(job),
    })
    performSteps(sim, steps)
  }

  /** Beyond `until`, runs that never end would only fill the cluster. An applied CronJob has had its one run. */
  #mayFire({ object, origin }: Entry<'CronJob'>): boolean {
    const { clock, settings } = this.#sim
    if (clock.elapsed <= (settings.until ?? -1)) return true
    if (!runsEnd(object, settings) || (origin && settings.until === undefined)) return false
    if (this.#cronRuns++ >= MAX_CRON_RUNS) {
      this.#cronStoppedAt ??= clock.elapsed
      return false
    }
    // These runs have a limit of their own, and must not use up the wait for a long job.
    if (this.#expected.size > 0) this.#idleWork = 0
    return true
  }

  #locate({ root, allPods }: Workload): Located {
    const places = [...allPods.map(({ node }) => node), this.#sim.queues.statusOf(root)?.queue]
    return { title: root.title, places: distinct(places).filter((place) => place !== undefined) }
  }

  #recordEnd(job: Workload): void {
    this.ends.add({ ...this.#locate(job), at: this.#sim.clock.elapsed })
    if (this.#expected.delete(job)) this.#idleWork = 0
  }

  podChanged(pod: Pod): void {
    this.#changed.add(this.#sim.workloads.ownerOf(pod).root)
    this.#idleWork += 1 / POD_CHANGES
  }

  /** The start of the workload with this key, as it stands at this time. */
  startAt(time: number, key: ObjectKey): Start | undefined {
    const { loop, clock, workloads } = this.#sim
    loop.settle(Math.max(time, clock.elapsed))
    const workload = workloads.findLive(key)
    return workload && this.#starts.of(workload)
  }

  /** Runs on until these workloads have their pods, or no more will. Returns the waits that end, in the keys' order. */
  waitsOf(keys: readonly ObjectKey[]): Wait[] {
    const { loop, clock, workloads, settings, cluster } = this.#sim
    if (settings.until !== undefined) loop.settle(Math.max(settings.until, clock.elapsed))
    this.#expected = new Set([...workloads.unsorted].filter(willEnd))
    this.#idleWork = 0
    const waiting = new Map(keys.map((key) => [identityOf(key), key]))
    for (const workload of keys.flatMap((key) => workloads.findLive(key) ?? [])) this.#changed.add(workload)
    const ended = new Map<ObjectKey, Wait>()
    const collect = () => {
      for (const workload of this.#changed) {
        const key = waiting.get(identityOf(workload.key))
        if (!key || workload.deleted || hasProblem(workload)) continue
        waiting.delete(identityOf(key))
        const start = this.#starts.of(workload) ?? { at: 0, pods: 0 }
        ended.set(key, {
          ...this.#locate(workload),
          key,
          start,
          since: shortSince(workload, start.at),
          until: start.at,
        })
      }
      this.#changed.clear()
    }
    // Until the steps have had their effect, a workload may have pods that it is about to lose.
    let hasSettled = settings.until !== undefined
    const isTired = () => this.#idleWork > (this.#expected.size > 0 ? PATIENCE.beforeLastEnd : PATIENCE.afterLastEnd)
    loop.settle(Number.POSITIVE_INFINITY, (isQuiet) => {
      hasSettled ||= isQuiet
      if (hasSettled) collect()
      this.#idleWork++
      return waiting.size === 0 || isTired()
    })
    collect()
    const waits = keys.flatMap((key) => ended.get(key) ?? [])
    if (waiting.size > 0 && this.#expected.size > 0 && isTired()) {
      const message = `stowage looked only ${formatDuration(clock.elapsed)} ahead, since the same things kept happening. What has not started by then has no start time.`
      cluster.notes.add('look-ahead', message)
    }
    const stoppedAt = this.#cronStoppedAt ?? Number.POSITIVE_INFINITY
    if (waits.some(({ start }) => start.at >= stoppedAt))
      cluster.notes.add('look-ahead', `Start times leave out the runs of CronJobs after ${formatDuration(stoppedAt)}.`)
    return waits
  }
}
