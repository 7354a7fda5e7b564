import { describe, expect, test } from 'vitest'
import { scaledObject } from '../../../test/fixtures/autoscalers.js'
import {
  daemonSet,
  deployment,
  doubtCodes,
  findingCodes,
  fromServer,
  HOST,
  job,
  limitRange,
  named,
  node,
  nodes,
  noteCodes,
  object,
  placed,
  planned,
  pod,
  priorityClass,
  quota,
  simulated,
  statefulSet,
  stored,
  withMetadata,
  workload,
} from '../../../test/fixtures/objects.js'
import { bound, mounting } from '../../../test/fixtures/storage.js'
import { survive } from '../../index.js'

const web = (spec = {}, more = {}) => stored(deployment('web', 2, spec, more), 'n1', 'n2')
const settings = (...keys) =>
  object('v1', 'ConfigMap', 'settings', { data: Object.fromEntries(keys.map((key) => [key, 'x'])) })
const NEEDS_MODE = { volumes: [{ name: 'v', configMap: { name: 'settings', items: [{ key: 'mode', path: 'mode' }] } }] }
const ON_N1 = { nodeSelector: { disk: 'ssd' } }
const pinned = [node('n1', { labels: { disk: 'ssd' } }), node('n2'), stored(deployment('web', 1, ON_N1), 'n1')]
const taint = (name) => ({ taint: { node: name, key: 'reserved', effect: 'NoSchedule' } })
const runtime = object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', { handler: 'sandbox' })

describe('a running workload', () => {
  test.each([
    ['a lowered quota', [nodes(2), web(), quota({ pods: 5 })], { apply: [quota({ pods: 1 })] }, 'ResourceQuota'],
    ['a new quota', [nodes(2), web()], { apply: [quota({ 'limits.cpu': 9 })] }, 'must state'],
    ['a LimitRange', [nodes(2), web()], { apply: [limitRange({ min: { cpu: 2 } })] }, 'LimitRange'],
    ['a removed key', [nodes(2), web(NEEDS_MODE), settings('mode')], { apply: [settings('other')] }, 'no key mode'],
    ['a deleted ConfigMap', [nodes(2), web(NEEDS_MODE), settings('mode')], { delete: [settings()] }, 'ConfigMap'],
    [
      'a deleted PriorityClass',
      [nodes(2), web({ priorityClassName: 'high', priority: 9 }), priorityClass('high', 9)],
      { delete: [priorityClass('high')] },
      'PriorityClass',
    ],
    [
      'a RuntimeClass that selects no node',
      [nodes(2), web({ runtimeClassName: 'sandbox' }), runtime],
      { apply: [{ ...runtime, scheduling: { nodeSelector: { sandbox: 'yes' } } }] },
      'selector',
    ],
    [
      'a deleted claim',
      [nodes(2), stored(deployment('web', 1, mounting('data')), 'n1'), bound('data')],
      { delete: [bound('data')[0]] },
      'data',
    ],
    ['a taint on its only node', pinned, taint('n1'), 'taint'],
    ['a relabelled node', pinned, { apply: [node('n1', { labels: { disk: 'hdd' } })] }, 'selector'],
  ])('cannot be made again after %s', (_, cluster, step, why) => {
    const result = simulated(cluster, step)
    expect(result.findings).toEqual([
      { code: 'cannot-recreate', message: expect.stringContaining(why), workloads: ['default/web'] },
    ])
    expect(named(result, 'web')).toMatchObject({ pending: 0, problems: [{ when: 'pod-lost' }] })
    expect(result.pods).toEqual([])
  })

  test.each([
    ['a quota that it just fills', [nodes(2), web()], { apply: [quota({ pods: 2 })] }],
    [
      'an exceeded quota that is applied again',
      [nodes(2), web(), quota({ cpu: 1 })],
      { apply: [quota({ cpu: '1000m' })] },
    ],
    [
      'a quota in another namespace',
      [nodes(2), web()],
      { apply: [withMetadata(quota({ pods: 0 }), { namespace: 'kube-system' })] },
    ],
    ['an added key', [nodes(2), web(NEEDS_MODE), settings('mode')], { apply: [settings('mode', 'more')] }],
    ['a cordon of its only node', pinned, { cordon: { node: 'n1' } }],
    ['a taint that leaves it another node', [nodes(2), web()], taint('n1')],
    ['a taint that its DaemonSet avoids', [nodes(2), stored(daemonSet('logs'), 'n1', 'n2')], taint('n1')],
    [
      'a quota over a pod that nothing would replace',
      [nodes(1), placed(pod('one'), 'n1')],
      { apply: [quota({ pods: 0 })] },
    ],
    ['a quota, whatever its scheduler', [nodes(2), web({ schedulerName: 'other' })], { apply: [quota({ pods: 9 })] }],
  ])('is in no trouble after %s', (_, cluster, step) => {
    expect(simulated(cluster, step)).toMatchObject({ ok: true, findings: [], doubts: [] })
  })

  test('that could not be made again before is a note', () => {
    const result = planned([nodes(2), web(), quota({ pods: 1 })], quota({ pods: 0 }))
    expect([result.ok, noteCodes(result)]).toEqual([true, ['cannot-recreate']])
  })

  test('is tried on the pod whose node has changed', () => {
    const db = stored(statefulSet('db', 2, { cpu: 3 }), 'n1', 'n2')
    expect(findingCodes(simulated([nodes(2), db], taint('n2')))).toEqual(['cannot-recreate'])
  })

  test('is tried again if a quota comes after its rollout', () => {
    const steps = [{ apply: [deployment('web', 2, { image: 'app:2' })] }, { at: 600, apply: [quota({ pods: 1 })] }]
    expect(findingCodes(simulated([nodes(2), web()], steps))).toEqual(['cannot-recreate'])
  })

  test.each([
    [
      'a taint under a pod of an unknown scheduler',
      [nodes(2), web({ schedulerName: 'other' })],
      taint('n1'),
      'unknown-scheduler',
    ],
    [
      'a quota in a dump of one namespace',
      fromServer([nodes(2), web()]),
      { apply: [quota({ pods: 9 })] },
      'one-namespace',
    ],
  ])('is in doubt after %s', (_, cluster, step, code) => {
    const result = simulated(cluster, step)
    expect([findingCodes(result), doubtCodes(result), named(result, 'web').verdict]).toEqual([[], [code], 'unknown'])
  })

  test('is tried for the changes of survive', () => {
    const cluster = [nodes(3), web({ priorityClassName: 'high', priority: 9 }), priorityClass('high', 9)].flat()
    const result = survive({ cluster, changes: [limitRange({ min: { cpu: 2 } })], each: 'zone' })
    expect(findingCodes(result)).toContain('cannot-recreate')
  })
})

describe.each([
  ['a paused Deployment', (pod) => deployment('web', 1, pod, { paused: true }), 'resumed'],
  ['OnDelete', (pod) => statefulSet('web', 1, pod, { updateStrategy: { type: 'OnDelete' } }), 'pod-lost'],
  ['a ReplicaSet', (pod) => ({ ...deployment('web', 1, pod), kind: 'ReplicaSet' }), 'pod-lost'],
])('the new template of %s', (_, make, when) => {
  const plan = (cpu) => planned([nodes(1), stored(make({}), 'n1')], make({ cpu }))

  test('is a finding if it fits nowhere', () => {
    expect(plan(9)).toMatchObject({
      findings: [{ code: 'cannot-recreate' }],
      workloads: [{ placed: 1, pending: 0, problems: [{ code: 'pending', when }] }],
      events: [],
    })
  })

  test('is none if it fits', () => expect(plan(2).ok).toBe(true))
})

test('a pod cannot be made again once the workload that its affinity needs has gone', () => {
  const term = { topologyKey: HOST, labelSelector: { matchLabels: { app: 'cache' } } }
  const follower = deployment('web', 1, {
    affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
  })
  const cluster = [nodes(1), stored(follower, 'n1'), stored(deployment('cache', 1), 'n1')]
  expect(findingCodes(planned(cluster, deployment('cache', 0)))).toEqual(['cannot-recreate'])
  expect(findingCodes(planned(cluster, deployment('cache', 1, { image: 'app:2' })))).toEqual([])
})

test('a new ReplicaSet that has adopted its pod must be able to make one', () => {
  const orphan = placed(withMetadata(pod('orphan'), { labels: { app: 'web' } }), 'n1')
  const result = planned([nodes(1), orphan], workload('ReplicaSet', 'web', 1, { cpu: 9 }))
  expect(findingCodes(result)).toEqual(['cannot-recreate'])
  expect(result.changes.objects).toMatchObject([{ name: 'web', action: 'created' }])
})

describe('a workload without pods', () => {
  const nightly = (more = {}) =>
    object('batch/v1', 'CronJob', 'nightly', {
      spec: { schedule: '@daily', jobTemplate: { spec: job('nightly').spec }, ...more },
    })
  const [idle, keda] = [deployment('web', 0), scaledObject('web')]

  test.each([
    ['a CronJob under a new quota', [nightly()], quota({ pods: 0 })],
    ['a KEDA target under a new quota', [idle, keda], quota({ pods: 0 })],
    ['a KEDA target whose new template fits nowhere', [idle, keda], deployment('web', 0, { cpu: 9 })],
  ])('would not start as %s', (_, objects, change) => {
    const result = planned([nodes(1), objects], change)
    expect(findingCodes(result)).toEqual(['cannot-recreate'])
    expect(result.workloads).toMatchObject([{ desired: 0, problems: [{ when: 'started' }] }])
  })

  test.each([
    ['a CronJob that the quota has room for', [nightly()], quota({ pods: 1 })],
    ['a suspended CronJob', [nightly({ suspend: true })], quota({ pods: 0 })],
    ['a CronJob that could not start before', [nightly(), quota({ 'limits.cpu': 1 })], quota({ pods: 0 })],
    ['a Deployment that nothing scales', [idle], quota({ pods: 0 })],
  ])('is in no trouble as %s', (_, objects, change) => {
    expect(planned([nodes(1), objects], change)).toMatchObject({ ok: true, workloads: [] })
  })
})
