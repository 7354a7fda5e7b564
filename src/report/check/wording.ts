// The wording that all formats of `check` share.
import { plural } from '../../kube/wording.js'
import type { CheckResult, Finding } from '../../questions/check/findings.js'
import { unallowed } from '../sentences/concerns.js'

/** `Deployment shop/web` */
export function subjectOf({ kind, namespace, name }: Finding): string {
  return `${kind || 'object'} ${namespace && name ? `${namespace}/` : ''}${name}`.trimEnd()
}

/** A finding in one sentence, for formats that show it on its line. */
export function sentenceOf(finding: Finding): string {
  const from = finding.template ? ` (from ${finding.template})` : ''
  return [`${subjectOf(finding)}${from}`, finding.field, finding.message].filter(Boolean).join(': ')
}

export function summaryOf({ objects, findings, doubts }: CheckResult): string {
  if (objects === 0) return 'Nothing was checked: there is no plain manifest.'
  const errors = findings.filter(({ severity }) => severity === 'error').length
  const counts =
    findings.length > 0
      ? `${plural(errors, 'error')} and ${plural(findings.length - errors, 'warning')}`
      : 'No findings'
  return `${counts} in ${plural(objects, 'object')}${unallowed(doubts).length > 0 ? `, with ${plural(unallowed(doubts).length, 'doubt')}` : ''}.`
}
