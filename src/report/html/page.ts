// The `-o html` format of each question.
import type { MappedAnswer, RunAnswer } from '../../questions/answer.js'
import type { SurviveResult, WhyResult } from '../../questions/results.js'
import { documentOf } from './document.js'
import { runPage } from './run-page.js'
import { survivePage } from './survive-page.js'
import { whyPage } from './why-page.js'

export function whyAsHtml(answer: MappedAnswer<WhyResult>): string {
  return documentOf(whyPage(answer))
}

export function runAsHtml(run: RunAnswer, command: 'plan' | 'simulate'): string {
  return documentOf(runPage(run, command))
}

export function surviveAsHtml(answer: MappedAnswer<SurviveResult>): string {
  return documentOf(survivePage(answer))
}
