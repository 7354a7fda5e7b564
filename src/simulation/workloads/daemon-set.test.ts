import { describe, expect, test } from 'vitest'
import {
  container,
  daemonSet,
  deployment,
  hostPort,
  messagesOf,
  named,
  node,
  nodes,
  nodesOf,
  noteCodes,
  planned,
  quota,
  simulated,
  stored,
  timeline,
  tolerating,
} from '../../../test/fixtures/objects.js'

const NEXT = { image: 'app:2' }
const TOO_BIG = { image: 'app:2', cpu: 9 }
const rolling = (rollingUpdate) => ({ updateStrategy: { rollingUpdate } })
const SURGE = rolling({ maxSurge: 1, maxUnavailable: 0 })
const running = (pod = {}) => [nodes(3), stored(daemonSet('agent', pod), 'n1', 'n2', 'n3')]
const tainted = (key, effect = 'NoSchedule') => ({ taints: [{ key, effect }] })
/** As `40 n2`. */
const when = (result, type) => timeline(result, type).map((line) => line.replace(/ .* /, ' '))

describe('which nodes get a pod', () => {
  const noNetwork = tainted('node.kubernetes.io/network-unavailable')

  test.each([
    ['a cordoned one', { unschedulable: true }, {}, true],
    ['one under pressure', tainted('node.kubernetes.io/disk-pressure'), {}, true],
    ['a tainted one', tainted('gpu'), {}, false],
    ['one whose taint is tolerated', tainted('gpu'), tolerating({ operator: 'Exists' }), true],
    ['one that is only preferably avoided', tainted('gpu', 'PreferNoSchedule'), {}, true],
    ['one without a network', noNetwork, {}, false],
    ["one without a network, for a pod on the host's", noNetwork, { hostNetwork: true }, true],
    ['one that is not selected', { labels: { pool: 'other' } }, { nodeSelector: { pool: 'general' } }, false],
  ])('%s', (_, other, pod, getsOne) => {
    const result = planned([node('n1'), node('n2', other)], daemonSet('agent', pod))
    expect(nodesOf(result)).toEqual(getsOne ? ['n1', 'n2'] : ['n1'])
    expect(result.workloads).toMatchObject([{ verdict: 'ok', desired: getsOne ? 2 : 1 }])
  })

  test('none, which gets a note', () => {
    expect(noteCodes(planned(nodes(2), daemonSet('agent', { nodeSelector: { gpu: 'yes' } })))).toEqual([
      'no-daemon-nodes',
    ])
  })

  test('a full node leaves its pod Pending', () => {
    const result = planned([nodes(2), stored(deployment('web', 1, { cpu: 4 }), 'n2')], daemonSet('agent'))
    expect(result.workloads).toMatchObject([{ verdict: 'short', desired: 2, placed: 1, pending: 1 }])
  })

  test('a quota leaves nodes without a pod until it is raised', () => {
    const steps = [{ apply: [daemonSet('agent')] }, { at: 60, apply: [quota({ pods: 3 })] }]
    const cluster = [nodes(3), quota({ pods: 1 })]
    expect(simulated(cluster, steps[0]).workloads).toMatchObject([{ placed: 1, problems: [{ code: 'quota' }] }])
    expect(when(simulated(cluster, steps), 'Scheduled')).toEqual(['0 n1', '60 n2', '60 n3'])
  })

  test('a new node gets one', () => {
    expect(when(planned(running(), node('n4')), 'Scheduled')).toEqual(['0 n4'])
  })

  test.each([
    ['NoSchedule', 3],
    ['NoExecute', 2],
  ])('after a %s taint, %i pods are left', (effect, placed) => {
    const result = simulated(running(), { taint: { node: 'n1', key: 'gpu', effect } })
    expect(result.workloads).toMatchObject([{ verdict: 'ok', desired: 2, placed, pending: 0 }])
  })

  test('a drain leaves the pod, and so does a failure', () => {
    const result = simulated(running(), [{ drain: { node: 'n1' } }, { fail: { node: 'n2' } }])
    expect(timeline(result, 'Evicted', 'Deleted')).toEqual([])
    expect(result.ok).toBe(true)
  })
})

describe('updates', () => {
  test.each([
    ['one node at a time', {}, ['0 n1', '40 n2', '80 n3'], 2],
    ['a percentage, rounded up', rolling({ maxUnavailable: '34%' }), ['0 n1', '0 n2', '40 n3'], 1],
    ['a surge, whose new pod comes first', SURGE, ['10 n1', '20 n2', '30 n3'], 3],
    ['minReadySeconds', { ...SURGE, minReadySeconds: 5 }, ['15 n1', '30 n2', '45 n3'], 3],
  ])('%s', (_, spec, deleted, fewestServing) => {
    const result = planned(running(), daemonSet('agent', NEXT, spec))
    expect(when(result, 'Deleted')).toEqual(deleted)
    expect(result.workloads).toMatchObject([{ rollout: 'complete', placed: 3, updated: 3, fewestServing }])
  })

  test('OnDelete changes no pod', () => {
    const result = planned(running(), daemonSet('agent', NEXT, { updateStrategy: { type: 'OnDelete' } }))
    expect(result).toMatchObject({
      events: [],
      workloads: [{ rollout: null, updated: 0 }],
      notes: [{ code: 'on-delete' }],
    })
  })

  test.each([
    [{}, 2, 'maxUnavailable (1) is used up by n1, so no other node is updated.'],
    [SURGE, 3, 'maxSurge (1) is used up by n1, so no other node is updated.'],
  ])('a pod that does not fit stalls %j on its first node', (spec, placed, message) => {
    const [result] = planned(running(), daemonSet('agent', TOO_BIG, spec)).workloads
    expect(result).toMatchObject({ rollout: 'stalled', placed, pending: 1, updated: 0 })
    expect(messagesOf(result)).toContain(message)
  })

  test('a host port deadlocks a surge, and giving up the surge frees it', () => {
    const next = (spec) => ({ apply: [daemonSet('agent', hostPort(80, 'app:2'), spec)] })
    const cluster = running(hostPort(80))
    expect(simulated(cluster, next(SURGE)).workloads).toMatchObject([{ rollout: 'stalled', updated: 0 }])
    expect(simulated(cluster, [next(SURGE), { at: 60, ...next({}) }]).workloads).toMatchObject([
      { rollout: 'complete', placed: 3, pending: 0, updated: 3 },
    ])
  })

  test('a third template replaces the Pending pod of a stalled surge', () => {
    const steps = [TOO_BIG, container()].map((pod, turn) => ({
      at: turn * 60,
      apply: [daemonSet('agent', pod, SURGE)],
    }))
    expect(simulated(running(), steps).workloads).toMatchObject([{ rollout: 'complete', pending: 0, updated: 3 }])
  })

  test('a dead node uses up maxUnavailable', () => {
    const result = simulated(running(), [{ fail: { node: 'n3' } }, { at: 100, apply: [daemonSet('agent', NEXT)] }])
    expect(named(result, 'agent')).toMatchObject({ rollout: 'stalled', updated: 0 })
    expect(messagesOf(named(result, 'agent'))).toEqual([
      'maxUnavailable (1) is used up by n3, so no other node is updated.',
    ])
  })

  test('a node that the dump lacks does not hold it up', () => {
    const cluster = [nodes(2), stored(daemonSet('agent'), 'n1', 'n2', 'elsewhere')]
    expect(planned(cluster, daemonSet('agent', NEXT)).workloads).toMatchObject([{ rollout: 'complete', updated: 2 }])
  })

  test('a narrower selector removes pods at once, and they count as unavailable until they have gone', () => {
    const result = planned(running(), daemonSet('agent', { nodeSelector: { 'kubernetes.io/hostname': 'n3' } }))
    expect(when(result, 'Deleted')).toEqual(['0 n1', '0 n2', '30 n3'])
    expect(result.workloads).toMatchObject([{ rollout: 'complete', desired: 1, placed: 1 }])
  })
})
