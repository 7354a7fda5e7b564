import { type CheckResult, ERRORS, type Finding, WARNINGS } from '../../questions/check/findings.js'
import { unallowed } from '../sentences/concerns.js'
import { sentenceOf } from './wording.js'

const RULES = [
  ...Object.entries(ERRORS).map(([id, text]) => ({ id, text, level: 'error' })),
  ...Object.entries(WARNINGS).map(([id, text]) => ({ id, text, level: 'warning' })),
]

function uriOf(file: string): string {
  const path = file.replace(/^(\.\/)+/, '')
  const encoded = path.split('/').map(encodeURIComponent).join('/')
  return path.startsWith('/') ? `file://${encoded}` : encoded
}

/** Escapes text for a SARIF message, in which `[text](target)` is a link and `{0}` a placeholder. */
function message(text: string): { text: string } {
  return { text: text.replace(/\[([^[\]]*)\]\(/g, '\\[$1\\](').replace(/[{}]/g, '$&$&') }
}

function resultOf(finding: Finding) {
  const { code, severity, file, line } = finding
  const physicalLocation = { artifactLocation: { uri: uriOf(file) }, ...(line && { region: { startLine: line } }) }
  return {
    ruleId: code,
    ruleIndex: RULES.findIndex(({ id }) => id === code),
    level: severity,
    message: message(sentenceOf(finding)),
    locations: [{ physicalLocation }],
  }
}

/** The result of `check` as SARIF 2.1.0, which code scanning services read. */
export function checkAsSarif({ findings, doubts, notes }: CheckResult): string {
  const rules = RULES.map(({ id, text, level }) => ({
    id,
    shortDescription: { text },
    defaultConfiguration: { level },
  }))
  const toolExecutionNotifications = notes.map((note) => ({
    level: unallowed(doubts).some((doubt) => doubt.message === note.message) ? 'warning' : 'note',
    descriptor: { id: note.code },
    message: message(note.message),
  }))
  const run = {
    tool: { driver: { name: 'stowage', rules } },
    invocations: [{ executionSuccessful: true, toolExecutionNotifications }],
    results: findings.map(resultOf),
  }
  const log = { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] }
  return `${JSON.stringify(log, null, 2)}\n`
}
