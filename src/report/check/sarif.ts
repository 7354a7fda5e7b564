import { digest } from '../../kube/digest.js'
import { type CheckResult, ERRORS, type Finding, WARNINGS } from '../../questions/check/findings.js'
import { unallowed } from '../sentences/concerns.js'
import { EXPLANATIONS, helpFor } from './explanations.js'
import { sentenceOf } from './wording.js'

const TITLES = { ...ERRORS, ...WARNINGS }
const CODES = Object.keys(TITLES) as Finding['code'][]

function ruleOf(id: Finding['code']) {
  const level = id in ERRORS ? 'error' : 'warning'
  const help = message(helpFor(id, level))
  return {
    id,
    shortDescription: message(TITLES[id]),
    fullDescription: message(EXPLANATIONS[id].why),
    help: { ...help, markdown: help.text },
    defaultConfiguration: { level },
  }
}

/** GitHub refuses a result without a path, so running pods get one that names their workload. */
function uriOf({ file, kind, namespace, name }: Finding): string {
  const path = file?.replace(/^(\.\/)+/, '') ?? `cluster/${namespace}/${kind}/${name}`
  const encoded = path.split('/').map(encodeURIComponent).join('/')
  return path.startsWith('/') ? `file://${encoded}` : encoded
}

/** Escapes text for a SARIF message, in which `[text](target)` is a link and `{0}` a placeholder. */
function message(text: string): { text: string } {
  return { text: text.replace(/\[([^[\]]*)\]\(/g, '\\[$1\\](').replace(/[{}]/g, '$&$&') }
}

/** By these GitHub knows a finding in a later commit. They leave out the line, which moves, and count repeats. */
function fingerprintsOf(findings: readonly Finding[]): string[] {
  const counts = new Map<string, number>()
  return findings.map((finding) => {
    const { code, kind, namespace, name, field } = finding
    const hash = digest(JSON.stringify([uriOf(finding), code, kind, namespace, name, field]))
    const count = (counts.get(hash) ?? 0) + 1
    counts.set(hash, count)
    return `${hash}:${count}`
  })
}

function resultOf(finding: Finding, fingerprint: string | undefined) {
  const { code, severity, preexisting } = finding
  const line = finding.line ?? 1
  // GitHub requires all four. A finding has no columns, so it is at the start of its line.
  const region = { startLine: line, startColumn: 1, endLine: line, endColumn: 1 }
  return {
    ruleId: code,
    ruleIndex: CODES.indexOf(code),
    level: preexisting ? 'note' : severity,
    message: message(sentenceOf(finding)),
    locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(finding) }, region } }],
    partialFingerprints: { primaryLocationLineHash: fingerprint },
  }
}

/** The result of `check` as SARIF 2.1.0, which code scanning services read. */
export function checkAsSarif({ findings, doubts, notes }: CheckResult): string {
  const fingerprints = fingerprintsOf(findings)
  const toolExecutionNotifications = notes.map((note) => ({
    level: unallowed(doubts).some((doubt) => doubt.message === note.message) ? 'warning' : 'note',
    descriptor: { id: note.code },
    message: message(note.message),
  }))
  const run = {
    tool: { driver: { name: 'stowage', rules: CODES.map(ruleOf) } },
    invocations: [{ executionSuccessful: true, toolExecutionNotifications }],
    results: findings.map((finding, position) => resultOf(finding, fingerprints[position])),
  }
  const log = { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] }
  return `${JSON.stringify(log, null, 2)}\n`
}
