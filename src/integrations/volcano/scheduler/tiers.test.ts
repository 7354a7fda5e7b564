import { describe, expect, it } from 'vitest'
import { workers } from '../../../../test/fixtures/gangs.js'
import { configMap, configOf, group, machine, schedule, team } from '../../../../test/fixtures/volcano.js'

const admittedIn = ({ sim }) => sim.workloads.all().flatMap(({ gang, name }) => (gang?.isAdmitted ? name : []))

describe.each(['proportion', 'capacity'])('the limits of %s', (name) => {
  const limits = [team('a', { capability: '2' }), team('b', { capability: '3' }), team('shut', { state: 'Closed' })]
  const running = [
    group('old-a', { queue: 'a', needs: 'cpu=1 memory=2', phase: 'Running' }, 'cpu=1 memory=2@n'),
    group('old-b', { queue: 'b', needs: 'cpu=3 memory=1', phase: 'Running' }, 'cpu=3 memory=1@n'),
  ]
  const wants = (queue, needs) => group('new', { queue, needs }, needs)

  it.each([
    ['a queue that is out of memory takes a job that asks for CPU', {}, wants('a', 'cpu=1'), true],
    ['and the other way round', {}, wants('b', 'memory=1'), true],
    ['enqueue alone keeps a job out', { enabledAllocatable: false, enabledOverused: false }, wants('a', '1'), false],
    ['allocate alone does so too', { enableJobEnqueued: false, enabledOverused: false }, wants('a', '1'), false],
    [
      'neither does if both are off',
      { enableJobEnqueued: false, enabledAllocatable: false, enabledOverused: false },
      wants('a', '1'),
      true,
    ],
    ['a closed queue admits nothing', { enabledAllocatable: false }, wants('shut', '1'), false],
  ])('%s', (_, switches, job, starts) => {
    const { bound } = schedule(configOf('enqueue, allocate', [{ name, ...switches }]), [
      machine('n', '8'),
      limits,
      ...running,
      job,
    ])
    expect(bound).toEqual(starts ? ['new0'] : [])
  })

  it('counts what a job has placed once, and not again as its claim', () => {
    const jobs = [group('a', { min: 3, needs: '3', phase: 'Inqueue' }, '1', '1', '1'), group('b', { needs: '1' }, '1')]
    expect(schedule(configOf('enqueue, allocate', [name]), [machine('n', '4'), ...jobs]).bound).toHaveLength(4)
  })

  it('keeps no claim for a job that another plugin turns away', () => {
    const jobs = [group('a', { needs: 'cpu=1 memory=9' }), group('b', { needs: 'cpu=1' })]
    const config = configOf('enqueue', [name, 'overcommit'])
    expect(
      admittedIn(schedule(config, [machine('n', '4'), team('default', { capability: 'cpu=1' }), ...jobs])),
    ).toEqual(['b'])
  })
})

describe('enqueue', () => {
  const overcommit = (factor) => ({ name: 'overcommit', arguments: { 'overcommit-factor': factor } })

  it.each([
    [undefined, '12', true],
    [undefined, '12.5', false],
    [2, '20', true],
    [1, '11', false],
    [0.8, '12', true],
    ['2', '20', false],
    [1, undefined, true],
  ])('with the overcommit factor %j, a job that needs %s of 10 is admitted: %s', (factor, needs, isAdmitted) => {
    const objects = [machine('n', '10'), group('a', { needs, phase: 'Pending' })]
    expect(admittedIn(schedule(configOf('enqueue', [overcommit(factor)]), objects))).toEqual(isAdmitted ? ['a'] : [])
  })

  it.each([
    ['both plugins of a tier are asked', configOf('enqueue', ['overcommit', 'proportion']), []],
    ['a later tier is not', configOf('enqueue', ['overcommit'], ['proportion']), ['a']],
    [
      'unless the first has no say',
      configOf('enqueue', [{ name: 'overcommit', enableJobEnqueued: false }], ['proportion']),
      [],
    ],
    ['without the action, every job is admitted', configOf('allocate', ['overcommit', 'proportion']), ['a']],
  ])('%s', (_, config, admitted) => {
    expect(
      admittedIn(
        schedule(config, [machine('n', '4'), team('default', { capability: '1' }), group('a', { needs: '2' })]),
      ),
    ).toEqual(admitted)
  })
})

describe('allocate', () => {
  const rivals = [machine('n', '1'), group('a', {}, '1'), group('b', { priorityClassName: 'high' }, '1')]
  const tooLarge = [machine('n', '2'), group('a', { min: 3 }, '1', '1', '1')]
  const mixed = [machine('n', '1'), group('a', {}, '1', ['1', { priority: 5 }])]

  it.each([
    ['priority goes first', ['priority'], rivals, ['b0']],
    ['not if its switch is off', [{ name: 'priority', enableJobOrder: false }], rivals, ['a0']],
    ['it orders pods too', ['priority'], mixed, ['a1']],
    ['not if that switch is off', [{ name: 'priority', enableTaskOrder: 'off' }], mixed, ['a0']],
    ['a gang starts whole', ['gang'], tooLarge, []],
    ['without the plugin it starts in part', ['priority'], tooLarge, ['a0', 'a1']],
    ['and with its switch off', [{ name: 'gang', enableJobReady: false }], tooLarge, ['a0', 'a1']],
  ])('%s', (_, plugins, objects, bound) => {
    expect(schedule(configOf('allocate', plugins), objects).bound).toEqual(bound)
  })

  it('asks plugins for the order of jobs in the order in which they are listed', () => {
    const objects = [machine('n', '2'), group('a', { priorityClassName: 'high' }, '1@n', '1'), group('b', {}, '1')]
    expect(schedule(configOf('allocate', ['priority', 'gang']), objects).bound).toEqual(['a1'])
    expect(schedule(configOf('allocate', ['gang', 'priority']), objects).bound).toEqual(['b0'])
  })

  it('keeps room that is being released for the gang whose turn it is', () => {
    const config = configOf('allocate', ['priority', 'gang'])
    const jobs = [workers('large', 2, 1, { priorityClassName: 'high' }), workers('small', 1, 1)]
    const steps = [
      { at: 50, delete: [workers('old', 1, 1)] },
      { at: 51, apply: jobs },
    ]
    const { placed, eventsOf } = schedule(config, [machine('n', '2')], [workers('old', 1, 1)], ...steps)
    expect(placed).toMatchObject({ large: 2, small: 0 })
    expect(eventsOf('Scheduled').map(({ at }) => at)).toEqual([0, 80, 80])
  })

  it('follows a ConfigMap that is applied', () => {
    const steps = [{ at: 10, apply: [configMap(configOf('allocate', ['priority']))] }]
    const { eventsOf } = schedule(configOf('allocate', ['gang']), tooLarge, [], ...steps)
    expect(eventsOf('Scheduled').map(({ at }) => at)).toEqual([10, 10])
  })
})

describe('backfill', () => {
  const pods = [1, 3, 2].map((priority) => ['', { priority }])
  const objects = [
    machine('n', '1'),
    group('a', { priorityClassName: 'low' }, ...pods),
    group('b', { priorityClassName: 'high' }, ...pods),
  ]

  it('takes the pods without requests by the priority of their job, and then by their own', () => {
    expect(schedule(configOf('backfill', ['priority']), objects).bound).toEqual(['b1', 'b2', 'b0', 'a1', 'a2', 'a0'])
  })

  it('is the only action that places them', () => {
    const { bound, sim } = schedule(configOf('allocate', ['priority']), objects)
    expect(bound).toEqual([])
    expect(sim.whyPending(sim.cluster.podsByKey.get('default/a-pod-0')).message).toMatch(
      /does not run the action backfill/,
    )
  })
})

describe('sla', () => {
  const sla = (time) => ({ name: 'sla', arguments: { 'sla-waiting-time': time } })
  const since = (time, annotations) => ({ metadata: { creationTimestamp: `2030-01-01T${time}:00Z`, annotations } })

  it.each([
    ['3m', ['a0']],
    ['2h', ['b0']],
    [1, ['b0']],
    [undefined, ['b0']],
  ])('with a waiting time of %j, against a job that has an hour of its own, %j goes first', (time, bound) => {
    const jobs = [group('a', since('10:00'), '1'), group('b', since('10:00', { 'sla-waiting-time': '1h' }), '1')]
    expect(schedule(configOf('allocate', [sla(time)]), [machine('n', '1'), ...jobs]).bound).toEqual(bound)
  })

  const objects = [
    machine('n', '2'),
    group('old', { min: 3, needs: '3', ...since('10:00') }, '1', '1', '1'),
    group('young', since('12:00'), '1'),
  ]

  it.each([
    ['an overdue job is admitted, and keeps the room that it finds', [[sla('1h')], ['gang', 'overcommit']], true],
    ['one that is not overdue is not', [[sla('3h')], ['gang', 'overcommit']], false],
    ['nor one that a plugin of the same tier turns away', [[sla('1h'), 'gang', 'overcommit']], false],
  ])('%s', (_, tiers, isExempt) => {
    const ran = schedule(configOf('enqueue, allocate', ...tiers), objects)
    expect(admittedIn(ran).includes('old')).toBe(isExempt)
    expect(ran.bound).toEqual(isExempt ? [] : ['young0'])
    const young = ran.sim.cluster.podsByKey.get('default/young-pod-0')
    if (isExempt) expect(ran.sim.whyPending(young).message).toMatch(/^room is kept for gang default\/old/)
  })
})
