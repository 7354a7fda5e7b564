import { describe, expect, test } from 'vitest'
import {
  apart,
  container,
  deployment,
  doubtCodes,
  HOST,
  job,
  KEY,
  node,
  nodes,
  noteCodes,
  placed,
  planned,
  pod,
  priorityClass,
  simulated,
  snapshotted,
  stored,
  without,
  workload,
  ZONE,
} from '../../../test/fixtures/objects.js'
import { claim, csiNode, mounting, storageClass } from '../../../test/fixtures/storage.js'
import { fit as askFit, survive, why } from '../../index.js'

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

  const needs = (name) => pod('second', { cpu: 4, nodeSelector: { [HOST]: name } })
  const big = (name, node) => placed(pod(name, { cpu: 4 }), node)

  test.each([
    ['a pod that was Pending', (a) => planned([nodes(2), placed(pod('first'))], needs(a))],
    [
      'a pod that names its node',
      (a) =>
        simulated(nodes(2), [{ apply: [pod('first')] }, { at: 60, apply: [pod('second', { cpu: 4, nodeName: a })] }]),
    ],
    [
      'the replica that is deleted',
      (a) => planned([nodes(2), stored(deployment('web', 2), 'n1', 'n2')], [deployment('web', 1), needs(a)]),
    ],
    [
      'the node to preempt on',
      (a, b) =>
        planned(
          [
            nodes(2),
            node('n3', { labels: { pool: 'spare' } }),
            big('bare', a),
            stored(deployment('web', 1, { cpu: 4 }), b),
            priorityClass('high', 9),
          ],
          pod('urgent', { priorityClassName: 'high', nodeSelector: { pool: 'general' } }),
        ),
    ],
    ['a count of nodes', (a) => askFit({ cluster: nodes(2), changes: [pod('first'), needs(a)], addNode: 'n1' })],
  ])('is no all-clear under either name for %s', (_, ask) => {
    const results = [ask('n1', 'n2'), ask('n2', 'n1')]
    expect(results.map(({ ok }) => ok)).toEqual([false, false])
    expect(results.flatMap(doubtCodes)).toContain('chance')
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

  test.each(['a', 'b'])('is no all-clear from fit for a pod that needs zone %s', (zone) => {
    const cluster = [...zones, storageClass('fast', { volumeBindingMode: 'Immediate' })]
    const changes = [claim('data'), pod('one', { ...mounting('data'), nodeSelector: { [ZONE]: zone } })]
    expect(askFit({ cluster, changes }).ok).toBe(false)
  })

  test('is no doubt for a pod that can follow it anywhere', () => {
    expect(ask('Immediate').ok).toBe(true)
  })
})

describe('an env value that a snapshot hides', () => {
  const web = (value) =>
    workload('Deployment', 'web', 2, { ...apart('web'), ...container({ env: [{ name: 'MODE', value }] }) })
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

  test.each([
    ['plan', (cluster, changes) => planned(cluster, changes)],
    ['why', (cluster, changes) => why({ cluster, changes })],
    ['fit', (cluster, changes) => askFit({ cluster, changes })],
  ])('is a doubt of %s about a Job, whose template cannot change', (_, ask) => {
    const once = job('once', {}, container({ env: [{ name: 'MODE', value: 'slow' }] }))
    const cluster = [...nodes(2), ...stored(once, 'n1')]
    expect(doubtCodes(ask(snapshotted(cluster), [once]))).toEqual(['unknown-template'])
    expect(ask(cluster, [once]).ok).toBe(true)
  })

  test.each([
    ['a dump', (objects) => objects, true, 'refused'],
    ['a snapshot with a key', (objects) => snapshotted(objects, { key: KEY }), true, 'unknown'],
    ['a snapshot without one', snapshotted, false, 'unknown'],
  ])('of a bare Pod is never taken as unchanged in %s', (_, read, isKnown, verdict) => {
    const bare = (value) => pod('one', container({ env: [{ name: 'MODE', value }] }))
    const ask = (value) => planned(read([...nodes(1), placed(bare('slow'), 'n1')]), bare(value), { snapshotKey: KEY })
    expect([ask('slow').ok, ask('fast').workloads[0].verdict]).toEqual([isKnown, verdict])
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
