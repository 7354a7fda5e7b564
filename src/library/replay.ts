import * as z from 'zod/mini'
import { replay as run } from '../questions/replay/replay.js'
import { TraceReader } from '../questions/replay/trace/reader.js'
import type { Trace } from '../questions/replay/trace/trace.js'
import type { ReplayResult } from '../questions/results/replay.js'
import { applyStep } from '../questions/simulate.js'
import { withSizes } from '../simulation/scaling/steps.js'
import { parseScenario } from '../simulation/scenario.js'
import { inputsOf } from './inputs.js'
import { checkOptions, objectList, optionsSchema, TIME } from './option-schemas.js'
import type { ScenarioStep, TimeOptions } from './options.js'
import { documentOf, plainResult } from './plain.js'

export { briefReplay } from '../questions/replay/brief.js'
export type * from '../questions/results/replay.js'

/** One job of a trace: its cells, by the names of their columns. */
export type ArrivalRow = Readonly<Record<string, string | number | Date | null | undefined>>

/** What `replay` takes: a cluster, and the jobs that arrive on it. */
export interface ReplayOptions extends TimeOptions {
  /** The rows of a trace, in any order. */
  arrivals: readonly ArrivalRow[]
  /** By field, the column that holds it, as `COLUMN` or `COLUMN:UNIT`. Ordinary names need none. */
  columns?: Readonly<Record<string, string>> | undefined
  /** The `steps` of a scenario file. They happen at their times, among the arrivals. */
  steps?: readonly ScenarioStep[] | undefined
  /** Seconds after which to cut the replay short. */
  until?: number | undefined
}

const REPLAY = optionsSchema<ReplayOptions>({
  ...TIME,
  arrivals: objectList,
  columns: z.optional(z.record(z.string(), z.string('the name of a column'), 'a map of fields to columns')),
  steps: z.optional(objectList),
  until: z.optional(z.number('a number of seconds').check(z.gte(0))),
})

function textOf(cell: ArrivalRow[string]): string {
  return cell instanceof Date ? (cell.toJSON() ?? String(cell)) : String(cell ?? '').trim()
}

function traceOf({ arrivals, columns = {} }: ReplayOptions): Trace {
  const reader = new TraceReader(columns, (row) => ({ file: row === undefined ? 'arrivals' : `arrivals[${row}]` }))
  const headers = new Set<string>()
  for (const row of arrivals) for (const header in row) headers.add(header)
  const names = [...headers]
  if (arrivals.length > 0) reader.add(names)
  for (const [position, row] of arrivals.entries())
    reader.add(
      names.map((name) => textOf(row[name])),
      position,
    )
  return reader.finish()
}

/** How long the jobs of a trace wait on this cluster, how well they use its GPUs, and which never start. */
export function replay(options: ReplayOptions): ReplayResult {
  checkOptions('replay', options, REPLAY)
  const { namespace } = options
  const trace = traceOf(options)
  const inputs = inputsOf(options)
  const written =
    options.steps && parseScenario(documentOf({ steps: options.steps }, 'replay()'), inputs.registry, namespace)
  const steps = [...withSizes(applyStep(inputs.changes, inputs.pruned), inputs.settings, true), ...(written ?? [])]
  return plainResult(run({ ...inputs, trace, steps, namespace }).result)
}
