import type { CheckResult, Finding } from '../../questions/check/findings.js'
import { printable } from '../printable.js'
import { placeOf, subjectOf, summaryOf } from './subject.js'

/** In a code span nothing is markup: not HTML, a link or an @mention. */
function code(text: string): string {
  const shown = printable(text)
  const longestRun = (shown.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0)
  const fence = '`'.repeat(longestRun + 1)
  return longestRun > 0 ? `${fence} ${shown} ${fence}` : `${fence}${shown}${fence}`
}

function itemOf(finding: Finding): string {
  const details = [finding.field, finding.message].filter(Boolean).map((line) => `\n  - ${code(line)}`)
  return `- **${finding.severity}** (${finding.code}) in ${code(subjectOf(finding))} at ${code(placeOf(finding))}${details.join('')}`
}

export function checkAsMarkdown(result: CheckResult): string {
  const notes = result.notes.map(({ message }) => `- Note: ${code(message)}`)
  const items = [...result.findings.map(itemOf), ...notes]
  return `**${summaryOf(result)}**\n${items.length > 0 ? `\n${items.join('\n')}\n` : ''}`
}
