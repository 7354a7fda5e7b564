import { expect, test } from 'vitest'
import { cluster, deployment, large, node, small } from '../../test/fixtures/shop.js'
import { plan } from '../index.js'
import { clustersAnswer } from '../questions/clusters.js'
import { briefReport, fullReport } from './clusters.js'
import { asMarkdown } from './document/markdown.js'
import { asText } from './document/text.js'

const planned = (options) => ({ plan: { result: plan({ cluster, ...options }), ownersOfDisrupted: () => new Map() } })
const astray = { ...small, metadata: { name: 'cache', namespace: 'shpo' } }
const OUTCOMES = {
  fine: planned({ changes: [small] }),
  full: planned({ changes: [large] }),
  lenient: planned({ changes: [large], allow: ['pending'] }),
  unsure: planned({ changes: [astray] }),
  gone: { error: { message: 'gone.json: no such file or folder' } },
}
const answerFor = (names: string) =>
  clustersAnswer(
    names.split(' ').map((name) => ({ name, ...OUTCOMES[name.replace(/-.*/, '')] })),
    [],
  )

test.each([
  ['fine', 0, 'good', 'fine passes.'],
  ['fine fine-2', 0, 'good', 'All 2 clusters pass.'],
  ['fine lenient', 0, 'unsure', 'All 2 clusters pass, but see the result of lenient.'],
  ['fine unsure', 3, 'unsure', 'Cannot tell for unsure. 1 of 2 clusters passes.'],
  ['unsure full full-2', 1, 'bad', 'full, full-2 have findings. Cannot tell for unsure. 0 of 3 clusters pass.'],
  ['full fine gone', 2, 'bad', 'gone could not be planned. full has a finding. 1 of 3 clusters passes.'],
  ['gone', 2, 'bad', 'gone could not be planned.'],
])('the clusters %j exit %i', (names, exitCode, tone, text) => {
  const answer = answerFor(names)
  expect(answer.result).toMatchObject({ ok: exitCode === 0, exitCode })
  expect(fullReport(answer).verdict).toEqual({ tone, text })
})

test('the cause and the table come first, with the worst cluster at its top', () => {
  const [, cause, table] = asText(briefReport(answerFor('fine lenient unsure full gone'))).split('\n\n')
  expect(cause).toBe('Cause in full: less than 2 cpu free.')
  expect(table.split('\n')).toEqual([
    'CLUSTER  VERDICT  WORKLOADS  RESULT',
    'gone     error               gone.json: no such file or folder',
    'full     finding  0/1        shop/search will not run as asked.',
    'unsure   doubt    0/1        Cannot tell whether shpo/cache will run [assumed-namespace]',
    'lenient  ok       0/1        Every finding is allowed: pending.',
    'fine     ok       1/1        Every pod finds a node.',
    'For the whole plan of a cluster that passes: --only NAME',
  ])
})

test('text is brief about a cluster that passes, unless it is alone, and still shows what was allowed', () => {
  const text = asText(briefReport(answerFor('fine lenient')))
  expect(text).not.toContain('shop/cache')
  expect(text).toContain('[pending, allowed]')
  expect(asText(briefReport(answerFor('fine')))).toContain('shop/cache')
})

test('a comment explains trouble in the open, and folds what passes', () => {
  expect(asMarkdown(fullReport(answerFor('fine full gone')))).toMatch(
    /\n#### \*\*gone\*\*\n.*no such file.*\n#### \*\*full\*\*\n.*Fix \(tried.*<summary><b>fine<\/b>.*shop\/cache/s,
  )
})

test.each([3, 60, 500])('a comment has a row for each of %i clusters, however long their names and errors', (count) => {
  const error = { message: '@all | '.repeat(500) }
  const outcomes = Array.from({ length: count }, (_, at) => ({
    name: `${at}`.padEnd(63, '@'),
    ...[{ error }, OUTCOMES.full, OUTCOMES.fine][at % 3],
  }))
  const markdown = asMarkdown(fullReport(clustersAnswer(outcomes, [])))
  const [, table] = markdown.split('\n\n')
  expect(markdown.length).toBeLessThanOrEqual(64_000)
  expect(table.match(/^\| `\d+@+` \| (\*\*error\*\*|\*\*finding\*\*|ok) \|/gm)).toHaveLength(count)
  expect(markdown).toContain('Not planned')
  expect(markdown.replace(/`[^`]*`|<code>.*?<\/code>/g, '')).not.toContain('@')
})

test.each([1, 3, 12, 60])(
  'the text on %i large clusters that fail fits two screens, and starts with a cause',
  (count) => {
    const nodes = Array.from({ length: 30 }, (_, index) => node(`n${index}`, 'a'))
    const changes = Array.from({ length: 20 }, (_, index) => deployment(`app-${index}`, 1, '9'))
    const outcome = planned({ cluster: nodes, changes, fixes: false })
    const outcomes = Array.from({ length: count }, (_, index) => ({ name: `prod-${index}`, ...outcome }))
    const lines = asText(briefReport(clustersAnswer(outcomes, []))).split('\n')
    expect(lines.length - 1).toBeLessThanOrEqual(48)
    expect(lines.slice(0, 5).join('\n')).toContain('too small for 9 cpu')
  },
)
