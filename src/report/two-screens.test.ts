import { expect, test } from 'vitest'
import { simulate } from '../../test/fixtures/engine.js'
import { deployment } from '../../test/fixtures/objects.js'
import { applied, budget, node, running, stepsOf, stored } from '../../test/fixtures/running.js'
import { applyStep } from '../questions/simulate.js'
import { asText } from './document/text.js'
import { WHOLE } from './document/views.js'
import { planReport, simulateReport } from './run.js'

const range = (length) => Array.from({ length }, (_, index) => index)
const names = range(40).map((index) => `n${index}`)
const nodes = names.map((name, index) => node(name, { zone: 'ab'[index % 2] }))
const daemons = ['cni', 'logs'].map((name) => running('DaemonSet', name, names, { cpu: '10m' }))
const apps = names.map((name) => running('Deployment', `app-${name}`, [name], { cpu: 3 }))
const run = (steps, more = []) => simulate({ cluster: stored([nodes, daemons, apps, more].flat()), steps })
const plan = (changes) => planReport(run([applyStep(applied(changes))]))

test.each([
  [
    'a release that runs',
    () => plan(range(40).map((at) => deployment(`new-${at}`, 1, { cpu: '100m' }))),
    'Every pod finds',
  ],
  [
    'a release that does not',
    () => plan(range(40).map((at) => deployment(`new-${at}`, 1, { cpu: 2 }))),
    'less than 2 cpu free',
  ],
  [
    'a lost zone',
    () => simulateReport(run(stepsOf([{ fail: { selector: 'topology.kubernetes.io/zone=a' } }]))),
    'less than 3 cpu free',
  ],
  [
    'drains that hang',
    () =>
      simulateReport(
        run(
          stepsOf([{ drain: { selector: 'pool=general' } }]),
          names.map((name) => budget(`app-${name}`, { minAvailable: 1 })),
        ),
      ),
    'allows no eviction',
  ],
])(
  'the text on %s fits two screens, with its answer in the first five lines',
  (_, reportOf, answer) => {
    const report = reportOf()
    const lines = asText(report).trimEnd().split('\n')
    expect(lines.length).toBeLessThanOrEqual(48)
    expect(lines.slice(0, 5).join(' ')).toContain(answer)
    expect(asText(report, undefined, WHOLE).split('\n').length).toBeGreaterThan(48)
  },
  60_000,
)

test('healthy DaemonSets are a count, and have rows with -o wide', () => {
  const cluster = stored(
    [nodes.slice(0, 2), ...['cni', 'logs'].map((name) => running('DaemonSet', name, ['n0', 'n1']))].flat(),
  )
  const report = simulateReport(simulate({ cluster, steps: stepsOf([{ drain: { node: 'n0' } }]) }))
  expect(asText(report)).toContain('2 DaemonSets (running as asked); -o wide shows all')
  expect(asText(report)).not.toContain('daemonset default/cni')
  expect(asText(report, undefined, WHOLE)).toContain('daemonset default/cni')
})
