import type { CheckResult } from '../../questions/check/findings.js'
import { asText } from '../document/text.js'
import { checkReport } from './report.js'

export function checkAsText(result: CheckResult): string {
  return asText(checkReport(result))
}
