import type { CheckResult } from '../../questions/check/findings.js'
import { asMarkdown } from '../document/markdown.js'
import { checkReport } from './report.js'

export function checkAsMarkdown(result: CheckResult): string {
  return asMarkdown(checkReport(result))
}
