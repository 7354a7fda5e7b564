import type { CheckResult, Finding } from '../../questions/check/findings.js'
import { plainNotes } from '../parts/notes.js'
import { describeConcern } from '../sentences/concerns.js'
import { sentenceOf, summaryOf } from './wording.js'

/** Escapes a command's message. A line break would end the command, and let a manifest's text start another. */
function data(text: string): string {
  return text.replace(/[%\r\n]/g, encodeURIComponent)
}

function property(text: string): string {
  return data(text).replace(/[:,]/g, encodeURIComponent)
}

function annotation(finding: Finding): string {
  const { severity, code, file, line, preexisting } = finding
  const place = file === null ? '' : `file=${property(file.replace(/^(\.\/)+/, ''))}${line ? `,line=${line}` : ''},`
  return `::${preexisting ? 'notice' : severity} ${place}title=${code}::${data(sentenceOf(finding))}`
}

/** The result of `check` as workflow commands, which GitHub Actions shows on the lines of a pull request. */
export function checkAsGithub(result: CheckResult): string {
  const doubts = result.doubts.map(
    (doubt) =>
      `::${doubt.allowed ? 'notice' : 'warning'} title=${doubt.code}::${data(`Cannot tell. ${describeConcern(doubt)}`)}`,
  )
  const notices = plainNotes(result).map(({ code, message }) => `::notice title=${property(code)}::${data(message)}`)
  return `${[...result.findings.map(annotation), ...doubts, ...notices, summaryOf(result)].join('\n')}\n`
}
