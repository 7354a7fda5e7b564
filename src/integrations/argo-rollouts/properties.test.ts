import fc from 'fast-check'
import { expect, test } from 'vitest'
import { nodes, planned, simulated } from '../../../test/fixtures/objects.js'
import { blueGreen, canary, healthy, NEXT, on, rollout, routed } from '../../../test/fixtures/rollouts.js'

const SETTINGS = { seed: 1, numRuns: 150 }
const some = (fields) => fc.record(fields, { requiredKeys: [] })
const anyStep = fc.oneof(
  fc.record({ setWeight: fc.nat(100) }),
  fc.constantFrom({ pause: {} }, { pause: { duration: 5 } }, { analysis: {} }),
  fc.constant({ experiment: { templates: [{ specRef: 'canary' }] } }),
)
const scaleStep = fc.record({
  setCanaryScale: fc.oneof(fc.record({ replicas: fc.nat(8) }), fc.record({ weight: fc.nat(100) })),
})
const strategy = fc.oneof(
  some({
    steps: fc.array(anyStep, { maxLength: 5 }),
    maxSurge: fc.nat(3),
    maxUnavailable: fc.constantFrom(1, 2, '10%'),
  }).map(canary),
  some({
    steps: fc.array(fc.oneof(anyStep, scaleStep), { maxLength: 5 }),
    dynamicStableScale: fc.boolean(),
    minPodsPerReplicaSet: fc.nat(3),
  }).map(routed),
  some({ previewReplicaCount: fc.nat(8), autoPromotionEnabled: fc.boolean() }).map(blueGreen),
)
const size = fc.integer({ min: 1, max: 7 })
const clusterOf = (spec, replicas, room) => [
  nodes(1, { cpu: room }),
  healthy(rollout(replicas, spec), on('n1', replicas)),
]

test('an update that has room for its peak rolls out', () => {
  const holds = (spec, replicas) => {
    const update = (room) => planned(clusterOf(spec, replicas, room), rollout(replicas, spec, NEXT)).workloads[0]
    expect(update(update(100).peak.pods)).toMatchObject({
      rollout: 'complete',
      placed: replicas,
      updated: replicas,
      pending: 0,
    })
  }
  fc.assert(fc.property(strategy, size, holds), SETTINGS)
})

test('an update that is interrupted by another template or size ends with that', () => {
  const holds = (spec, replicas, at, later, image) => {
    const steps = [{ apply: [rollout(replicas, spec, NEXT)] }, { at, apply: [rollout(later, spec, { image })] }]
    const result = simulated(clusterOf(spec, replicas, 100), steps)
    expect(result.workloads).toMatchObject([{ rollout: 'complete', verdict: 'ok', placed: later, updated: later }])
  }
  fc.assert(
    fc.property(strategy, size, fc.nat(120), fc.nat(7), fc.constantFrom('app:1', 'app:2', 'app:3'), holds),
    SETTINGS,
  )
})
