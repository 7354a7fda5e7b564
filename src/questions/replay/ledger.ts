// The few numbers that a replay keeps of its jobs, and the figures of the result that are made from them.

import { compareText, getOrCreate, sumOf } from '../../kube/collections.js'
import type { GpuMeans, ReplayedJob, ReplayedJobs, ReplayResult, WaitTimes } from '../results/replay.js'
import { GPU_LEVELS, type GpuCounts } from './gpus.js'
import { jobNameOf } from './jobs.js'
import { TimeSeries } from './time-series.js'
import type { Arrival } from './trace/trace.js'

const LONGEST_WAITS = 10

type Count = 'arrived' | 'finished' | 'preemptions' | 'evictions'
type Tally = Record<Count, number> & { readonly waits: number[] }
type Levels = GpuCounts & Record<'running' | 'waiting', number>
type Figures = Pick<
  ReplayResult,
  'seconds' | 'total' | 'queues' | 'longestWaits' | 'otherPreemptions' | 'gpus' | 'samples'
>

function rounded(value: number, digits = 3): number {
  return Number(value.toFixed(digits))
}

export function replayedJob(arrival: Arrival, wait: number): ReplayedJob {
  const { name = jobNameOf(arrival), position, queue = null, at } = arrival
  return { name, position, queue, at, wait: rounded(wait) }
}

function waitTimesOf(waits: readonly number[]): WaitTimes | null {
  if (waits.length === 0) return null
  const sorted = Float64Array.from(waits).sort()
  const at = (percent: number) => sorted[Math.ceil((percent * sorted.length) / 100) - 1] ?? 0
  const mean = rounded(sumOf(sorted, (wait) => wait) / sorted.length)
  return { mean, p50: at(50), p90: at(90), p95: at(95), p99: at(99), max: at(100) }
}

function summaryOf(tallies: readonly Tally[]): ReplayedJobs {
  const waits = tallies.flatMap((tally) => tally.waits)
  const sum = (count: Count) => sumOf(tallies, (tally) => tally[count])
  return {
    arrived: sum('arrived'),
    started: waits.length,
    waited: sumOf(waits, (wait) => Number(wait > 0)),
    finished: sum('finished'),
    waits: waitTimesOf(waits),
    preemptions: sum('preemptions'),
    evictions: sum('evictions'),
  }
}

function gpuMeansOf({ total, used, free, scattered }: GpuCounts): GpuMeans {
  return {
    total: rounded(total),
    used: rounded(used),
    free: rounded(free),
    scattered: rounded(scattered),
    use: rounded(total && used / total, 6),
    fragmentation: rounded(free && scattered / free, 6),
  }
}

export class Ledger {
  /** How often a workload that is not of the trace was preempted. */
  otherPreemptions = 0
  readonly #byQueue = new Map<string | undefined, Tally>()
  readonly #series = new TimeSeries([...GPU_LEVELS, 'running', 'waiting'] as const)
  #longest: ReplayedJob[] = []
  #samples: { readonly at: number; readonly levels: Levels }[] = []
  #peak = 0

  #tallyOf({ queue }: Arrival): Tally {
    return getOrCreate(this.#byQueue, queue, () => ({
      arrived: 0,
      finished: 0,
      preemptions: 0,
      evictions: 0,
      waits: [],
    }))
  }

  count(what: Count, arrival: Arrival): void {
    this.#tallyOf(arrival)[what]++
  }

  /** Records a job's first start. */
  started(arrival: Arrival, now: number): void {
    const wait = rounded(Math.max(0, now - arrival.at))
    this.#tallyOf(arrival).waits.push(wait)
    if (wait <= (this.#longest[LONGEST_WAITS - 1]?.wait ?? 0)) return
    const jobs = [...this.#longest, replayedJob(arrival, wait)]
    this.#longest = jobs.sort((a, b) => b.wait - a.wait).slice(0, LONGEST_WAITS)
  }

  /** Notes the levels that hold from `at` on. They count once `extendTo` has reached them. */
  sample(at: number, levels: Levels): void {
    this.#samples.push({ at, levels })
  }

  /** Makes the time up to `end` a part of the replay. */
  extendTo(end: number): void {
    for (const [position, { levels }] of this.#samples.entries()) {
      const hasHeld = this.#series.extendTo(this.#samples[position + 1]?.at ?? end, levels)
      if (hasHeld) this.#peak = Math.max(this.#peak, levels.used)
    }
    this.#samples = this.#samples.slice(-1)
  }

  figures(resource: string): Figures {
    const { whole, periods } = this.#series
    const hasGpus = whole.means.total > 0
    const byName = [...this.#byQueue].sort(([a = ''], [b = '']) => compareText(a, b))
    return {
      seconds: rounded(whole.seconds),
      total: summaryOf([...this.#byQueue.values()]),
      queues: byName.map(([name = null, tally]) => ({ name, ...summaryOf([tally]) })),
      longestWaits: this.#longest,
      otherPreemptions: this.otherPreemptions,
      gpus: hasGpus ? { resource, ...gpuMeansOf(whole.means), peak: this.#peak } : null,
      samples: periods.map(({ at, seconds, means }) => ({
        at,
        seconds: rounded(seconds),
        running: rounded(means.running),
        waiting: rounded(means.waiting),
        gpus: hasGpus ? gpuMeansOf(means) : undefined,
      })),
    }
  }
}
