import { expect, test } from 'vitest'
import { apart, job, node, nodes, placed, planned, pod, simulated, timeline } from '../../../test/fixtures/objects.js'

const deletion = (at, name) => ({ at, delete: [{ apiVersion: 'v1', kind: 'Pod', metadata: { name } }] })
const QUICK = { terminationGracePeriodSeconds: 0 }

test('Jobs that wait for the same room get it by age, in turn with other pods', () => {
  const holders = ['x', 'y', 'z'].map((name) => placed(pod(name, QUICK), 'n1'))
  const arrivals = [job('b'), job('other', {}, { cpu: '900m' }), job('a'), job('last')]
  const steps = [
    ...arrivals.map((each, at) => ({ at, apply: [each] })),
    ...holders.map(({ metadata }, position) => deletion(10 * (position + 1), metadata.name)),
  ]
  const result = simulated([node('n1', { cpu: 3 }), holders], steps)
  expect(timeline(result, 'Scheduled')).toEqual([
    '10 Scheduled b-1 n1',
    '20 Scheduled other-1 n1',
    '30 Scheduled a-1 n1',
  ])
})

test("another pod's anti-affinity tells equal Jobs apart", () => {
  const result = planned([nodes(1), placed(pod('shy', apart('a')), 'n1')], [job('a'), job('b')])
  expect(timeline(result, 'Scheduled')).toEqual(['0 Scheduled b-1 n1'])
})

test('so does one that comes while they wait', () => {
  const steps = [
    { at: 0, apply: [job('a'), job('b'), job('c')] },
    { at: 5, apply: [pod('shy', { cpu: 0, ...apart('b') })] },
    deletion(10, 'big'),
  ]
  const result = simulated([nodes(1), placed(pod('big', { cpu: 4, ...QUICK }), 'n1')], steps)
  expect(timeline(result, 'Scheduled')).toEqual(['5 Scheduled shy n1', '10 Scheduled a-1 n1', '10 Scheduled c-1 n1'])
})
