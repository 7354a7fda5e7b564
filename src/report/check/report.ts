// The text and Markdown report of `check`.
import type { CheckResult, Finding } from '../../questions/check/findings.js'
import { type Block, bad, good, paragraph, quiet, type Report, strong, unsure } from '../document/model.js'
import { doubtSections } from '../parts/concerns.js'
import { noteBlocks } from '../parts/notes.js'
import { doubtHeadline, unallowed } from '../sentences/concerns.js'
import { describeLocation } from '../sentences/names.js'
import { runningPodSections } from './running-pods.js'
import { isAboutCluster, subjectOf, summaryOf } from './wording.js'

const MAX_NOTES_BESIDE_EVICTIONS = 2

/** One finding. Its title starts with `file:line`, which editors and terminals turn into a link. */
function findingSection(finding: Finding): Block {
  const { severity, code, field, message, file, line, template } = finding
  const label = (severity === 'error' ? bad : unsure)(`${severity}:`)
  return {
    type: 'section',
    title: [
      `${describeLocation({ file: file ?? undefined, line: line ?? undefined })}: `,
      label,
      ' ',
      strong(subjectOf(finding)),
    ],
    blocks: [
      ...(template ? [quiet(`from ${template}`)] : []),
      ...(field ? [field] : []),
      [message, quiet(` [${code}${finding.allowed ? ', allowed' : ''}]`)],
    ].map(paragraph),
  }
}

/** Lists errors before warnings, so that a pull-request comment that is cut for length keeps the errors. */
export function checkReport(result: CheckResult): Report {
  const errors = result.findings.filter(({ severity }) => severity === 'error')
  const warnings = result.findings.filter(({ severity, pods }) => severity === 'warning' && !pods)
  const running = result.findings.filter(({ pods }) => pods)
  const isClear =
    result.findings.every(({ preexisting }) => preexisting) && (result.objects > 0 || isAboutCluster(result))
  const hasError = unallowed(errors).length > 0
  const summary = (hasError ? bad : isClear ? good : unsure)(summaryOf(result))
  const verdict =
    (hasError
      ? undefined
      : doubtHeadline(
          result,
          (names) => `whether ${names} ${isAboutCluster(result) ? 'breaks a rule' : 'would be taken'}`,
        )) ?? summary
  return {
    verdict,
    closing: verdict === summary || result.findings.length === 0 ? undefined : summary,
    blocks: [
      ...doubtSections(result, verdict),
      ...[...errors, ...warnings].map(findingSection),
      ...runningPodSections(running),
      ...noteBlocks(result, undefined, running.length > 0 ? MAX_NOTES_BESIDE_EVICTIONS : undefined),
    ],
  }
}
