import { describe, expect, test } from 'vitest'
import {
  apart,
  budget,
  daemonSet,
  deployment,
  doubtCodes,
  findingCodes,
  job,
  node,
  nodes,
  placed,
  planned,
  pod,
  priorityClass,
  simulated,
  statefulSet,
  stored,
} from '../../../test/fixtures/objects.js'
import { fit as askFit, survive, why } from '../../index.js'

const FAIL = { fail: { node: 'n1' } }
const DRAIN = { drain: { node: 'n1' } }
const NEW_IMAGE = { image: 'app:2' }
const RECREATE = { strategy: { type: 'Recreate' } }
const ALL_AT_ONCE = { strategy: { rollingUpdate: { maxUnavailable: '100%', maxSurge: 0 } } }
const web = (...on) => [...nodes(2), ...stored(deployment('web', on.length), ...on)]
const rollOut = (spec) => ({ apply: [deployment('web', 2, NEW_IMAGE, spec)] })

describe('no pod serving', () => {
  test.each([
    ['replicas that share a failed node', web('n1', 'n1'), FAIL],
    ['replicas that share a drained node', web('n1', 'n1'), DRAIN],
    ['a lone replica with a budget', [web('n1'), budget('web', { minAvailable: 1 })], FAIL],
    ['a rolling update that takes all at once', web('n1', 'n2'), rollOut(ALL_AT_ONCE)],
  ])('is an outage for %s', (_, cluster, step) => {
    expect(simulated(cluster, step)).toMatchObject({
      ok: false,
      findings: [{ code: 'outage', workloads: ['default/web'] }],
    })
  })

  test.each([
    ['a lone replica', web('n1'), FAIL],
    ['a lone replica whose budget lets a drain evict it', [web('n1'), budget('web', { maxUnavailable: 1 })], DRAIN],
    ['Recreate', web('n1', 'n2'), rollOut(RECREATE)],
  ])('is one for %s only under failOn', (_, cluster, step) => {
    expect(simulated(cluster, step).ok).toBe(true)
    expect(findingCodes(simulated(cluster, step, { failOn: ['outage'] }))).toEqual(['outage'])
  })

  test.each([
    ['replicas that are apart', web('n1', 'n2'), FAIL],
    ['a Job', [nodes(2), stored(job('batch', { parallelism: 2 }), 'n1', 'n1')], DRAIN],
    ['a daemon whose only node fails', [nodes(1), stored(daemonSet('logs'), 'n1')], FAIL],
    ['a new workload', nodes(2), rollOut()],
    ['a workload that is scaled to zero', web('n1', 'n2'), { apply: [deployment('web', 0)] }],
    ['a workload that is deleted', web('n1', 'n2'), { delete: [deployment('web')] }],
  ])('is never one for %s', (_, cluster, step) => {
    expect(findingCodes(simulated(cluster, step, { failOn: ['outage'] }))).toEqual([])
  })

  test('is one for a workload that uses Recreate, when a node fails', () => {
    const cluster = [nodes(2), stored(deployment('web', 2, {}, RECREATE), 'n1', 'n1')]
    expect(findingCodes(simulated(cluster, FAIL))).toEqual(['outage'])
  })

  test('is not survived', () => {
    expect(survive({ cluster: web('n1', 'n1'), each: 'node' })).toMatchObject({
      ok: false,
      trials: [
        { target: 'n1', survived: false, findings: ['outage'] },
        { target: 'n2', survived: true },
      ],
    })
  })
})

const crowded = [
  ...nodes(2),
  ...stored(deployment('low', 2, { cpu: 4 }), 'n1', 'n2'),
  node('n3'),
  priorityClass('high', 9),
]
const urgent = pod('urgent', { priorityClassName: 'high', nodeSelector: { 'kubernetes.io/hostname': 'n1' } })
const nodePools = [{ name: 'more', like: 'pool=general', maxSize: 3 }]

test.each([
  ['budget', (more) => simulated([web('n1', 'n2'), budget('web', { minAvailable: 2 })], FAIL, more)],
  ['degraded', (more) => simulated(web('n1', 'n2'), DRAIN, more)],
  ['degraded', (more) => survive({ cluster: web('n1', 'n2'), each: 'node', ...more })],
  ['preemption', (more) => planned(crowded, urgent, more)],
  ['new-nodes', (more) => planned(nodes(1), deployment('web', 5), { nodePools, ...more })],
  ['new-nodes', (more) => askFit({ cluster: nodes(1), changes: [deployment('web', 5)], addNode: 'n1', ...more })],
  ['preemption', (more) => askFit({ cluster: crowded, changes: [urgent], addNode: 'n3', ...more })],
  ['warning', (more) => planned(nodes(1), pod('one', { tolerations: [{ operator: 'Exists' }] }), more)],
])('%s is a finding only under failOn (%#)', (code, ask) => {
  expect(ask({})).toMatchObject({ ok: true, findings: [] })
  expect(ask({ failOn: [code] })).toMatchObject({ ok: false, findings: [{ code }] })
})

test.each([
  [9, ['cannot-recreate']],
  [2, []],
])('a template of %i CPUs that waits for OnDelete has the findings %j', (cpu, codes) => {
  const db = (spec) => statefulSet('db', 1, spec, { updateStrategy: { type: 'OnDelete' } })
  const result = planned([nodes(1), stored(db(), 'n1')], db({ cpu }))
  expect([findingCodes(result), result.events]).toEqual([codes, []])
})

test('a drain that waits for a pod of an unknown scheduler is a doubt, and no finding', () => {
  const cluster = [
    nodes(2),
    stored(deployment('web', 2, { schedulerName: 'other' }), 'n1', 'n1'),
    budget('web', { maxUnavailable: 1 }),
  ]
  const result = simulated(cluster, DRAIN)
  expect([findingCodes(result), doubtCodes(result)]).toEqual([[], ['unknown-scheduler']])
})

test.each([
  ['pending', (more) => planned(nodes(1), pod('big', { cpu: 9 }), more)],
  ['pending', (more) => why({ cluster: nodes(1), changes: [pod('big', { cpu: 9 })], ...more })],
  [
    'stalled',
    (more) =>
      planned(
        [nodes(1), stored(deployment('web', 1, apart('web')), 'n1')],
        deployment('web', 1, { ...apart('web'), ...NEW_IMAGE }),
        more,
      ),
  ],
  ['lost', (more) => simulated([nodes(2), placed(pod('one'), 'n1')], FAIL, more)],
  ['refused', (more) => planned(nodes(1), deployment('web', -1), more)],
  ['blocked', (more) => simulated([web('n1', 'n2'), budget('web', { minAvailable: 2 })], DRAIN, more)],
  ['outage', (more) => simulated(web('n1', 'n1'), FAIL, more)],
  ['short', (more) => askFit({ cluster: nodes(1), changes: [pod('big', { cpu: 9 })], ...more })],
])('%s is accepted by its own code alone, and still shown (%#)', (code, ask) => {
  expect(ask({ allow: ['degraded', 'chance'] })).toMatchObject({ ok: false, findings: [{ code }] })
  expect(ask({ allow: [code] })).toMatchObject({ ok: true, findings: [{ code, allowed: true }] })
})
