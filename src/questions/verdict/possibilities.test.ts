import { describe, expect, test } from 'vitest'
import {
  apart,
  container,
  deployment,
  doubtCodes,
  HOST,
  KEY,
  node,
  nodes,
  noteCodes,
  planned,
  pod,
  simulated,
  snapshotted,
  stored,
  without,
  workload,
  ZONE,
} from '../../../test/fixtures/objects.js'
import { claim, csiNode, mounting, storageClass } from '../../../test/fixtures/storage.js'
import { survive } from '../../index.js'

describe('a tie between nodes', () => {
  const race = (cluster, needed) =>
    planned(cluster, [pod('first'), pod('second', { cpu: 4, nodeSelector: { [HOST]: needed } })])

  test.each([2, 40])('is no all-clear whatever the needed one of %i is named', (count) => {
    for (const { metadata } of nodes(count)) expect(race(nodes(count), metadata.name).ok).toBe(false)
  })

  test('is a doubt that names a seed which shows the failure', () => {
    const { findings, doubts } = race(nodes(2), 'n2')
    expect([findings, doubts]).toMatchObject([[], [{ code: 'chance', workloads: ['default/second'] }]])
    const seed = Number(/--seed (\d+)/.exec(doubts[0].message)[1])
    const changes = [pod('first'), pod('second', { cpu: 4, nodeSelector: { [HOST]: 'n2' } })]
    expect(planned(nodes(2), changes, { seed }).findings).toMatchObject([{ code: 'pending' }])
  })

  test.each([
    ['with room to spare', [deployment('a', 2), deployment('b', 3)]],
    ['where every order fits exactly', [deployment('a', 3, { cpu: 4, ...apart('a') })]],
  ])('is no doubt %s', (_, changes) => {
    expect(planned(nodes(3), changes)).toMatchObject({ ok: true, doubts: [] })
  })

  test('is a doubt about a node that a later step fails', () => {
    const steps = [{ apply: [pod('one')] }, { at: 60, fail: { node: 'n2' } }]
    expect(doubtCodes(simulated(nodes(2), steps))).toEqual(['chance'])
  })

  test('is a doubt in a trial of survive', () => {
    const pinned = {
      cpu: 4,
      affinity: {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: {
            nodeSelectorTerms: [{ matchExpressions: [{ key: HOST, operator: 'NotIn', values: ['n2'] }] }],
          },
        },
      },
    }
    const cluster = [
      node('n1', { cpu: 5 }),
      node('n2'),
      node('n3'),
      ...stored(deployment('a', 1), 'n1'),
      ...stored(deployment('b', 1, pinned), 'n1'),
    ]
    expect(survive({ cluster, each: 'node' })).toMatchObject({
      ok: false,
      findings: [],
      trials: [{ target: 'n1', doubts: ['chance'] }, {}, {}],
    })
  })

  test('is not tried past a bound on work, and a note says so', () => {
    const result = planned(nodes(2500), deployment('web', 10_000))
    expect([result.ok, noteCodes(result)]).toEqual([true, ['ties-not-tried']])
  })
})

describe('the zone of an Immediate volume', () => {
  const zones = [node('n1'), node('n2', { zone: 'b' }), csiNode('n1'), csiNode('n2')]
  const ask = (volumeBindingMode, nodeSelector) =>
    planned(
      [zones, storageClass('fast', { volumeBindingMode })],
      [claim('data'), pod('one', { ...mounting('data'), nodeSelector })],
    )

  test.each(['a', 'b'])('is no all-clear for a pod that needs zone %s', (zone) => {
    expect(ask('Immediate', { [ZONE]: zone }).ok).toBe(false)
    expect(ask('WaitForFirstConsumer', { [ZONE]: zone }).ok).toBe(true)
  })

  test('is no doubt for a pod that can follow it anywhere', () => {
    expect(ask('Immediate').ok).toBe(true)
  })
})

describe('an env value that a snapshot hides', () => {
  const web = (value, kind = 'Deployment') =>
    workload(kind, 'web', 2, { ...apart('web'), ...container({ env: [{ name: 'MODE', value }] }) })
  const running = (count) => [...nodes(count), ...stored(web('slow'), 'n1', 'n2')]

  test.each([
    ['a snapshot', snapshotted],
    ['a dump of only pods', (objects) => without(objects, 'Deployment', 'ReplicaSet')],
  ])('in %s is a doubt only if a rollout would end worse', (_, read) => {
    expect(planned(read(running(2)), web('fast'))).toMatchObject({
      findings: [],
      doubts: [{ code: 'unknown-template', message: expect.stringContaining('the rollout stalls') }],
    })
    expect(planned(read(running(3)), web('fast'))).toMatchObject({ ok: true, workloads: [{ change: 'unknown' }] })
  })

  test('is known with a key', () => {
    const ask = (value) => planned(snapshotted(running(2), { key: KEY }), web(value), { snapshotKey: KEY })
    expect(ask('slow')).toMatchObject({ ok: true, workloads: [{ change: 'unchanged' }] })
    expect(ask('fast')).toMatchObject({ doubts: [], findings: [{ code: 'stalled' }] })
  })
})

test.each([
  ['a dump of only pods', (objects) => without(objects, 'Deployment', 'ReplicaSet'), {}],
  ['a snapshot', snapshotted, {}],
  ['a whole dump, with a digest copied along', (objects) => objects, { 'stowage.dev/spec-digest': '7a9b308ef206e465' }],
])('raising a request to 500 CPUs is a finding against %s', (_, read, annotations) => {
  const [before, after] = [1, 500].map((cpu) => deployment('web', 1, { cpu }))
  for (const { spec } of [before, after]) spec.template.metadata.annotations = annotations
  const result = planned(read([...nodes(1), ...stored(before, 'n1')]), after)
  expect(result).toMatchObject({ findings: [{ code: 'stalled' }], workloads: [{ change: 'changed' }] })
})
