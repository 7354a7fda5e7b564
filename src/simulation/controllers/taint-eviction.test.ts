import { describe, expect, test } from 'vitest'
import {
  configWithout,
  deployment,
  messagesOf,
  node,
  nodes,
  placed,
  pod,
  settled,
  simulated,
  statefulSet,
  stored,
  timeline,
  tolerating,
  withMetadata,
} from '../../../test/fixtures/objects.js'

const of = (key, tolerationSeconds?) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds })
const taint = (at, key, effect = 'NoExecute') => ({ at, taint: { node: 'n1', key, effect } })
const untaint = (at, key) => ({ at, untaint: { node: 'n1', key } })
const evictionTimes = ({ events }) => events.filter(({ type }) => type === 'Evicted').map(({ at }) => at)

describe('when a pod is evicted', () => {
  test.each([
    ['at once if it does not tolerate the taint', [], [taint(5, 'a')], [5]],
    ['never for NoSchedule', [], [taint(0, 'a', 'NoSchedule')], []],
    ['never if it tolerates the taint for ever', [of('a')], [taint(0, 'a')], []],
    ['its seconds after the taint came', [of('a', 60)], [taint(5, 'a')], [65]],
    ['at once for 0 seconds', [of('a', 0)], [taint(5, 'a')], [5]],
    ['at once for fewer', [of('a', -9)], [taint(5, 'a')], [5]],
    ['by the first toleration that matches, not the most generous', [of('a', 60), of('a')], [taint(0, 'a')], [60]],
    ['nor the least', [of('a'), of('a', 60)], [taint(0, 'a')], []],
    ['by the soonest of taints that come together', [of('a', 60), of('b', 20)], [taint(0, 'a'), taint(0, 'b')], [20]],
    ['never if the taint is lifted in time', [of('a', 60)], [taint(0, 'a'), untaint(59, 'a')], []],
    ['afresh if it comes back', [of('a', 60)], [taint(0, 'a'), untaint(30, 'a'), taint(40, 'a')], [100]],
    [
      'on time when a later taint is tolerated for less',
      [of('a', 60), of('b', 1)],
      [taint(0, 'a'), taint(5, 'b')],
      [60],
    ],
    ['or for more', [of('a', 60), of('b', 600)], [taint(0, 'a'), taint(5, 'b')], [60]],
    ['or for ever', [of('a', 60), of('b')], [taint(0, 'a'), taint(5, 'b')], [60]],
    ['at once when a later taint is not tolerated', [of('a', 60)], [taint(0, 'a'), taint(5, 'b')], [5]],
    [
      'never if only a taint is left that it tolerates for ever',
      [of('a', 60), of('b')],
      [taint(0, 'a'), taint(5, 'b'), untaint(9, 'a')],
      [],
    ],
  ])('%s', (_, tolerations, steps, times) => {
    const cluster = [nodes(1), placed(pod('one', tolerating(...tolerations)), 'n1')]
    expect(evictionTimes(simulated(cluster, steps))).toEqual(times)
  })

  test('for a taint in the dump, the clock starts with the run, whatever its timeAdded', () => {
    const old = node('n1', { taints: [{ key: 'a', effect: 'NoExecute', timeAdded: '2020-01-01T00:00:00Z' }] })
    const cluster = [old, placed(pod('one', tolerating(of('a', 60))), 'n1')]
    expect(evictionTimes(settled(cluster, { now: new Date('2025-01-01') }))).toEqual([60])
  })

  test('never if it is static', () => {
    const mirror = withMetadata(pod('etcd'), { annotations: { 'kubernetes.io/config.mirror': 'abc' } })
    expect(evictionTimes(simulated([nodes(1), placed(mirror, 'n1')], taint(0, 'a')))).toEqual([])
  })
})

test('an evicted pod gets its DisruptionTarget, and is replaced if it has an owner', () => {
  const result = simulated([nodes(2), stored(deployment('web', 1), 'n1'), placed(pod('one'), 'n1')], taint(0, 'a'))
  expect(result.events.find(({ type }) => type === 'Evicted')).toMatchObject({
    reason: 'does not tolerate a:NoExecute',
    disruption: 'DeletionByTaintManager',
  })
  expect(result.workloads).toMatchObject([
    { name: 'one', verdict: 'short', problems: [{ code: 'lost' }] },
    { name: 'web', verdict: 'ok', fewestServing: 0, shortFor: 10 },
  ])
})

describe('a pod that tolerates a taint only for a while', () => {
  const briefly = (seconds = 60) => tolerating(of('a', seconds))
  const cluster = (seconds?) => [nodes(1), stored(deployment('web', 1, briefly(seconds)), 'n1')]

  test('is placed under it again and again, until the loop is reported', () => {
    const result = simulated(cluster(), taint(0, 'a'))
    expect(evictionTimes(result)).toEqual([60, 120, 180, 240])
    expect(result.ok).toBe(false)
    expect(messagesOf(result.workloads[0])).toEqual([
      'Its pod is placed on n1, evicted because it tolerates a:NoExecute for only 1m, and placed there again, for ever.',
    ])
  })

  test('loops even if that while is no time at all', () => {
    expect(simulated(cluster(0), taint(0, 'a')).workloads).toMatchObject([{ problems: [{ code: 'eviction-loop' }] }])
  })

  test.each([
    ['the taint is lifted', [untaint('10m', 'a')]],
    ['the taint is lifted after very many rounds', [untaint('100h', 'a')]],
    [
      'it is moved after very many rounds',
      [
        { at: '100h', apply: [node('n2')] },
        { at: '100h', drain: { node: 'n1' } },
      ],
    ],
  ])('is in no loop if %s', (_, later) => {
    expect(simulated(cluster(), [taint(0, 'a'), ...later]).ok).toBe(true)
  })

  test('is in no loop for having siblings that arrive one after another', () => {
    const tainted = node('n1', { cpu: 8, taints: [{ key: 'a', effect: 'NoExecute' }] })
    const steps = [{ apply: [statefulSet('db', 5, briefly(600))] }, { at: 45, apply: [node('n2', { cpu: 8 })] }]
    const result = simulated([tainted], [...steps, { at: 45, cordon: { node: 'n1' } }])
    expect(timeline(result, 'Evicted')).toHaveLength(5)
    expect(result.ok).toBe(true)
  })
})

test('a profile that ignores taints places pods under one that evicts them, until the loop is reported', () => {
  const tainted = node('n1', { taints: [{ key: 'a', effect: 'NoExecute' }] })
  const schedulerConfig = configWithout('TaintToleration')
  const result = simulated([tainted], { apply: [deployment('web', 1)] }, { schedulerConfig })
  expect(evictionTimes(result)).toHaveLength(3)
  expect(result.workloads).toMatchObject([{ problems: [{ code: 'eviction-loop' }] }])
})
