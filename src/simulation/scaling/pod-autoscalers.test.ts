import { describe, expect, test } from 'vitest'
import { hpa, scaledObject } from '../../../test/fixtures/autoscalers.js'
import {
  budget,
  daemonSet,
  deployment,
  doubtCodes,
  dumped,
  findingCodes,
  named,
  nodes,
  noteCodes,
  object,
  ownedBy,
  planned,
  simulated,
  snapshotText,
  snapshotted,
  statefulSet,
  stored,
  timeline,
  withMetadata,
  without,
  workload,
} from '../../../test/fixtures/objects.js'
import { fit as askFit, check, plan, survive } from '../../index.js'

// Two nodes have room for eight pods.
const WEB = deployment('web', 2)
const running = (replicas, owner = deployment('web', replicas)) =>
  stored(owner, ...Array.from({ length: replicas }, (_, at) => `n${(at % 2) + 1}`))
const sizeIn = (result, before) => named(result, 'web')?.desired ?? before
const asked = (cluster, options) => plan({ cluster: [nodes(2), ...cluster].flat(), fixes: false, ...options })
const to = (replicas, kind = 'deploy') => ({ kind, name: 'web', replicas })
const other = (autoscaler) => withMetadata(autoscaler, { name: 'other' })

describe('bounds', () => {
  const keda = (spec, pauses) => scaledObject('web', spec, pauses)

  test.each([
    ['an HPA raises to its minimum', 2, hpa(WEB, 5, 7), 5],
    ['an HPA lowers to its maximum', 6, hpa(WEB, 1, 3), 3],
    ['an HPA leaves what is within its bounds', 3, hpa(WEB, 2, 5), 3],
    ['an HPA leaves 0 alone', 0, hpa(WEB, 2, 5), 0],
    ['an HPA of v1 counts', 1, { ...hpa(WEB, 2, 5), apiVersion: 'autoscaling/v1' }, 2],
    [
      'bounds hold though scaling up is disabled',
      1,
      hpa(WEB, 2, 5, { behavior: { scaleUp: { selectPolicy: 'Disabled' } } }),
      2,
    ],
    ['an HPA for another group does nothing', 1, hpa({ ...WEB, apiVersion: 'extensions/v1beta1' }, 2, 5), 1],
    ['KEDA raises from 0', 0, keda({ minReplicaCount: 3 }), 3],
    ['KEDA leaves 0 by default', 0, keda(), 0],
    ['KEDA leaves an idle target', 0, keda({ minReplicaCount: 3, idleReplicaCount: 0 }), 0],
    ['KEDA raises a target that is not idle', 1, keda({ minReplicaCount: 3, idleReplicaCount: 0 }), 3],
    ['paused KEDA does nothing', 1, keda({ minReplicaCount: 3 }, { paused: 'true' }), 1],
    ['KEDA that is not paused acts', 1, keda({ minReplicaCount: 3 }, { paused: 'false' }), 3],
    ['KEDA pauses at a size', 1, keda({ maxReplicaCount: 2 }, { 'paused-replicas': '4' }), 4],
    ['KEDA pauses at 0', 2, keda({ minReplicaCount: 1 }, { 'paused-replicas': '0' }), 0],
  ])('%s', (_, before, autoscaler, after) => {
    const result = planned([nodes(2), running(before)], autoscaler)
    expect([result.ok, sizeIn(result, before)]).toEqual([true, after])
  })

  const KINDS = [WEB, statefulSet('web', 2), workload('ReplicaSet', 'web', 2)]

  describe.each([
    ['a dump', (objects) => objects],
    ['a snapshot without digests', snapshotted],
    ['pods alone', (objects) => without(objects, 'Deployment', 'StatefulSet', 'ReplicaSet', 'ControllerRevision')],
  ])('on %s', (_, reading) => {
    test.each(KINDS)('a $kind grows and keeps its pods', (owner) => {
      const result = planned(reading([...nodes(2), ...running(2, owner)]), hpa(owner, 4, 5))
      expect(result).toMatchObject({ ok: true, workloads: [{ change: 'changed', desired: 4, placed: 4 }] })
      expect(timeline(result, 'Deleted')).toEqual([])
    })
  })

  test('a shortage after a resize is a finding, also for a workload that was short', () => {
    const short = stored(deployment('web', 3, { cpu: 4 }), 'n1', 'n2', undefined)
    const result = planned([nodes(2), short], hpa(WEB, 4, 5))
    expect(findingCodes(result)).toEqual(['pending'])
    expect(named(result, 'web')).toMatchObject({ preexisting: false, pending: 2 })
  })

  test('a target that is out of bounds in the input is short without the change', () => {
    const result = planned([nodes(2), running(2), hpa(WEB, 10, 12)], object('v1', 'ConfigMap', 'a'))
    expect(result).toMatchObject({ ok: true, workloads: [{ name: 'web', desired: 10, preexisting: true }] })
  })

  test('applied replicas delete pods before the autoscaler raises them again, and a note says so', () => {
    const result = planned([nodes(2), running(4), hpa(WEB, 3, 6)], deployment('web', 1))
    expect(timeline(result, 'Deleted')).toHaveLength(3)
    expect(named(result, 'web')).toMatchObject({ desired: 3, placed: 3, fewestServing: 1 })
    expect(noteCodes(result)).toContain('replicas-under-autoscaler')
  })

  test.each([
    ['its owner', ownedBy(keda(), other(hpa(WEB, 5, 6)))],
    ['its name', withMetadata(hpa(WEB, 5, 6), { name: 'keda-hpa-web' })],
  ])('the HPA of a ScaledObject, known by %s, follows that', (_, made) => {
    const cluster = [nodes(2), running(5), keda({ minReplicaCount: 5 }), made]
    expect(planned(cluster, keda({ maxReplicaCount: 2 }))).toMatchObject({ ok: true, workloads: [{ desired: 2 }] })
  })

  test.each([
    ['overlap', [4, 8], 4, []],
    ['do not overlap', [6, 8], 6, ['pod-autoscaler']],
  ])('two autoscalers whose bounds %s', (_, [min, max], size, doubts) => {
    const result = planned([nodes(2), running(2), hpa(WEB, 2, 5)], other(hpa(WEB, min, max)))
    expect([sizeIn(result), doubtCodes(result)]).toEqual([size, doubts])
  })

  test.each([
    ['does not exist', [], hpa(WEB, 2, 5), []],
    ['has no replicas', running(2, daemonSet('web')), hpa(daemonSet('web'), 3, 5), []],
    ['may be left out of the dump', dumped([]), keda({ minReplicaCount: 3 }), ['pod-autoscaler']],
  ])('a target that %s is mentioned', (_, objects, autoscaler, doubts) => {
    const cluster = [nodes(2), objects].flat()
    const result = planned(doubts.length > 0 ? dumped(cluster) : cluster, autoscaler)
    expect(doubtCodes(result)).toEqual(doubts)
    expect(noteCodes(result)).toContain('pod-autoscaler')
  })

  test.each(['HorizontalPodAutoscaler', 'ScaledObject'])(
    'a new size is in doubt if listing %s is forbidden',
    (kind) => {
      const cluster = snapshotted([nodes(2), running(4)], { kinds: { [kind]: 'forbidden' } })
      expect(doubtCodes(planned(cluster, deployment('web', 1)))).toEqual(['forbidden-kind'])
      expect(doubtCodes(planned(cluster, deployment('web', 4, { image: 'app:2' })))).toEqual([])
    },
  )

  test('a snapshot keeps bounds and pauses, and no trigger', () => {
    const cluster = [nodes(2), running(2), keda({ maxReplicaCount: 5 }, { 'paused-replicas': '3' })]
    expect(snapshotText(cluster)).not.toContain('hunter2')
    expect(sizeIn(plan({ cluster: snapshotted(cluster), hpa: 'max' }))).toBe(3)
  })
})

describe('hpa and scale', () => {
  const noScaleUp = { behavior: { scaleUp: { selectPolicy: 'Disabled' } } }

  test.each([
    ['max', 3, hpa(WEB, 2, 6), 6],
    ['min', 3, hpa(WEB, 2, 6), 2],
    ['max', 0, hpa(WEB, 2, 6), 0],
    ['max', 3, hpa(WEB, 2, 6, noScaleUp), 3],
    ['max', 0, scaledObject('web'), 100],
    ['min', 3, scaledObject('web'), 0],
    ['min', 3, scaledObject('web', { minReplicaCount: 2, idleReplicaCount: 0 }), 0],
    ['max', 3, scaledObject('web', {}, { paused: 'true' }), 3],
    ['max', 3, scaledObject('web', {}, { 'paused-scale-out': 'true' }), 3],
    ['min', 3, scaledObject('web', {}, { 'paused-scale-in': 'true' }), 3],
  ])('hpa: %s takes %d replicas to the bound that the load can reach (%#)', (level, before, autoscaler, after) => {
    expect(sizeIn(asked([running(before), autoscaler], { hpa: level }), before)).toBe(after)
  })

  test.each([
    ['grows', running(2), 10],
    ['is at its maximum already', stored(deployment('web', 3, { cpu: 4 }), 'n1', 'n2', undefined), 3],
  ])('what does not fit at peak is a finding if it %s', (_, objects, max) => {
    expect(findingCodes(asked([objects, hpa(WEB, 2, max)], { hpa: 'max' }))).toEqual(['pending'])
  })

  test.each([
    ['a dump without autoscalers', dumped([nodes(2), running(2)])],
    [
      'an idle target whose ScaledObject is absent',
      [nodes(2), running(0), ownedBy(scaledObject('web'), hpa(WEB, 1, 9))].flat(),
    ],
  ])('the peak is in doubt for %s', (_, cluster) => {
    expect(doubtCodes(plan({ cluster, hpa: 'max' }))).toEqual(['pod-autoscaler'])
  })

  test('scale wins over hpa, over applied replicas and over the bounds, with a note', () => {
    const result = asked([running(2), hpa(WEB, 2, 4)], { changes: [deployment('web', 3)], hpa: 'max', scale: [to(7)] })
    expect(named(result, 'web')).toMatchObject({ desired: 7, placed: 7 })
    expect(noteCodes(result)).toContain('outside-autoscaler-bounds')
  })

  test('a scale step is undone by the autoscaler', () => {
    const result = simulated([nodes(2), running(2), hpa(WEB, 2, 4)], { scale: to(7, 'Deployment') })
    expect(named(result, 'web')).toMatchObject({ desired: 4, placed: 4 })
  })

  test.each([
    [{ ...to(1), name: 'webb' }, 'there is no Deployment default/webb to scale; did you mean Deployment default/web?'],
    [{ ...to(1), namespace: 'shop' }, 'did you mean Deployment default/web?'],
    [to(1, 'sts'), 'there is no StatefulSet default/web to scale; did you mean Deployment default/web?'],
    [to(1, 'deploymnet'), 'there is no kind deploymnet; did you mean "deployment"?'],
    [to(1, 'fleet'), 'no controller of that kind is modelled'],
    [{ kind: 'ds', name: 'agent', replicas: 1 }, 'a DaemonSet has no replicas'],
    [to(-1), 'expected a whole number from 0'],
  ])('%o is an error', (scale, message) => {
    const cluster = [running(2), running(2, daemonSet('agent'))]
    expect(() => asked(cluster, { scale: [scale] })).toThrow(message)
    expect(() => simulated([nodes(2), ...cluster], { scale })).toThrow(message)
  })

  test('survive and fit answer for the peak', () => {
    const cluster = [nodes(2), running(2), hpa(WEB, 2, 6)].flat()
    const answers = (level) => [
      survive({ cluster, each: 'node', by: 'drain', hpa: level }).ok,
      askFit({ cluster, changes: [deployment('api', 1)], hpa: level }).fits,
      askFit({ cluster, changes: [deployment('api', 4)], addNode: 'n1', hpa: level }).nodesNeeded,
    ]
    expect([answers('current'), answers('max')]).toEqual([
      [true, 6, 0],
      [false, 2, 1],
    ])
  })
})

describe('check', () => {
  const guarded = [deployment('web', 3), budget('web', { minAvailable: 1 })]

  test.each([
    ['an applied HPA', [hpa(WEB, 1, 5)], [], 'HorizontalPodAutoscaler default/web'],
    ['a stored HPA', [], [hpa(WEB, undefined, 5)], 'HorizontalPodAutoscaler default/web'],
    ['a ScaledObject', [scaledObject('web')], [], 'ScaledObject default/web'],
  ])('a budget allows no eviction at the minimum of %s', (_, applied, cluster, title) => {
    expect(check({ changes: [...guarded, ...applied], cluster: [...nodes(1), ...cluster] }).findings).toMatchObject([
      { code: 'budget-allows-no-eviction', message: expect.stringContaining(`1 pod at the minimum of ${title}`) },
    ])
  })

  const cpu = (target) => ({ metrics: [{ type: 'Resource', resource: { name: 'cpu', target } }] })

  test.each([
    [hpa(WEB, 0, 2), 'spec.minReplicas'],
    [hpa(WEB, 3, 2), 'spec.maxReplicas'],
    [hpa(WEB, 1), 'spec.maxReplicas'],
    [hpa({ ...WEB, apiVersion: undefined }, 1, 2), 'spec.scaleTargetRef.apiVersion'],
    [hpa(WEB, 1, 2, { targetCPUUtilizationPercentage: 80 }), 'spec.targetCPUUtilizationPercentage'],
    [hpa(WEB, 1, 2, { metrics: [{ type: 'Pods' }] }), 'spec.metrics[0].pods'],
    [hpa(WEB, 1, 2, cpu({ type: 'Utilization' })), 'spec.metrics[0].resource.target'],
    [hpa(WEB, 1, 2, { behavior: { scaleUp: { selectPolicy: 'Off' } } }), 'spec.behavior.scaleUp.selectPolicy'],
    [scaledObject('web', { minReplicaCount: 101 }), 'spec.minReplicaCount'],
    [scaledObject('web', { minReplicaCount: 2, idleReplicaCount: 2 }), 'spec.idleReplicaCount'],
  ])('an invalid autoscaler is refused (%#)', (autoscaler, field) => {
    expect(check({ changes: [autoscaler] }).findings).toMatchObject([{ code: 'refused', field }])
  })
})
