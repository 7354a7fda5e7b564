import type { Requirement } from '../../../kube/objects/meta.js'
import { InputError } from '../../../kube/source.js'
import { columnsFlag, isRequest, LABEL_PREFIX } from './columns.js'
import type { Table } from './table.js'
import { DAY } from './units.js'

/** One job of a trace. Times are in seconds. */
export interface Arrival {
  /** Its place among the jobs of the file, from 1. */
  readonly position: number
  readonly name: string | undefined
  /** From the start of the replay. */
  readonly at: number
  readonly duration: number | undefined
  /** The number of its pods. */
  readonly count: number
  /** What each pod asks for, in cores, bytes or devices, of which it may be a part. `gpu` stands for the cluster's GPUs. */
  readonly requests: ReadonlyMap<string, number>
  readonly selector: readonly Requirement[]
  /** The GPU models of which it needs one, or none if any will do. */
  readonly models: readonly string[]
  readonly namespace: string | undefined
  readonly queue: string | undefined
  readonly priority: string | number | undefined
  readonly scheduler: string | undefined
}

const LONGEST_SPAN = 3650 * DAY
/** A time from here on counts from 1970, and not from the start of the trace. This is in 2001. */
const FIRST_TIMESTAMP = 1e9
/** As seconds since 1970 this is past the year 5000. */
const FIRST_IN_MILLISECONDS = 1e11
/** A spreadsheet's numbers for the days of this century. */
const SERIAL_DAYS = { from: 36_526, to: 73_051 }

/** To the microsecond, so that an end and an arrival which the trace has at one time happen at one time. */
function rounded(seconds: number): number {
  return Math.round(seconds * 1e6) / 1e6
}

/** The jobs of a trace in order of time, and of their rows at equal times. Each is built when it is asked for. */
export class Trace {
  /** The headers of the columns that are not read. */
  readonly unread: readonly string[]
  readonly table: Table
  readonly #order: Uint32Array
  readonly #origin: number
  readonly #resources: readonly string[]
  readonly #labels: readonly string[]

  /** Throws an `InputError` if the table's times do not fit together. */
  constructor(table: Table, unread: readonly string[]) {
    const fields = [...table.columns.keys()].sort()
    this.table = table
    this.unread = unread
    this.#resources = fields.filter((field) => isRequest(field) && field !== 'gpu-share')
    this.#labels = fields.filter((field) => field.startsWith(LABEL_PREFIX))
    const times = Float64Array.from({ length: table.length }, (_, row) => this.#timeOf(row))
    this.#order = Uint32Array.from(times.keys()).sort((a, b) => (times[a] ?? 0) - (times[b] ?? 0) || a - b)
    const earliest = this.#timeOf(this.#order[0] ?? 0)
    this.#origin = earliest >= FIRST_TIMESTAMP ? earliest : 0
    this.#checkTimes(earliest, times)
    if (this.#order.every((row) => this.#requestsOf(row).size === 0))
      throw new InputError('no job of the trace requests anything', table.sourceOf())
  }

  get length(): number {
    return this.#order.length
  }

  #timeOf(row: number): number {
    return this.table.number('time', row) ?? 0
  }

  #durationOf(row: number): number | undefined {
    const { table } = this
    const end = table.number('end', row)
    const untilEnd = end === undefined ? undefined : rounded(end - (table.number('start', row) ?? this.#timeOf(row)))
    return table.number('duration', row) ?? untilEnd
  }

  #checkTimes(earliest: number, times: Float64Array): void {
    const { table } = this
    const { header, scale } = table.columns.get('time') ?? {}
    const last = this.#order.at(-1) ?? 0
    const latest = this.#timeOf(last)
    const askUnit = (like: string, unit: string) =>
      table.error(
        last,
        'time',
        `${latest} looks like ${like}; say which unit it has, as in ${columnsFlag('time', `${header}:${unit}`)}`,
      )
    if (earliest >= FIRST_IN_MILLISECONDS) throw askUnit('milliseconds', 'ms')
    if (!scale && earliest >= SERIAL_DAYS.from && latest < SERIAL_DAYS.to && !times.every(Number.isInteger))
      throw askUnit("a spreadsheet's number for a date", 'd')
    if (latest - this.#origin > LONGEST_SPAN)
      throw table.error(last, 'time', 'this is over ten years into the trace; do all its times have the same form?')
    for (let row = 0; row < table.length; row++) {
      const duration = this.#durationOf(row) ?? 0
      const field = table.number('duration', row) === undefined ? 'end' : 'duration'
      if (duration < 0) throw table.error(row, field, 'the job ends before it starts')
      if (duration > LONGEST_SPAN) throw table.error(row, field, 'the job runs for over ten years')
    }
  }

  /** Throws unless every job says how long it runs. */
  requireDurations(): void {
    const { table } = this
    const row = this.#order.findIndex((_, each) => this.#durationOf(each) === undefined)
    if (row < 0) return
    const field = table.columns.has('duration') ? 'duration' : 'end'
    const advice = table.columns.has(field)
      ? 'fill it in'
      : 'name a column with --columns duration=COLUMN or end=COLUMN'
    throw table.error(row, field, `nothing says how long this job runs; ${advice}, or pass --job-duration`)
  }

  #requestsOf(row: number): Map<string, number> {
    const { table } = this
    const requests = new Map(this.#resources.map((resource) => [resource, table.number(resource, row) ?? 0]))
    const share = table.number('gpu-share', row)
    // A share is that of a job's one GPU. A job with several has them whole.
    if (share && (requests.get('gpu') ?? 1) === 1) requests.set('gpu', share)
    for (const [resource, amount] of requests) if (amount === 0) requests.delete(resource)
    return requests
  }

  /** When the job of this rank arrives. */
  timeAt(rank: number): number {
    return rounded(this.#timeOf(this.#order[rank] ?? 0) - this.#origin)
  }

  at(rank: number): Arrival {
    const { table } = this
    const row = this.#order[rank] ?? 0
    const ofLabels = this.#labels.flatMap((field) => {
      const values = [...table.labelValues(field, row)]
      return values.length > 0 ? { key: field.slice(LABEL_PREFIX.length), operator: 'In', values } : []
    })
    return {
      position: row + 1,
      name: table.nameOf(row),
      at: this.timeAt(rank),
      duration: this.#durationOf(row),
      count: table.number('count', row) ?? 1,
      requests: this.#requestsOf(row),
      selector: [...(table.value('selector', row) ?? []), ...ofLabels],
      models: table.value('gpu-model', row) ?? [],
      namespace: table.value('namespace', row),
      queue: table.value('queue', row),
      priority: table.value('priority', row),
      scheduler: table.value('scheduler', row),
    }
  }
}
