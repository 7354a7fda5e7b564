import { describe, expect, it } from 'vitest'
import { job, task, workers } from '../../../../../test/fixtures/gangs.js'
import { configOf, group, machine, schedule, team } from '../../../../../test/fixtures/volcano.js'

// The first table of each action restates the cases of Volcano's own unit tests.

const low = (min, ...pods) => group('low', { min, priorityClassName: 'low' }, ...pods)
const high = (min, ...pods) => group('high', { min, priorityClassName: 'high' }, ...pods)
const NEVER = { preemptionPolicy: 'Never' }
const elastic = (name, replicas, spec) => job(name, [task('worker', replicas, 1, { minAvailable: 1 })], spec)

describe('preempt', () => {
  const config = configOf('preempt', ['conformance', 'gang', 'priority', 'proportion'])
  const capped = (capability) => team('default', { capability })

  it.each([
    ['evicts nothing while there is room', [machine('n', '10'), low(3, '1@n', '1@n', '1')], []],
    [
      'evicts nothing for a job that has its minimum',
      [machine('n', '3'), low(1, '1@n', '1@n'), high(1, '1@n', '1')],
      [],
    ],
    ['evicts only for the minimum', [machine('n', '2'), low(1, '1@n', '1@n!'), high(1, '1', '1')], ['low0']],
    [
      'evicts several pods for a large one',
      [machine('n', '6'), low(1, '1@n', '1@n', '1@n!'), high(1, '5')],
      ['low1', 'low0'],
    ],
    ["evicts to get under the queue's limit", [machine('n', '12'), capped('4'), low(0, '3@n'), high(1, '3')], ['low0']],
    ['evicts nothing if the queue has enough', [machine('n', '12'), capped('6'), low(1, '3@n'), high(1, '3')], []],
    [
      'takes the pod of the lowest priority that is preemptable',
      [machine('n', '12'), capped('3'), low(1, '1@n!', '1@n', ['1@n', { priority: 1000 }]), high(1, '1')],
      ['low1'],
    ],
    ['frees a place for a pod', [machine('n', 'cpu=12 memory=12 pods=1'), low(0, '@n'), high(1, '3')], ['low0']],
    ['frees a place for a pod without requests', [machine('n', 'cpu=12 pods=1'), low(0, '@n'), high(1, '')], ['low0']],
    ['evicts nothing for a pod that never preempts', [machine('n', '1'), low(0, '1@n'), high(1, ['1', NEVER])], []],
    [
      'evicts nothing if the queue would still be over its limit',
      [machine('n', '10'), capped('3'), low(1, '1@n', '1@n'), high(1, '4')],
      [],
    ],
    [
      'evicts only on the node where that is enough',
      [machine('a', '3'), machine('b', '4'), capped('6'), low(0, '1@a'), group('big', { min: 0 }, '4@b'), high(1, '3')],
      ['big0'],
    ],
    [
      'leaves other queues alone',
      [machine('n', '2'), team('other'), group('runs', { queue: 'other' }, '1@n'), low(0, '1@n'), high(1, '1')],
      ['low0'],
    ],
  ])('%s', (_, objects, evicted) => {
    expect(schedule(config, objects).evicted).toEqual(evicted)
  })

  const usual = (gang = 'gang', ...tier) =>
    configOf('enqueue, allocate, preempt, backfill', ['priority', gang, 'conformance'], ['predicates', ...tier])
  const wholeGangs = usual({ name: 'gang', enablePreemptable: false })
  const port = {
    containers: [{ name: 'main', ports: [{ containerPort: 80, hostPort: 80 }], resources: { requests: { cpu: 1 } } }],
  }

  it.each([
    ['keeps a gang at its minimum', usual(), [machine('n', '2'), low(2, '1@n', '1@n'), high(1, '1')], []],
    [
      'breaks one up if the gang plugin has no say',
      wholeGangs,
      [machine('n', '2'), low(2, '1@n', '1@n'), high(1, '1')],
      ['low1'],
    ],
    [
      'evicts for the whole minimum or not at all',
      usual(),
      [machine('n', '2'), low(1, '1@n', '1@n'), high(2, '1', '1')],
      [],
    ],
    [
      'evicts until the filters pass',
      wholeGangs,
      [machine('n', '4'), low(1, ['@n', port]), high(1, ['', port])],
      ['low0'],
    ],
    [
      'evicts no pod with requests for one without',
      wholeGangs,
      [machine('n', 'cpu=4 pods=1'), low(1, 'cpu=1@n'), high(1, '')],
      [],
    ],
    [
      'evicts no critical pod',
      wholeGangs,
      [machine('n', '1'), group('dns', { metadata: { namespace: 'kube-system' } }, '1@n'), high(1, '1')],
      [],
    ],
    [
      'evicts nothing on a node that the pod may not use',
      wholeGangs,
      [machine('n', '1'), low(1, '1@n'), high(1, ['1', { nodeSelector: { disk: 'ssd' } }])],
      [],
    ],
    [
      'lets a later tier choose if the first finds nobody',
      usual('gang', 'drf'),
      [machine('n', '4'), group('old', {}, '1@n', '1@n', '1@n', '1@n'), group('new', {}, '1')],
      ['old3'],
    ],
    [
      'starts afresh after two plugins that have no victim in common',
      usual(),
      [machine('n', '3'), low(1, '1@n'), group('peer', { priorityClassName: 'high' }, '1@n', '1@n'), high(1, '1')],
      ['low0'],
    ],
    [
      "evicts a job's own pod of lower priority",
      configOf('allocate, preempt', ['priority'], ['predicates']),
      [machine('n', '1'), group('own', {}, '1@n', ['1', { priority: 5 }])],
      ['own0'],
    ],
  ])('%s', (_, config, objects, evicted) => {
    expect(schedule(config, objects).evicted).toEqual(evicted)
  })

  const later = (...objects) => ({ at: 100, apply: objects })
  const urgent = workers('urgent', 2, 1, { priorityClassName: 'high' })

  it('starts the job when its victims have gone, and their job makes them again', () => {
    const { placed, named, eventsOf } = schedule(usual(), [machine('n', '4')], [elastic('sweep', 4)], later(urgent))
    expect(placed).toEqual({ sweep: 2, urgent: 2 })
    expect(named('sweep').pending).toBe(2)
    expect(eventsOf('Preempted')).toMatchObject([
      { at: 100, pod: 'default/sweep-worker-3', by: 'default/urgent-worker-0' },
      { at: 100, pod: 'default/sweep-worker-2', by: 'default/urgent-worker-1' },
    ])
    expect(
      eventsOf('Scheduled')
        .slice(4)
        .map(({ at }) => at),
    ).toEqual([130, 130])
  })

  it("follows the victim's policy", () => {
    const fragile = elastic('sweep', 4, { policies: [{ event: 'PodEvicted', action: 'AbortJob' }] })
    const { placed, named } = schedule(usual(), [machine('n', '4')], [fragile], later(urgent))
    expect(placed).toEqual({ sweep: 0, urgent: 2 })
    expect(named('sweep').problems[0].code).toBe('failed')
  })

  it.each(['annotations', 'labels'])('spares a Job whose %s forbid it', (field) => {
    const sweep = elastic('sweep', 4)
    sweep.metadata[field] = { 'volcano.sh/preemptable': 'false' }
    expect(schedule(usual(), [machine('n', '4')], [sweep], later(urgent)).placed).toEqual({ sweep: 4, urgent: 0 })
  })

  it('stops jobs that evict each other without end, and says so', () => {
    const config = configOf('allocate, reclaim', [{ name: 'gang', enableReclaimable: false }, 'conformance'])
    const jobs = ['a', 'b'].map((name) =>
      workers(name, 1, 1, { queue: name, maxRetry: 1000, policies: [{ event: 'PodEvicted', action: 'RestartJob' }] }),
    )
    const { evicted, result } = schedule(config, [machine('n', '1'), team('a'), team('b')], jobs)
    expect(evicted.length).toBeGreaterThan(20)
    expect(evicted.length).toBeLessThan(50)
    expect(result.doubts.map(({ message }) => message).join()).toMatch(/evict each other over and over/)
  })
})

describe('reclaim', () => {
  const gang = { name: 'gang', enableJobPipelined: false, enableJobOrder: false }
  const config = configOf('reclaim', ['conformance', gang, 'proportion', 'priority'])
  const of = (queue, min, ...pods) => group(queue, { min, queue }, ...pods)
  const teams = ['a', 'b', 'c'].map((name) => team(name))
  const ranked = (...priorities) => priorities.map((priority, index) => team('abc'[index], { priority }))

  it.each([
    [
      'takes from a queue above its share',
      [machine('n', '3'), teams, of('a', 1, '1@n!', '1@n', '1@n!'), of('b', 1, '1')],
      ['a1'],
    ],
    [
      'takes from the last of equal queues',
      [machine('n', '4'), teams, of('a', 1, '1@n', '1@n'), of('b', 1, '1@n', '1@n!'), of('c', 1, '1')],
      ['b0'],
    ],
    [
      'takes from the queue of lower priority',
      [machine('n', '4'), ranked(5, 10, 1), of('a', 1, '1@n', '1@n!'), of('b', 1, '1@n', '1@n!'), of('c', 1, '1')],
      ['a0'],
    ],
    [
      'takes nothing for a pod that never preempts',
      [machine('n', '2'), teams, of('a', 0, '1@n', '1@n'), of('b', 1, ['1', NEVER])],
      [],
    ],
    [
      'takes nothing for a closed queue',
      [machine('n', '3'), team('a'), team('b', { state: 'Closed' }), of('a', 1, '1@n', '1@n', '1@n'), of('b', 1, '1')],
      [],
    ],
    [
      'counts what the node has free',
      [
        machine('n', 'cpu=10 memory=2'),
        ranked(1, 2),
        team('c', { weight: 3 }),
        of('a', 0, '1@n'),
        of('b', 0, '1@n'),
        of('c', 1, 'cpu=2 memory=1'),
      ],
      ['a0'],
    ],
    [
      'goes on after a pod that never preempts',
      [machine('n', '2'), teams, of('a', 1, '1@n!', '1@n'), of('b', 2, ['1', NEVER], '1')],
      ['a1'],
    ],
    [
      'takes nothing while there is room',
      [machine('n', '10'), team('a'), team('b', { weight: 9 }), of('a', 0, '2@n'), of('b', 1, '3')],
      [],
    ],
  ])('%s', (_, objects, evicted) => {
    expect(schedule(config, objects).evicted).toEqual(evicted)
  })

  const usual = configOf('allocate, reclaim', ['priority', 'gang', 'proportion'], ['predicates'])
  const full = [machine('n', '4'), of('a', 1, '1@n', '1@n', '1@n', '1@n')]

  it.each([
    ["takes no more than the job's minimum", [full, teams, of('b', 2, '1', '1', '1')], 2],
    ['takes nothing for a gang that its share does not cover', [full, teams, of('b', 3, '1', '1', '1')], 0],
    [
      'takes nothing from a queue that is not reclaimable',
      [full, team('a', { reclaimable: false }), team('b'), of('b', 1, '1')],
      0,
    ],
  ])('%s', (_, objects, count) => {
    const { evicted, bound } = schedule(usual, objects.flat())
    expect([evicted.length, bound.length]).toEqual([count, count])
  })

  it('leaves the choice to the first tier, even from a queue within its share', () => {
    const objects = [machine('n', '4'), teams, of('a', 1, '1@n', '1@n'), of('c', 2, '1@n', '1@n'), of('b', 1, '1')]
    const within = [team('a', { weight: 9 }), ...teams.slice(1)]
    const tiers = (...first) => configOf('allocate, reclaim', first, ['proportion'])
    expect(schedule(tiers('gang', 'conformance'), objects.with(1, within)).evicted).toEqual(['a1'])
    expect(schedule(tiers({ name: 'gang', enableReclaimable: false }), objects.with(1, within)).evicted).toEqual(['c1'])
  })
})
