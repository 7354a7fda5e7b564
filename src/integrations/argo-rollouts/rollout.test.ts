import { describe, expect, test } from 'vitest'
import {
  deployment,
  doubtCodes,
  dumped,
  findingCodes,
  messagesOf,
  named,
  nodes,
  nodesOf,
  noteCodes,
  object,
  planned,
  stored,
  timeline,
} from '../../../test/fixtures/objects.js'
import {
  blueGreen,
  canary,
  healthy,
  NEXT,
  on,
  referring,
  rollout,
  routed,
  steps,
} from '../../../test/fixtures/rollouts.js'

const PAUSE = { pause: {} }
const DYNAMIC = { dynamicStableScale: true }
const room = (pods) => nodes(1, { cpu: pods })

/** Changes the image of a Rollout of 4 pods, on a node with room for this many. */
function update(spec, pods, options = {}) {
  return planned([room(pods), healthy(rollout(4, spec), on('n1', 4))], rollout(4, spec, NEXT), options)
}

describe('an update', () => {
  const experiment = {
    experiment: { duration: '5m', templates: [{ specRef: 'stable' }, { specRef: 'canary', replicas: 2 }] },
  }
  const STRATEGIES = [
    ['a canary', canary({ maxUnavailable: 0, steps: steps(50, PAUSE) }), 5, 'step 1 of 2 (setWeight: 50)'],
    ['a canary without steps', canary({ maxUnavailable: 0 }), 5, 'promotion'],
    ['traffic routing', routed({ maxSurge: 1, steps: steps(25, 50) }), 8, 'promotion'],
    ['a dynamic stable set', routed({ ...DYNAMIC, steps: steps(25, 75) }), 6, 'step 2 of 2 (setWeight: 75)'],
    ['a dynamic stable set without steps', routed(DYNAMIC), 8, 'promotion'],
    [
      'a canary larger than the replicas',
      routed({ steps: steps({ setCanaryScale: { replicas: 6 } }) }),
      10,
      'step 1 of 1 (setCanaryScale)',
    ],
    ['an experiment', canary({ maxSurge: 0, steps: steps(experiment) }), 7, 'step 1 of 1 (experiment)'],
    ['blue-green', blueGreen(), 8, 'promotion'],
    ['blue-green that waits', blueGreen({ autoPromotionEnabled: false }), 8, 'preview'],
    ['blue-green with a small preview', blueGreen({ previewReplicaCount: 1 }), 8, 'promotion'],
  ]

  test.each(STRATEGIES)('by %s rolls out in the room of its peak', (_, spec, pods, step) => {
    expect(update(spec, pods)).toMatchObject({
      ok: true,
      workloads: [{ kind: 'Rollout', rollout: 'complete', placed: 4, updated: 4, pending: 0, peak: { pods, step } }],
    })
  })

  test.each(STRATEGIES)('by %s sticks with room for one pod less', (_, spec, pods, step) => {
    const result = update(spec, pods - 1)
    expect(findingCodes(result)).toEqual(['stalled'])
    expect(result.workloads).toMatchObject([{ stuckAt: step, pending: 1, fewestServing: 4, peak: { pods } }])
    expect(messagesOf(result.workloads[0]).at(-1)).toContain(`It sticks at ${step}`)
  })

  test('that sticks early still names the peak that lies ahead', () => {
    expect(update(routed({ steps: steps(25, 50) }), 5).workloads).toMatchObject([
      { stuckAt: 'step 2 of 2 (setWeight: 50)', peak: { pods: 8, step: 'promotion' }, updated: 1 },
    ])
  })

  test('that may take pods down needs no spare room', () => {
    const result = update(canary({ maxSurge: 0, maxUnavailable: 1, steps: steps(50) }), 4)
    expect(result.workloads).toMatchObject([{ rollout: 'complete', fewestServing: 3, peak: { pods: 4 } }])
  })

  test('goes on with the share of pods that replicaProgressThreshold asks for', () => {
    const spec = routed({ replicaProgressThreshold: { type: 'Percent', value: 75 } })
    expect(update(spec, 7).workloads).toMatchObject([{ rollout: 'complete', updated: 4 }])
  })

  test('waits out its pauses, and notes that they end', () => {
    const result = update(routed({ steps: steps(25, { pause: { duration: '10m' } }, 50, PAUSE) }), 8)
    expect(timeline(result, 'Scheduled').map((line) => Number.parseInt(line, 10))).toEqual([0, 610, 680, 680])
    expect(noteCodes(result)).toContain('assumed-promotion')
  })

  test.each([
    [blueGreen(), 40],
    [blueGreen({ scaleDownDelaySeconds: 600 }), 610],
    [blueGreen({ scaleDownDelaySeconds: 600, scaleDownDelayRevisionLimit: 0 }), 10],
    [routed({ scaleDownDelaySeconds: 5 }), 15],
    [routed(DYNAMIC), 10],
  ])('by %j lets the old pods go after %d s', (spec, at) => {
    expect(timeline(update(spec, 8), 'Deleted').map((line) => Number.parseInt(line, 10))).toEqual([at, at, at, at])
  })

  test('keeps the old pods with a delay of 0, as Argo does', () => {
    const result = update(blueGreen({ scaleDownDelaySeconds: 0 }), 8)
    expect(result.workloads).toMatchObject([{ rollout: 'complete', placed: 8, updated: 4 }])
    expect(noteCodes(result)).toContain('old-pods-stay')
  })

  test('does not start while the Rollout is paused, but is tried', () => {
    const result = update({ ...routed(), paused: true }, 7)
    expect(timeline(result)).toEqual([])
    expect(result.workloads).toMatchObject([{ rollout: null, updated: 0, problems: [{ when: 'resumed' }] }])
  })

  test('of a paused blue-green Rollout starts the preview, and does not promote it', () => {
    const result = update({ ...blueGreen({ previewReplicaCount: 2 }), paused: true }, 8)
    expect(result).toMatchObject({ ok: true, workloads: [{ rollout: null, placed: 6, updated: 2 }] })
  })
})

describe('a new Rollout', () => {
  test.each([
    canary({ steps: steps(10, PAUSE) }),
    routed({ steps: steps(10, PAUSE) }),
    blueGreen({ previewReplicaCount: 1 }),
  ])('makes all its pods at once: %j', (spec) => {
    const result = planned(room(3), rollout(4, spec))
    expect(result.workloads).toMatchObject([{ placed: 3, pending: 1, rollout: null, verdict: 'short' }])
    expect(result.workloads[0].peak).toBeUndefined()
  })

  test('makes none as a paused canary', () => {
    const [result] = planned(room(4), rollout(2, { ...canary(), paused: true })).workloads
    expect(messagesOf(result)).toEqual(['It is paused, so it does not scale its ReplicaSets.'])
  })

  test.each([
    [{ strategy: {} }, 'spec.strategy: needs exactly one of canary and blueGreen'],
    [canary(DYNAMIC), 'dynamicStableScale: needs trafficRouting'],
    [canary({ steps: [{ setCanaryScale: { replicas: 1 } }] }), 'steps[0].setCanaryScale: needs trafficRouting'],
    [canary({ steps: steps(120) }), 'must be from 0 to 100, not 120'],
    [canary({ steps: [{ pause: { duration: '1d' } }] }), 'a duration such as 10m'],
    [canary({ maxSurge: '0%', maxUnavailable: 0 }), 'must not be 0 while maxSurge is 0'],
    [routed({ ...DYNAMIC, scaleDownDelaySeconds: 9 }), 'must be left out with dynamicStableScale'],
    [blueGreen({ antiAffinity: {} }), 'needs exactly one of required'],
    [{ ...canary(), selector: { matchLabels: { app: 'other' } } }, 'do not match the selector'],
    [{ ...canary(), workloadRef: { kind: 'Deployment', name: 'base' } }, 'must be left out with workloadRef'],
  ])('is refused with %j', (spec, message) => {
    const [result] = planned(room(4), rollout(2, spec)).workloads
    expect(result.verdict).toBe('refused')
    expect(messagesOf(result)[0]).toContain(message)
  })

  test('is in doubt if the cluster lacks a Service that it names', () => {
    const service = (name) => object('v1', 'Service', name, { spec: { selector: { app: name } } })
    const doubtsWith = (name) => doubtCodes(planned(dumped([room(4), service(name)]), rollout(1, blueGreen())))
    expect(doubtsWith('other')).toContain('custom-resource')
    expect(doubtsWith('web')).not.toContain('custom-resource')
  })
})

describe('antiAffinity', () => {
  const required = { antiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: {} } }
  const preferred = { antiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: { weight: 100 } } }
  const run = (fields, ...nodeNames) =>
    planned(
      [nodes(2, { cpu: 8 }), healthy(rollout(2, blueGreen(fields)), nodeNames)],
      rollout(2, blueGreen(fields), NEXT),
    )

  test.each([required, preferred])('keeps new pods off the nodes of stable ones: %j', (fields) => {
    expect(nodesOf(run(fields, 'n1', 'n1'))).toEqual(['n2', 'n2'])
  })

  test('that is required can be fixed by a preference', () => {
    const cluster = [nodes(2, { cpu: 8 }), healthy(rollout(2, blueGreen(required)), ['n1', 'n2'])]
    const [{ fixes }] = planned(cluster, rollout(2, blueGreen(required), NEXT), { fixes: true }).workloads
    expect(fixes[0].patches[0].diff.join('\n')).toMatch(/- +required.*\n(.*\n)*\+ +weight: 100/)
  })

  test('stalls an update only if it is required, and every node has a stable pod', () => {
    expect([required, preferred].map((fields) => run(fields, 'n1', 'n2').workloads[0].rollout)).toEqual([
      'stalled',
      'complete',
    ])
  })
})

describe('workloadRef', () => {
  const base = (replicas, pod) => deployment('base', replicas, pod)
  const running = (spec) => [room(7), stored(base(0)), healthy(referring(4, spec), on('n1', 4), base(0))]

  test.each([
    ['a stored Deployment', stored(base(0, { cpu: 2 })), [referring(3)]],
    ['one that is applied after it', [], [referring(3), base(0, { cpu: 2 })]],
  ])('takes the template of %s', (_, cluster, changes) => {
    expect(named(planned([room(4), cluster], changes), 'web')).toMatchObject({ placed: 2, pending: 1, change: 'new' })
  })

  test("rolls out when the Deployment's template changes, and only then", () => {
    expect(named(planned(running(blueGreen()), base(0, NEXT)), 'web')).toMatchObject({
      change: 'changed',
      stuckAt: 'promotion',
    })
    expect(timeline(planned(running(blueGreen()), [base(0), referring(4, blueGreen())]))).toEqual([])
  })

  test.each([
    [undefined, 8, { placed: 4 }, 4],
    ['never', 8, { placed: 4 }, 4],
    ['onsuccess', 8, { placed: 4 }, 0],
    ['onsuccess', 5, { placed: 1, pending: 3 }, 4],
    ['progressively', 5, { placed: 4 }, 0],
    ['progressively', 4, { placed: 0, pending: 4 }, 4],
  ])('with scaleDown %s and room for %d, ends with %j and %d old pods', (scaleDown, pods, ofRollout, left) => {
    const result = planned([room(pods), stored(base(4), ...on('n1', 4))], referring(4, canary(), scaleDown))
    expect(named(result, 'web')).toMatchObject(ofRollout)
    expect(4 - timeline(result, 'Deleted').length).toBe(left)
  })

  test("does not fight the Deployment's autoscaler for ever", () => {
    const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'base' }
    const hpa = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'base', {
      spec: { scaleTargetRef, minReplicas: 4, maxReplicas: 9 },
    })
    const result = planned([room(5), hpa, stored(base(4), ...on('n1', 4))], referring(4, canary(), 'progressively'))
    expect(named(result, 'web')).toMatchObject({ placed: 4, pending: 0 })
  })

  test('to a Deployment that does not exist is refused, and to one that the dump may lack is in doubt', () => {
    expect(messagesOf(planned(room(4), referring(2)).workloads[0])[0]).toContain('Deployment base does not exist')
    const result = planned(dumped(room(4)), referring(2))
    expect(result).toMatchObject({ findings: [], workloads: [{ verdict: 'unknown' }] })
  })

  test('scales by its stored set if the dump lacks the Deployment', () => {
    const result = planned([room(7), healthy(referring(4), on('n1', 4), base(0))], referring(6))
    expect(result).toMatchObject({ ok: true, workloads: [{ placed: 6, rollout: null }] })
  })
})

describe('fixes', () => {
  const summaries = (result) => named(result, 'web').fixes.map(({ summary }) => summary)

  test.each([
    [canary({ maxUnavailable: 0 }), 4, /set maxUnavailable: 1/i],
    [routed({ steps: steps(25, 50), scaleDownDelaySeconds: 60 }), 6, /^set dynamicStableScale: true$/i],
    [routed({ steps: steps(25, 50) }), 5, /dynamicStableScale: true.* add a step with setWeight 75/i],
    [{ ...blueGreen(), paused: true }, 6, /set previewReplicaCount: 2/i],
  ])('for %j with room for %d: %s', (spec, pods, summary) => {
    expect(summaries(update(spec, pods, { fixes: true }))).toContainEqual(expect.stringMatching(summary))
  })

  test('a smaller preview is no fix for a promotion that does not fit', () => {
    expect(summaries(update(blueGreen(), 6, { fixes: true })).join()).not.toContain('previewReplicaCount')
  })

  test('a fix to the pods of a workloadRef patches the Deployment', () => {
    const holder = deployment('base', 0, { nodeSelector: { disk: 'sdd' } })
    const result = planned(nodes(1, { labels: { disk: 'ssd' } }), [referring(2), holder], { fixes: true })
    expect(named(result, 'web').fixes[0].patches).toMatchObject([{ kind: 'Deployment', name: 'base' }])
  })
})
