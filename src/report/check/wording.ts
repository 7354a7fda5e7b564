// The wording that all formats of `check` share.
import { plural } from '../../kube/wording.js'
import type { CheckResult, Evictions, Finding } from '../../questions/check/findings.js'
import { unallowed } from '../sentences/concerns.js'

/** `Deployment shop/web` */
export function subjectOf({ kind, namespace, name }: Finding): string {
  return `${kind || 'object'} ${namespace && name ? `${namespace}/` : ''}${name}`.trimEnd()
}

export function describeEvictions({ pods, isFewest, commands }: Evictions): string {
  if (pods.length === 0) return 'It needs no eviction: a rollout or a pod that is under way mends it.'
  const tried = `tried; ${isFewest ? 'no fewer do' : 'the fewest found'}`
  const pace =
    commands.length > 1 ? `, in ${commands.length} steps, each once the last one's replacements are Ready` : ''
  return `Evicting ${plural(pods.length, 'pod')} mends it (${tried})${pace}:`
}

/** A finding in one sentence, for formats that show it on its line. */
export function sentenceOf(finding: Finding): string {
  const { template, field, message, evictions, noFix } = finding
  const from = template ? ` (from ${template})` : ''
  const mend = evictions
    ? [describeEvictions(evictions), evictions.commands.join('; then '), ...evictions.caveats]
    : [noFix]
  return [[`${subjectOf(finding)}${from}`, field, message].filter(Boolean).join(': '), ...mend]
    .filter(Boolean)
    .join(' ')
}

/** Whether the result is about the cluster's running pods alone. */
export function isAboutCluster({ objects, runningPods, findings }: CheckResult): boolean {
  return objects === 0 && runningPods !== undefined && !findings.some(({ preexisting }) => preexisting)
}

function summaryOfCluster({ findings, runningPods = 0 }: CheckResult): string {
  const checked = plural(runningPods, 'running pod')
  if (findings.length === 0) return `No spread or anti-affinity rule is broken among ${checked}`
  const mendable = findings.filter(({ evictions }) => evictions).length
  const mends = mendable === findings.length ? (mendable === 1 ? 'it' : 'all') : mendable === 0 ? 'none' : mendable
  return `${plural(findings.length, 'spread or anti-affinity rule')} ${findings.length === 1 ? 'is' : 'are'} broken among ${checked}, and evictions mend ${mends}`
}

function summaryOfObjects({ objects, findings: all }: CheckResult): string {
  const findings = all.filter(({ preexisting }) => !preexisting)
  const errors = findings.filter(({ severity }) => severity === 'error').length
  const counts =
    findings.length > 0
      ? `${plural(errors, 'error')} and ${plural(findings.length - errors, 'warning')}`
      : 'No findings'
  return `${counts} in ${plural(objects, 'object')}`
}

export function summaryOf(result: CheckResult): string {
  const { objects, findings, doubts } = result
  if (objects === 0 && !isAboutCluster(result)) return 'Nothing was checked: there is no plain manifest.'
  const summary = isAboutCluster(result) ? summaryOfCluster(result) : summaryOfObjects(result)
  const old = findings.filter(({ preexisting }) => preexisting).length
  const ofCluster = old > 0 ? ` Running pods already break ${plural(old, 'rule')} of their own.` : ''
  return `${summary}${unallowed(doubts).length > 0 ? `, with ${plural(unallowed(doubts).length, 'doubt')}` : ''}.${ofCluster}`
}
