import { expect, test } from 'vitest'
import { ERRORS, WARNINGS } from '../../questions/check/findings.js'
import { asMarkdown } from '../document/markdown.js'
import { asText } from '../document/text.js'
import { checkAsGithub } from './github.js'
import { checkReport } from './report.js'
import { checkAsSarif } from './sarif.js'

const checkAsText = (result) => asText(checkReport(result))
const checkAsMarkdown = (result) => asMarkdown(checkReport(result))

const finding = {
  severity: 'error',
  code: 'refused',
  kind: 'Pod',
  namespace: 'shop',
  name: 'web',
  field: 'spec.dnsPolicy',
  message: 'is wrong',
  file: './deploy/web.yaml',
  line: 14,
}
const resultWith = (change = {}) => ({ objects: 2, findings: [{ ...finding, ...change }], doubts: [], notes: [] })

test('text gives the counts, and starts a finding with its file and line', () => {
  expect(checkAsText(resultWith())).toMatch(/^\.\/deploy\/web\.yaml:14: error: Pod shop\/web/m)
  expect(checkAsText(resultWith())).toContain('1 error and 0 warnings in 2 objects.')
  expect(checkAsText({ objects: 1, findings: [], doubts: [], notes: [] })).toBe('No findings in 1 object.\n')
})

test('a name cannot drive the terminal or start a line', () => {
  const text = checkAsText(resultWith({ name: '\u001b[2J\nforged' }))
  expect(text).not.toContain('\u001b')
  expect(text).not.toContain('\nforged')
})

test('in Markdown a name is no markup', () => {
  expect(checkAsMarkdown(resultWith({ name: '`<img src=x>\n# @all' }))).toContain(
    '**Pod `` shop/`<img `` `src=x>\\u000a#` `@all`**',
  )
})

test('a GitHub annotation is on the line, and a name or file cannot add a command or property', () => {
  expect(checkAsGithub(resultWith())).toContain(
    '::error file=deploy/web.yaml,line=14,title=refused::Pod shop/web: spec.dnsPolicy: is wrong\n',
  )
  expect(checkAsGithub(resultWith({ name: '50%\n::add-mask::x', file: 'a,line=1::b', line: null }))).toContain(
    '::error file=a%2Cline=1%3A%3Ab,title=refused::Pod shop/50%25%0A::add-mask::x:',
  )
})

test('a SARIF result names its rule and line, and a name is no link', () => {
  const change = { severity: 'warning', code: 'pods-refused', file: './my app/#1.yaml', name: '[a](b){0}' }
  const [{ tool, results }] = JSON.parse(checkAsSarif(resultWith(change))).runs
  expect(tool.driver.rules[results[0].ruleIndex].id).toBe('pods-refused')
  expect(results).toMatchObject([
    {
      level: 'warning',
      message: { text: 'Pod shop/\\[a\\](b){{0}}: spec.dnsPolicy: is wrong' },
      locations: [{ physicalLocation: { artifactLocation: { uri: 'my%20app/%231.yaml' }, region: { startLine: 14 } } }],
    },
  ])
})

const sarifOf = (...changes) => {
  const findings = changes.map((change) => ({ ...finding, ...change }))
  return JSON.parse(checkAsSarif({ ...resultWith(), findings })).runs[0]
}

test('every SARIF rule has the texts that GitHub requires, within its limit', () => {
  const text = { text: expect.stringMatching(/^.{10,1024}$/) }
  const { rules } = sarifOf().tool.driver
  expect(rules).toMatchObject(
    Object.keys({ ...ERRORS, ...WARNINGS }).map((id) => ({
      id,
      shortDescription: text,
      fullDescription: text,
      help: text,
    })),
  )
})

test.each([
  [14, 14],
  [null, 1],
])('a SARIF result on line %s has a whole region', (line, shown) => {
  const [{ physicalLocation }] = sarifOf({ line }).results[0].locations
  expect(physicalLocation.region).toEqual({ startLine: shown, startColumn: 1, endLine: shown, endColumn: 1 })
})

test('a SARIF fingerprint outlasts a move to another line, and no two results share one', () => {
  const fingerprints = (...changes) =>
    sarifOf(...changes).results.map(({ partialFingerprints }) => partialFingerprints.primaryLocationLineHash)
  expect(fingerprints({ line: 3 })).toEqual(fingerprints({ line: 30 }))
  expect(new Set(fingerprints({}, {}, { name: 'db' }, { field: 'spec.priority' })).size).toBe(4)
})
