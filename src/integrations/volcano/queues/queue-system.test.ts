import { describe, expect, it } from 'vitest'
import { loadCluster, parseScenario, simulate } from '../../../../test/fixtures/engine.js'
import { job, stored, task, workers } from '../../../../test/fixtures/gangs.js'
import { configMap, configOf, group, machine, PRIORITIES, schedule, team } from '../../../../test/fixtures/volcano.js'
import { why } from '../../../index.js'
import { Simulation } from '../../../simulation/simulation.js'

const lending = (actions = 'enqueue, allocate', divider = 'capacity') =>
  configOf(
    actions,
    ['priority', { name: 'gang', enableReclaimable: false, enablePreemptable: false }],
    [divider, 'predicates'],
  )
const nested = { name: 'capacity', enableHierarchy: true }
const teams = [
  team('lab', { deserved: 'cpu=6', capability: 'cpu=8' }),
  team('vision', { parent: 'lab', deserved: 'cpu=2' }),
  team('speech', { parent: 'lab', deserved: 'cpu=4' }),
]
const running = [
  group('sweep', { queue: 'vision' }, 'cpu=2@n', 'cpu=2@n'),
  group('decode', { queue: 'speech' }, 'cpu=1@n'),
]
const cluster = [machine('n', '6'), teams, ...running]
const inSpeech = (name, cpu, spec) => workers(name, 1, cpu, { queue: 'speech', ...spec })
const systemOf = ({ sim }) => sim.queues.systems.find(({ name }) => name === 'Volcano')

describe('a job that waits', () => {
  it('has its place in line, what is short, and who holds it, borrowers first', () => {
    const { named } = schedule(lending('allocate'), cluster, [inSpeech('first', 2), inSpeech('second', 3)])
    expect(named('second')).toMatchObject({
      admitted: true,
      problems: [{ code: 'gang' }],
      queue: {
        name: 'speech',
        line: { place: 2, length: 2, ahead: [expect.stringContaining('default/first')] },
        shortages: [
          {
            resource: 'cpu',
            requested: 3000,
            available: 1000,
            holders: [
              { workload: 'PodGroup default/sweep', queue: 'vision', amount: 4000, borrowing: true },
              { workload: 'PodGroup default/decode', queue: 'speech', amount: 1000, borrowing: false },
            ],
          },
        ],
      },
    })
  })

  it('names the ancestor whose capability keeps it out', () => {
    const { named, messageOf } = schedule(
      lending('enqueue, allocate', nested),
      [machine('n', '20'), teams, group('sweep', { queue: 'vision', needs: 'cpu=6' }, 'cpu=6@n')],
      [inSpeech('train', 3)],
    )
    expect(messageOf('train')).toBe(
      'not admitted by queue lab: it needs 3 cpu, and queue lab may hold 8 (its capability), with 6 in use.',
    )
    expect(named('train')).toMatchObject({ admitted: false, queue: { shortages: [{ queue: 'lab', available: 2000 }] } })
  })

  it('says whom it would preempt, before any cycle has run', () => {
    const objects = [
      configMap(lending('allocate, reclaim')),
      ...cluster.flat(),
      ...group('late', { queue: 'speech' }, 'cpu=3'),
    ]
    const sim = new Simulation(loadCluster(stored(objects)))
    const late = sim.workloads.all().find(({ name }) => name === 'late')
    expect(sim.queues.whyQueued(late).victims).toEqual(['PodGroup default/sweep'])
    expect(sim.cluster.podsByKey.get('default/sweep-pod-1').terminating).toBe(false)
  })

  it('is left to the nodes if no other job is in its way', () => {
    expect(schedule(lending('allocate'), [machine('n', '1')], [workers('a', 1, 2)]).named('a').queue.waits).toBe(false)
  })
})

describe('usage', () => {
  const cpuOf = ({ name, resources, children, waitingJobs }) => {
    const { deserved, used, borrowed, lent, waiting } = resources.find(({ resource }) => resource === 'cpu')
    return [
      [name, ...[deserved, used, borrowed, lent, waiting].map((amount) => amount / 1000), waitingJobs],
      ...children.flatMap(cpuOf),
    ]
  }

  it('is a tree of what each queue deserves, uses, borrows, lends and waits for', () => {
    const ran = schedule(lending('allocate', nested), cluster, [inSpeech('train', 3)])
    expect(systemOf(ran).usage().flatMap(cpuOf)).toEqual([
      ['root', 6, 5, 0, 0, 3, 1],
      ['lab', 6, 5, 0, 0, 3, 1],
      ['speech', 4, 1, 0, 2, 3, 1],
      ['vision', 2, 4, 2, 0, 0, 0],
    ])
  })

  it('is empty in a cluster without Volcano', () => {
    expect(systemOf(schedule(lending(), [machine('n', '1')])).usage()).toEqual([])
  })
})

describe('a Job of a trace', () => {
  const jobWith = (spec) => ({ metadata: { name: 'a' }, spec: { parallelism: 3, template: { spec } } })

  it.each([
    ['becomes a gang in its queue', {}, 'speech', { queue: 'speech', minAvailable: 3 }],
    ['or in the default one', {}, undefined, { queue: 'default' }],
    ['not if there is no such queue', {}, 'nobody', undefined],
    ['nor if it names another scheduler', { schedulerName: 'default-scheduler' }, undefined, undefined],
  ])('%s', (_, podSpec, queue, spec) => {
    expect(systemOf(schedule(lending(), cluster)).queuedJob(jobWith(podSpec), queue)?.spec).toEqual(
      spec && expect.objectContaining(spec),
    )
  })
})

describe('fixes', () => {
  const train = workers('train', 1, 5, { queue: 'speech' })
  const fixesFor = (config, objects, earlier) => {
    const steps = parseScenario({ value: { steps: [{ at: 100, apply: [train] }] }, source: { file: 'test' } })
    const { result } = simulate({ cluster: stored([configMap(config), ...PRIORITIES, ...objects, ...earlier]), steps })
    return result.workloads.find(({ name }) => name === 'train').fixes.map(({ summary }) => summary)
  }
  const capped = [machine('n', '6'), team('speech', { capability: 'cpu=2' })]
  const open = [machine('n', '8'), team('vision', { weight: 2 }), team('speech')]
  const filling = (queue) => [job('old', [task('worker', 8, 1, { minAvailable: 1 })], { queue })]

  it.each([
    ['another queue', lending(), [...capped, team('spare')], [], 'set queue: spare'],
    ['a capability', lending(), capped, [], 'raise capability.cpu of Queue speech from 2 to 5'],
    ['a priority', lending('allocate, preempt'), open, filling('speech'), 'set priorityClassName: low'],
    [
      'a weight',
      lending('allocate, reclaim', 'proportion'),
      open,
      filling('vision'),
      'raise the weight of Queue speech from 1 to 4',
    ],
    [
      'what is deserved',
      lending('allocate, reclaim'),
      open,
      filling('vision'),
      'raise deserved.cpu of Queue speech from 0 to 5',
    ],
  ])('try %s', (_, config, objects, earlier, summary) => {
    expect(fixesFor(config, objects, earlier)).toContain(summary)
  })

  it('try opening the queue', () => {
    const objects = [
      configMap(lending()),
      machine('n', '2'),
      team('shut', { state: 'Closed' }),
      ...group('a', { queue: 'shut' }, '1'),
    ]
    const { pods } = why({ cluster: objects })
    expect(JSON.stringify(pods)).toContain('vcctl queue operate --action open --name shut')
  })
})

it('a PodGroup whose pods have succeeded claims nothing more', () => {
  const [first, pod] = group('first', { needs: '2', phase: 'Running' }, ['2@n', { restartPolicy: 'Never' }])
  pod.metadata.annotations['stowage.dev/duration'] = '1h'
  const objects = [configMap(lending()), machine('n', '2'), first, pod]
  const steps = parseScenario({
    value: { steps: [{ at: 0, apply: [workers('next', 1, 2)] }] },
    source: { file: 'test' },
  })
  const { result } = simulate({ cluster: stored(objects), steps, fixes: false, settings: { until: 7200 } })
  expect(result.workloads.find(({ name }) => name === 'next').placed).toBe(1)
})
