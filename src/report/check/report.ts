import type { CheckResult, Finding } from '../../questions/check/findings.js'
import { type Block, bad, good, paragraph, quiet, type Report, strong, unsure } from '../document/model.js'
import { noteBlocks } from '../parts/notes.js'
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
      [message, quiet(` [${code}]`)],
    ].map(paragraph),
  }
}

/** Errors come first, so that they are not what a comment has no room for. */
export function checkReport(result: CheckResult): Report {
  const errors = result.findings.filter(({ severity }) => severity === 'error')
  const warnings = result.findings.filter(({ severity }) => severity === 'warning')
  return {
    verdict: (errors.length > 0 ? bad : warnings.length > 0 ? unsure : good)(summaryOf(result)),
    blocks: [...[...errors, ...warnings].map(findingSection), ...noteBlocks(result.notes)],
  }
}
