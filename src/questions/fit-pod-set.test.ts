import { expect, test } from 'vitest'
import { nodes, object, placed, pod, podSpec, priorityClass } from '../../test/fixtures/objects.js'
import { fit as countFits } from '../index.js'
import { largestSize } from './largest-size.js'

function ray(workers, headCpu = 1, spec = {}) {
  const headGroupSpec = { template: { spec: podSpec({ ...spec, cpu: headCpu }) } }
  const workerGroupSpecs = [{ groupName: 'work', replicas: 1, template: { spec: podSpec(spec) }, ...workers }]
  return object('ray.io/v1', 'RayCluster', 'ray', { spec: { headGroupSpec, workerGroupSpecs } })
}

test.each([
  ['workers beside their head', ray({}), {}, { fits: 7, message: expect.stringContaining('Insufficient cpu') }],
  ['whole replicas of several hosts', ray({ numOfHosts: 3 }), {}, { fits: 2, counted: { podsEach: 3 } }],
  ['none if the head does not fit', ray({}, 5), {}, { fits: 0, ok: false }],
  ['no further than --max', ray({}), { max: 3 }, { fits: 3, message: null }],
  [
    "no further than the kind's own bound",
    ray({ maxReplicas: 4 }),
    {},
    { fits: 4, message: expect.stringContaining('bounds') },
  ],
  ['past a minimum', ray({ replicas: 3, minReplicas: 3 }), {}, { fits: 7, counted: { podsEach: 1 } }],
])('fit counts %s', (_, workload, options, expected) => {
  const result = countFits({ cluster: nodes(2), changes: [workload], ...options })
  expect(result).toMatchObject(expected)
  expect(result.counted).toMatchObject({ field: 'spec.workerGroupSpecs[0].replicas', podSet: 'worker group work' })
})

test('a replica that would preempt does not fit', () => {
  const cluster = [...nodes(1), placed(pod('low', { cpu: 2 }), 'n1'), priorityClass('high', 100)]
  expect(countFits({ cluster, changes: [ray({}, 1, { priorityClassName: 'high' })] })).toMatchObject({
    fits: 1,
    message: 'It would start only by preempting default/low.',
  })
})

test('the search finds the largest size whatever a trial guesses', () => {
  for (let largest = 0; largest <= 40; largest++)
    for (const guess of [undefined, -3, largest - 1, largest, largest + 5])
      expect(largestSize(1, 33, (size) => ({ runs: size <= largest, guess }), guess)).toBe(Math.min(largest, 33))
})
