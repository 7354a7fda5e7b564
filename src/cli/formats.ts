import type { Answer, MappedAnswer, RunAnswer } from '../questions/answer.js'
import type { ClustersAnswer } from '../questions/clusters.js'
import type { FitAnswer } from '../questions/fit.js'
import type { SurviveResult, WhyResult } from '../questions/results.js'
import { DATA_FORMATS, type Format, printConcerns, printNotes, worded } from './output.js'

// The output formats of each command, by the name that `-o` takes.

export const AS_DATA = {
  json: ({ result }) => DATA_FORMATS.json(result),
  yaml: ({ result }) => DATA_FORMATS.yaml(result),
} satisfies Record<string, Format<Answer<object>>>

/** The `brief` format: JSON on one line, since only programs read it. */
export function brief<Result>(load: () => Promise<(result: Result) => object>): Format<Answer<Result>> {
  return async ({ result }) => `${JSON.stringify((await load())(result))}\n`
}

const briefs = () => import('../questions/brief/brief.js')

export const WHY_FORMATS = {
  ...worded(async (answer: Answer<WhyResult>) => (await import('../report/why.js')).whyReport(answer)),
  ...AS_DATA,
  brief: brief(async () => (await briefs()).briefWhy),
  html: async (answer) => (await import('../report/html/page.js')).whyAsHtml(answer),
} satisfies Record<string, Format<MappedAnswer<WhyResult>>>

export const SIMULATE_FORMATS = {
  ...worded(async (run: RunAnswer) => (await import('../report/run.js')).simulateReport(run)),
  ...AS_DATA,
  brief: brief(async () => (await briefs()).briefSimulation),
  html: async (run) => (await import('../report/html/page.js')).runAsHtml(run, 'simulate'),
} satisfies Record<string, Format<RunAnswer>>

export const PLAN_FORMATS = {
  ...SIMULATE_FORMATS,
  ...worded(async (run: RunAnswer) => (await import('../report/run.js')).planReport(run)),
  html: async (run) => (await import('../report/html/page.js')).runAsHtml(run, 'plan'),
  yaml: async ({ result, resultingObjects }) => {
    printConcerns(result)
    printNotes((await import('../report/parts/notes.js')).plainNotes(result))
    return DATA_FORMATS.yaml({ apiVersion: 'v1', kind: 'List', items: resultingObjects() })
  },
} satisfies Record<string, Format<RunAnswer>>

export const CLUSTERS_FORMATS = {
  ...worded(async (answer: ClustersAnswer) => (await import('../report/clusters.js')).fullReport(answer)),
  text: worded(async (answer: ClustersAnswer) => (await import('../report/clusters.js')).briefReport(answer)).text,
  ...AS_DATA,
  brief: brief(async () => (await briefs()).briefClusters),
} satisfies Record<string, Format<ClustersAnswer>>

export const SURVIVE_FORMATS = {
  ...worded(async (answer: Answer<SurviveResult>) => (await import('../report/survive.js')).surviveReport(answer)),
  ...AS_DATA,
  brief: brief(async () => (await briefs()).briefSurvive),
  html: async (answer) => (await import('../report/html/page.js')).surviveAsHtml(answer),
} satisfies Record<string, Format<MappedAnswer<SurviveResult>>>

export const FIT_FORMATS = {
  ...worded(async (answer: FitAnswer) => (await import('../report/fit.js')).fitReport(answer)),
  ...AS_DATA,
  brief: brief(async () => (await briefs()).briefFit),
} satisfies Record<string, Format<FitAnswer>>
