import type { CheckResult, Finding } from '../../questions/check/findings.js'
import { printable } from '../printable.js'
import { placeOf, subjectOf, summaryOf } from './subject.js'

/** Starts with `file:line`, which editors and terminals turn into a link. */
function linesOf(finding: Finding): string[] {
  const { severity, code, field, message } = finding
  return [
    `${placeOf(finding)}: ${severity}: ${subjectOf(finding)} [${code}]`,
    ...(field ? [`  ${field}`] : []),
    `  ${message}`,
    '',
  ]
}

export function checkAsText(result: CheckResult): string {
  const notes = result.notes.map(({ message }) => `Note: ${message}`)
  return `${[...result.findings.flatMap(linesOf), ...notes, summaryOf(result)].map(printable).join('\n')}\n`
}
