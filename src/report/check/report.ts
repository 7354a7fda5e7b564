import type { CheckResult, Finding } from '../../questions/check/findings.js'
import { type Block, bad, good, paragraph, quiet, type Report, strong, unsure } from '../document/model.js'
import { doubtSections } from '../parts/concerns.js'
import { noteBlocks } from '../parts/notes.js'
import { doubtHeadline, unallowed } from '../sentences/concerns.js'
import { placeOf } from '../sentences/names.js'
import { subjectOf, summaryOf } from './subject.js'

/** Starts with `file:line`, which editors and terminals turn into a link. */
function findingSection(finding: Finding): Block {
  const { severity, code, field, message, file, line, template } = finding
  const label = (severity === 'error' ? bad : unsure)(`${severity}:`)
  return {
    type: 'section',
    title: [`${placeOf({ file, line: line ?? undefined })}: `, label, ' ', strong(subjectOf(finding))],
    blocks: [
      ...(template ? [quiet(`from ${template}`)] : []),
      ...(field ? [field] : []),
      [message, quiet(` [${code}${finding.allowed ? ', allowed' : ''}]`)],
    ].map(paragraph),
  }
}

/** Errors come first, so that they are not what a comment has no room for. */
export function checkReport(result: CheckResult): Report {
  const errors = result.findings.filter(({ severity }) => severity === 'error')
  const warnings = result.findings.filter(({ severity }) => severity === 'warning')
  const hasError = unallowed(errors).length > 0
  const summary = (hasError ? bad : result.findings.length > 0 ? unsure : good)(summaryOf(result))
  const verdict =
    (hasError ? undefined : doubtHeadline(result, (names) => `whether ${names} would be taken`)) ?? summary
  return {
    verdict,
    closing: verdict === summary || result.findings.length === 0 ? undefined : summary,
    blocks: [...doubtSections(result, verdict), ...[...errors, ...warnings].map(findingSection), ...noteBlocks(result)],
  }
}
