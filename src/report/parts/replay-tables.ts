// The tables of a replay: waits by queue, and jobs and GPUs over time.
import { sumOf } from '../../kube/collections.js'
import { formatDuration } from '../../kube/duration.js'
import { DAY } from '../../questions/replay/trace/units.js'
import type { GpuMeans, ReplayedQueue, ReplayResult, ReplaySample, WaitTimes } from '../../questions/results/replay.js'
import { atMost, tableOf } from '../document/bounded.js'
import { type Bar, type Block, bad, paragraph, quiet } from '../document/model.js'
import { narrowOrWide } from '../document/views.js'
import { percentOf } from '../sentences/capacity.js'

const MAX_WIDE_QUEUES = 200
const WIDE_PERIODS = 30
/** How many samples may make a row. There are few choices, so that two runs of about one length have the same rows. */
const SAMPLES_IN_ROW = [1, 2, 4, 6, 12, 24, 60]

/** To its two largest units: `45s`, `2h5m`, `3d4h`. */
export function shortDuration(seconds: number): string {
  const step = seconds < 10 ? 0.001 : seconds < 3600 ? 1 : seconds < 2 * DAY ? 60 : 3600
  const rounded = Math.round(seconds / step) * step
  if (rounded < 2 * DAY) return formatDuration(rounded)
  return `${Math.floor(rounded / DAY)}d${rounded % DAY ? formatDuration(rounded % DAY) : ''}`
}

/** A mean, to a tenth below 100. */
export function shortNumber(value: number): string {
  return String(Number(value.toFixed(value < 100 ? 1 : 0)))
}

/** If not all queues are shown, those are that fare worst. They stay in order of name. */
export function queueTable({ total, queues }: ReplayResult, most: number): Block[] {
  const unstarted = ({ arrived, started }: ReplayedQueue) => arrived - started
  const worstFirst = queues.toSorted((a, b) => unstarted(b) - unstarted(a) || (b.waits?.p90 ?? 0) - (a.waits?.p90 ?? 0))
  const worst = new Set(worstFirst.slice(0, most))
  const named = [...queues.filter((each) => worst.has(each)), ...worstFirst.slice(most)]
  const rows = queues.length > 1 ? [{ ...total, name: '(all)' }, ...named] : queues
  const wait = (figure: keyof WaitTimes) => (row: ReplayedQueue) => (row.waits ? shortDuration(row.waits[figure]) : '-')
  return tableOf(rows, {
    most: atMost(most + 1, MAX_WIDE_QUEUES),
    noun: 'queue',
    columns: {
      QUEUE: ({ name }) => name ?? '(none)',
      JOBS: ({ arrived }) => String(arrived),
      STARTED: (row) => (unstarted(row) > 0 ? bad(String(row.started)) : String(row.started)),
      WAITED: ({ waited }) => String(waited),
      MEAN: wait('mean'),
      P50: wait('p50'),
      P90: wait('p90'),
      P99: wait('p99'),
      LONGEST: wait('max'),
      PREEMPTED: ({ preemptions }) => String(preemptions),
    },
  })
}

/** Neighbouring samples, as one row. */
type Period = readonly ReplaySample[]

function meanOf(period: Period, level: (sample: ReplaySample) => number): number {
  return sumOf(period, (sample) => level(sample) * sample.seconds) / sumOf(period, ({ seconds }) => seconds)
}

function gpusIn(period: Period, level: keyof GpuMeans): number {
  return meanOf(period, ({ gpus }) => gpus?.[level] ?? 0)
}

function barOf(period: Period): Bar {
  const [total = 0, used = 0, free = 0, scattered = 0] = (['total', 'used', 'free', 'scattered'] as const).map(
    (level) => gpusIn(period, level),
  )
  return {
    segments: [
      { symbol: '█', amount: used },
      { symbol: '▒', tone: 'unsure', amount: scattered },
      { symbol: '·', tone: 'good', amount: free - scattered },
      // The means are rounded, which must not show as GPUs that are out of use.
      { symbol: '×', tone: 'bad', amount: Math.floor((total - used - free) * 100) / 100 },
    ],
  }
}

const LEGEND =
  'Means from each time on. █ used  ▒ free on a partly used node  · free on an unused one  × cordoned or down'

function tableOfPeriods({ samples, gpus }: ReplayResult, most: number): Block[] {
  if (samples.length === 0 || most === 0) return []
  const length = SAMPLES_IN_ROW.find((each) => each * most >= samples.length) ?? samples.length
  const periods = Array.from({ length: Math.ceil(samples.length / length) }, (_, row) =>
    samples.slice(row * length, (row + 1) * length),
  )
  const table = tableOf(periods, {
    most,
    noun: 'period',
    columns: {
      FROM: ([first]) => shortDuration(first?.at ?? 0),
      RUNNING: (period) => shortNumber(meanOf(period, ({ running }) => running)),
      WAITING: (period) => shortNumber(meanOf(period, ({ waiting }) => waiting)),
      ...(gpus && {
        GPUS: barOf,
        USE: (period) => percentOf(gpusIn(period, 'used'), gpusIn(period, 'total')),
        FRAGMENTATION: (period) => percentOf(gpusIn(period, 'scattered'), gpusIn(period, 'free')),
      }),
    },
  })
  return gpus ? [...table, paragraph(quiet(LEGEND))] : table
}

export function periodTable(result: ReplayResult, most: number): Block[] {
  return narrowOrWide(tableOfPeriods(result, most), tableOfPeriods(result, WIDE_PERIODS))
}
