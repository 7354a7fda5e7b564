import { describe, expect, test } from 'vitest'
import {
  budget,
  deployment,
  findingCodes,
  KEY,
  messagesOf,
  named,
  nodes,
  noteCodes,
  object,
  ownedBy,
  planned,
  settled,
  simulated,
  snapshotText,
  snapshotted,
  stored,
  timeline,
  withMetadata,
  without,
} from '../../../test/fixtures/objects.js'
import {
  blueGreen,
  canary,
  HASH,
  healthy,
  NEXT,
  on,
  referring,
  rollout,
  routed,
  setOf,
  steps,
  underWay,
} from '../../../test/fixtures/rollouts.js'

const MANUAL = steps(25, { pause: {} }, 50)
const room = (pods) => nodes(1, { cpu: pods })
const deleted = (result) => timeline(result, 'Deleted').map((line) => line.split(' ')[2].replace(/-\d+$/, ''))
const STRATEGIES = [canary({ steps: MANUAL }), routed({ steps: MANUAL }), blueGreen()]

describe.each(STRATEGIES)('a promoted Rollout with %j', (spec) => {
  const objects = healthy(rollout(3, spec), ['n1', 'n1', 'n2'])
  const cluster = [nodes(2, { cpu: 8 }), objects].flat()
  const INPUTS = [
    ['a whole dump', cluster],
    ['a snapshot', snapshotted(cluster)],
    ['a dump without the Rollout', without(cluster, 'Rollout')],
    ['a dump without its ReplicaSets', without(cluster, 'ReplicaSet')],
    ['a dump of pods', without(cluster, 'Rollout', 'ReplicaSet')],
  ]

  test.each(INPUTS)('in %s stays, scales, rolls out and is drained', (_, input) => {
    expect(timeline(planned(input, rollout(3, spec)))).toEqual([])
    expect(timeline(planned(input, rollout(4, spec)))).toHaveLength(1)
    expect(planned(input, rollout(3, spec, NEXT)).workloads).toMatchObject([
      { rollout: 'complete', placed: 3, updated: 3 },
    ])
    expect(simulated(input, { drain: { node: 'n1' } }).workloads).toMatchObject([
      { kind: 'Rollout', placed: 3, verdict: 'ok' },
    ])
  })

  test('follows an autoscaler', () => {
    const scaleTargetRef = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', name: 'web' }
    const hpa = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
      spec: { scaleTargetRef, maxReplicas: 20 },
    })
    expect(planned(cluster, hpa, { hpa: 'max' }).workloads).toMatchObject([{ desired: 20, placed: 16, pending: 4 }])
  })

  test('goes with its pods when it is deleted', () => {
    expect(deleted(simulated(cluster, { delete: [rollout(3)] }))).toEqual(on('web-one', 3))
  })
})

describe('a Rollout in the middle of an update', () => {
  const spec = routed({ steps: MANUAL })
  const waiting = underWay(4, spec, { currentStepIndex: 1 }, on('n1', 4), ['n1'])

  test.each([
    ['a dump', [room(8), waiting]],
    ['a snapshot', snapshotted([room(8), waiting])],
  ])('in %s stays at a pause that needs a promotion', (_, input) => {
    const result = planned(input, rollout(4, spec, NEXT))
    expect(result).toMatchObject({ ok: true, events: [], workloads: [{ placed: 5, updated: 1, rollout: null }] })
    expect(noteCodes(result)).toContain('paused')
  })

  test('scales both sets at that pause', () => {
    expect(planned([room(20), waiting], rollout(8, spec, NEXT)).workloads).toMatchObject([{ placed: 10, updated: 2 }])
  })

  test.each([
    [spec, { currentStepIndex: 2 }],
    [spec, { currentStepIndex: 1, promoteFull: true }],
    [blueGreen({ previewReplicaCount: 1 }), {}],
    [
      blueGreen({ previewReplicaCount: 1, autoPromotionEnabled: false }),
      { blueGreen: { scaleUpPreviewCheckPoint: true } },
    ],
  ])('with %j goes on by itself from %j', (strategy, status) => {
    const cluster = [room(8), underWay(4, strategy, status, on('n1', 4), ['n1'])]
    expect(deleted(settled(cluster))).toEqual(on('web-one', 4))
  })

  test('that sticks already is no finding of another change', () => {
    const cluster = [nodes(1, { cpu: 6.5 }), underWay(4, spec, { currentStepIndex: 3 }, on('n1', 4), on('n1', 2))]
    expect(planned(cluster, deployment('other', 1, { cpu: 0.5 })).findings).toEqual([])
  })

  test('takes the steps again for a third template, and drops the second', () => {
    const result = planned([room(8), waiting], rollout(4, spec, { image: 'app:3' }))
    expect(deleted(result)).toEqual(['web-two', ...on('web-one', 4)])
  })

  test.each(STRATEGIES.slice(1))('goes straight back to the stable template with %j', (strategy) => {
    const cluster = [room(5), underWay(4, strategy, { currentStepIndex: 1 }, on('n1', 4), ['n1'])]
    const result = planned(cluster, rollout(4, strategy))
    expect(result.workloads).toMatchObject([{ rollout: 'complete', placed: 4, updated: 4 }])
    expect(timeline(result, 'Scheduled')).toEqual([])
  })

  test("a preview's pods do not make up for active ones", () => {
    const cluster = [
      nodes(2, { cpu: 2 }),
      underWay(2, blueGreen({ autoPromotionEnabled: false }), {}, on('n1', 2), on('n2', 2)),
    ]
    const result = simulated(cluster, { drain: { node: 'n1' } })
    expect(result).toMatchObject({ ok: false, workloads: [{ placed: 2, pending: 2, fewestServing: 0 }] })
  })

  test.each([
    [canary({ steps: MANUAL }), 3, 1],
    [routed({ steps: MANUAL }), 4, 1],
    [routed({ steps: MANUAL, dynamicStableScale: true }), 3, 1],
    [routed({ steps: MANUAL, abortScaleDownDelaySeconds: 0 }), 4, 0],
    [blueGreen(), 4, 1],
  ])('that was aborted with %j goes back from %d stable pods, and deletes %d', (strategy, stable, gone) => {
    const cluster = [room(8), underWay(4, strategy, { abort: true }, on('n1', stable), ['n1'])]
    const result = planned(cluster, rollout(4, strategy, NEXT))
    expect(result).toMatchObject({ ok: true, workloads: [{ placed: 5 - gone, rollout: null }] })
    expect(deleted(result)).toEqual(on('web-two', gone))
    expect(noteCodes(result)).toContain('aborted')
    expect(planned(cluster, rollout(4, strategy, { image: 'app:3' })).workloads).toMatchObject([
      { rollout: 'complete', placed: 4 },
    ])
  })
})

describe('what Argo has added to stored sets', () => {
  const roles = {
    stableMetadata: { labels: { role: 'stable' }, annotations: { token: 'hunter2' } },
    canaryMetadata: { labels: { role: 'canary' } },
  }
  const antiAffinity = { requiredDuringSchedulingIgnoredDuringExecution: {} }
  const spec = canary({ ...roles, antiAffinity, maxUnavailable: 0 })
  const term = {
    labelSelector: { matchExpressions: [{ key: HASH, operator: 'In', values: ['zero'] }] },
    namespaces: ['default'],
    topologyKey: 'kubernetes.io/hostname',
  }
  const injected = rollout(2, spec, {
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
  })
  const objects = healthy(rollout(2, spec), on('n1', 2), injected, { labels: { role: 'stable' } })

  test.each([
    ['its status', objects],
    ['no status', [rollout(2, spec), ...objects.slice(1)]],
    ['no Rollout', objects.slice(1)],
  ])('is no change of the template, with %s', (_, input) => {
    expect(timeline(planned([nodes(2), input], rollout(2, spec)))).toEqual([])
  })

  test('the labels of the stable role pass to the new pods, so a budget covers them', () => {
    const guard = budget('web', { minAvailable: 2, selector: { matchLabels: { role: 'stable' } } })
    const result = simulated(
      [nodes(2), objects, guard],
      [{ apply: [rollout(2, spec, NEXT)] }, { at: 600, drain: { node: 'n2' } }],
    )
    expect(result.drains).toMatchObject([{ completed: false }])
  })

  test("a snapshot has no values of the roles' annotations", () => {
    expect(snapshotText([nodes(2), objects], { key: KEY })).not.toContain('hunter2')
  })

  test('an old set goes at the deadline that is written on it', () => {
    const annotations = { 'scale-down-deadline': '2030-01-01T00:05:00Z' }
    const cluster = [
      room(4),
      healthy(rollout(1, blueGreen(), NEXT), ['n1']),
      setOf(rollout(1), 'zero', ['n1'], { annotations }),
    ]
    expect(timeline(settled(cluster, { now: new Date('2030-01-01T00:00:00Z') }))).toEqual(['300 Deleted web-zero-0 n1'])
  })

  test('a rollback within the window skips the steps', () => {
    const peakWith = (revisions) => {
      const strategy = { ...routed({ steps: [{ setCanaryScale: { replicas: 5 } }] }), rollbackWindow: { revisions } }
      const cluster = [room(9), setOf(rollout(2), 'before', []), healthy(rollout(2, strategy, NEXT), on('n1', 2))]
      return planned(cluster, rollout(2, strategy)).workloads[0].peak.pods
    }
    expect([peakWith(0), peakWith(1)]).toEqual([7, 4])
  })

  test('deleting the Deployment of a workloadRef is a finding', () => {
    const base = deployment('base', 0)
    const result = simulated([room(4), stored(base), healthy(referring(2), on('n1', 2), base)], {
      delete: [base],
    })
    expect(named(result, 'web')).toMatchObject({ verdict: 'refused', placed: 2 })
  })
})

describe('a stored Rollout', () => {
  const base = deployment('base', 0)

  test('that Argo has marked InvalidSpec is not scaled until it is applied again', () => {
    const [owner, ...children] = healthy(rollout(3), ['n1'])
    const status = { ...owner.status, conditions: [{ type: 'InvalidSpec', status: 'True' }] }
    const cluster = [room(4), { ...owner, status }, children]
    expect(timeline(settled(cluster))).toEqual([])
    expect(planned(cluster, rollout(3)).workloads).toMatchObject([{ placed: 3, verdict: 'ok' }])
  })

  test('with a workloadRef may have an empty template', () => {
    const template = { metadata: { creationTimestamp: null }, spec: { containers: null } }
    const cluster = [room(4), stored(base), healthy(referring(2, { ...canary(), template }), on('n1', 2), base)]
    expect(named(planned(cluster, deployment('base', 0, NEXT)), 'web')).toMatchObject({
      rollout: 'complete',
      updated: 2,
    })
  })

  test('whose workloadRef moves to a Deployment that does not exist is refused', () => {
    const moved = referring(2, { ...canary(), workloadRef: { kind: 'Deployment', name: 'other' } })
    const result = planned([room(4), healthy(referring(2), on('n1', 2), base)], moved)
    expect(result.workloads).toMatchObject([{ verdict: 'refused' }])
  })

  test('ends its experiment for a new template', () => {
    const spec = canary({ steps: [{ experiment: { templates: [{ specRef: 'canary' }] } }] })
    const experiment = withMetadata(object('argoproj.io/v1alpha1', 'Experiment', 'trial'), { namespace: 'default' })
    const [set, pod] = setOf(rollout(1, spec, NEXT), 'trial', ['n1'])
    const status = { currentStepIndex: 0, canary: { currentExperiment: 'trial' } }
    const cluster = [room(4), underWay(2, spec, status, on('n1', 2), []), experiment, ownedBy(experiment, set), pod]
    expect(timeline(settled(cluster))).toEqual([])
    expect(deleted(planned(cluster, rollout(2, spec, { image: 'app:3' })))).toContain('web-trial')
  })
})

describe('a restart', () => {
  const cluster = (spec, ...more) => [room(4), healthy(rollout(4, spec), on('n1', 4)), ...more]

  test.each([
    [routed(), 3],
    [blueGreen({ maxUnavailable: 0 }), 3],
    [canary({ maxUnavailable: 2 }), 2],
  ])('with %j evicts the pods, without a surge, and keeps %d serving', (spec, fewestServing) => {
    const result = simulated(cluster(spec), { restart: { kind: 'rollout', name: 'web' } })
    expect(result.workloads).toMatchObject([{ rollout: 'complete', placed: 4, fewestServing }])
    expect(timeline(result, 'Evicted')).toHaveLength(4)
  })

  test('follows a new restartAt', () => {
    const result = planned(cluster(canary()), rollout(4, { ...canary(), restartAt: '2040-01-01T00:00:00Z' }))
    expect(timeline(result, 'Evicted')).toHaveLength(4)
  })

  test('stops at a budget that allows no eviction', () => {
    const result = simulated(cluster(canary(), budget('web', { minAvailable: 4 })), {
      restart: { kind: 'ro', name: 'web' },
    })
    expect(findingCodes(result)).toEqual(['stalled'])
    expect(messagesOf(result.workloads[0])[0]).toContain('budget default/web allows no eviction')
  })
})
