import { expect, test } from 'vitest'
import { members, nodes, podGroup, queue, workers } from '../../../test/fixtures/gangs.js'
import { planned, withMetadata } from '../../../test/fixtures/objects.js'

test('a new Queue is the youngest, so its job goes last', () => {
  const old = withMetadata(queue('old'), { creationTimestamp: '2024-01-01T00:00:00Z' })
  const jobs = [workers('b', 1, 1, { queue: 'new' }), workers('a', 1, 1, { queue: 'old' })]
  const { events } = planned([nodes(4), old], [queue('new'), ...jobs], { now: new Date('2025-01-01') })
  expect(events.filter(({ type }) => type === 'Scheduled').map(({ pod }) => pod)).toEqual([
    'default/a-worker-0',
    'default/b-worker-0',
  ])
})

test('the successes of a PodGroup that has completed do not count for new pods', () => {
  const group = podGroup('g', { minMember: 2 })
  const completed = { ...group, status: { phase: 'Completed', succeeded: 2 } }
  const { ok, pods } = planned([nodes(4), completed], [group, ...members('g', 1, 1)])
  expect([ok, pods[0].message]).toEqual([false, expect.stringContaining('gang needs 2, it has 1')])
})
