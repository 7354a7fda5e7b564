// What `simulate --arrivals` does in place of an ordinary run.
import { readCsv } from '../input/csv.js'
import { nameOf, refuseStdinTwice } from '../input/files.js'
import type { Registry } from '../kube/registry.js'
import type { Answer } from '../questions/answer.js'
import { briefReplay } from '../questions/replay/brief.js'
import { replay } from '../questions/replay/replay.js'
import type { ColumnNames } from '../questions/replay/trace/columns.js'
import { TraceReader } from '../questions/replay/trace/reader.js'
import type { Trace } from '../questions/replay/trace/trace.js'
import type { ReplayResult } from '../questions/results/replay.js'
import { applyStep } from '../questions/simulate.js'
import { replayReport } from '../report/replay.js'
import { withSizes } from '../simulation/scaling/steps.js'
import type { Step } from '../simulation/scenario.js'
import type { FileFlags, TimeFlags } from './flags.js'
import { AS_DATA, brief } from './formats.js'
import { readInputs } from './inputs.js'
import { type Format, worded } from './output.js'
import { progressBar } from './progress.js'

export interface ReplayFlags extends TimeFlags, FileFlags {
  columns?: ColumnNames
  scenario?: string
  until?: number
}

export const REPLAY_FORMATS = {
  ...worded(async (answer: Answer<ReplayResult>) => replayReport(answer)),
  ...AS_DATA,
  brief: brief(async () => briefReplay),
  html: async (answer) => (await import('../report/html/plain-page.js')).asPlainPage(replayReport(answer)),
} satisfies Record<string, Format<Answer<ReplayResult>>>

export async function readTrace(path: string, names: ColumnNames = {}): Promise<Trace> {
  const reader = new TraceReader(names, (line) => ({ file: nameOf(path), line }))
  await readCsv(path, (cells, line) => reader.add(cells, line))
  return reader.finish()
}

export async function replayWith(
  path: string,
  flags: ReplayFlags,
  stepsFor: (registry: Registry) => readonly Step[],
): Promise<Answer<ReplayResult>> {
  refuseStdinTwice([path, flags.scenario, flags.filename, flags.cluster].flatMap((paths) => paths ?? []))
  const trace = await readTrace(path, flags.columns)
  const inputs = await readInputs(flags)
  const steps = [
    ...withSizes(applyStep(inputs.changes, inputs.pruned), inputs.settings, true),
    ...stepsFor(inputs.registry),
  ]
  const bar = progressBar('Jobs')
  try {
    return replay({ ...inputs, trace, steps, namespace: flags.namespace, onProgress: bar.update })
  } finally {
    bar.stop()
  }
}
