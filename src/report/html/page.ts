import type { SurviveResult, WhyResult } from '../../questions/results.js'
import type { Answer } from '../../questions/setup.js'
import type { Run } from '../../questions/simulate.js'
import { documentOf } from './document.js'
import { runPage } from './run-page.js'
import { survivePage } from './survive-page.js'
import { whyPage } from './why-page.js'

export function whyAsHtml(answer: Answer<WhyResult>): string {
  return documentOf(whyPage(answer))
}

/** A plan is a run of one step that applies objects, and that no scenario or flag is the source of. */
export function runAsHtml(run: Run): string {
  const isPlan =
    run.inputs.steps.length === 1 && run.inputs.steps.every(({ type, source }) => type === 'apply' && !source)
  return documentOf(runPage(run, isPlan ? 'plan' : 'simulate'))
}

export function surviveAsHtml(answer: Answer<SurviveResult>): string {
  return documentOf(survivePage(answer))
}
