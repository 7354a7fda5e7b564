import { expect, test } from 'vitest'
import { routed, steps } from '../../../test/fixtures/rollouts.js'
import { moveTowards, nearestSplit, targetOf } from './replica-counts.js'
import { stepsOf } from './steps.js'

test.each([
  ['an exact share', 8, 25, 2, [2, 6]],
  ['the nearer count', 7, 30, 0, [2, 5]],
  ['the larger of two that are as near', 5, 50, 0, [3, 2]],
  ['one more pod if that is nearer', 5, 50, 1, [3, 3]],
  ['a canary for a small weight', 4, 2, 0, [1, 3]],
  ['a stable pod for a large weight', 4, 98, 0, [3, 1]],
  ['both for one replica that may surge', 1, 10, 1, [1, 1]],
  ['the nearer side for one replica that may not', 1, 10, 0, [0, 1]],
  ['no canary at 0', 6, 0, 2, [0, 6]],
  ['no stable pod at 100', 6, 100, 2, [6, 0]],
  ['nothing for no replicas', 0, 40, 1, [0, 0]],
])('a weight without traffic routing gives %s', (_, desired, weight, maxSurge, [canary, stable]) => {
  expect(nearestSplit(weight, { desired, maxSurge, maxUnavailable: 1 })).toEqual({ canary, stable })
})

test('from any size, a canary whose pods come up reaches its target within its limits', () => {
  for (let trial = 0; trial < 3000; trial++) {
    const [desired, maxSurge, weight] = [1 + (trial % 13), trial % 4, (trial * 7) % 101]
    const limits = { desired, maxSurge, maxUnavailable: Math.min(desired, trial % 3 || Number(maxSurge === 0)) }
    const target = nearestSplit(weight, limits)
    let now = nearestSplit((trial * 31) % 101, limits)
    for (let move = 0; move < 4 * desired; move++) {
      const sized = (replicas) => ({ replicas, available: replicas })
      const next = moveTowards(target, { canary: sized(now.canary), stable: sized(now.stable) }, 0, limits)
      const serving = Math.min(now.canary, next.canary) + Math.min(now.stable, next.stable)
      expect(next.canary + next.stable).toBeLessThanOrEqual(desired + maxSurge)
      expect(serving).toBeGreaterThanOrEqual(desired - limits.maxUnavailable)
      now = next
    }
    expect(now).toEqual(target)
  }
})

const scale = (setCanaryScale) => ({ setCanaryScale })

test.each([
  ['rounds the canary up, and keeps the stable set whole', { steps: steps(25) }, [3, 10]],
  ['shrinks a dynamic stable set, rounded up too', { steps: steps(25), dynamicStableScale: true }, [3, 8]],
  ['follows setCanaryScale by count', { steps: steps(scale({ replicas: 7 }), 10) }, [7, 10]],
  ['follows setCanaryScale by weight', { steps: steps(10, scale({ weight: 60 })) }, [6, 10]],
  [
    'goes back to the traffic',
    { steps: steps(10, scale({ weight: 60 }), scale({ matchTrafficWeight: true })) },
    [1, 10],
  ],
  ['keeps minPodsPerReplicaSet', { steps: steps(95), dynamicStableScale: true, minPodsPerReplicaSet: 3 }, [10, 3]],
  ['caps that at the replicas', { steps: steps(5), minPodsPerReplicaSet: 30 }, [10, 10]],
  ['counts out of maxTrafficWeight', { steps: steps(200), trafficRouting: { maxTrafficWeight: 1000 } }, [2, 10]],
])('with traffic routing, the last step %s', (_, fields, [canary, stable]) => {
  const spec = { replicas: 10, ...routed(fields) }
  const step = stepsOf(spec).at(-2)
  expect(targetOf(spec, step, step.traffic)).toEqual({ canary, stable })
})
