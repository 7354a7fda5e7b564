import type { SurviveResult, WhyResult } from '../../questions/results.js'
import type { Answer } from '../../questions/setup.js'
import type { Run } from '../../questions/simulate.js'

export function whyAsHtml(_answer: Answer<WhyResult>): string {
  throw new Error('not written yet')
}

export function runAsHtml(_run: Run): string {
  throw new Error('not written yet')
}

export function surviveAsHtml(_answer: Answer<SurviveResult>): string {
  throw new Error('not written yet')
}
