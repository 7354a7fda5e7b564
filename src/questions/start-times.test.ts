import { describe, expect, test } from 'vitest'
import { queued, queueOnAnyNode } from '../../test/fixtures/kueue.js'
import {
  apart,
  deployment,
  named,
  node,
  nodes,
  noteCodes,
  planned,
  priorityClass,
  quota,
  simulated,
  stored,
} from '../../test/fixtures/objects.js'
import { cronJob, HOUR, NOW, runFor, since, timedJob } from '../../test/fixtures/timed.js'

const on = (nodeName, name, duration, cpu = 4) => since(0, timedJob(name, duration, {}, { cpu }), nodeName)
const late = (spec = {}, pod = {}) => timedJob('late', undefined, spec, pod)

function startOf(cluster, changes, name = 'late') {
  const { startsAt, waitsFor } = named(planned(cluster, changes, { now: NOW }), name)
  return [startsAt, waitsFor.map((title) => title.replace('Job default/', ''))]
}

describe('a workload that is short', () => {
  test.each([
    [
      'waits for the first job that makes room',
      [nodes(2), on('n1', 'a', 900), on('n2', 'b', 600)],
      late(),
      [600, ['b']],
    ],
    [
      'for all that it needs',
      [nodes(2), on('n1', 'a', 900), on('n2', 'b', 600)],
      late({ parallelism: 2 }),
      [900, ['b', 'a']],
    ],
    [
      'not for one that ends sooner where it does not fit',
      [nodes(1), node('small', { cpu: 1 }), on('n1', 'a', 900), on('small', 'b', 600, 1)],
      late(),
      [900, ['a']],
    ],
    [
      'nor for one on its node whose room it does not need',
      [nodes(1), on('n1', 'a', 900, 3), on('n1', 'b', 600, 1)],
      late({}, { cpu: 3 }),
      [900, ['a']],
    ],
    ['for one of two that end together', [nodes(2), on('n1', 'a', 600), on('n2', 'b', 600)], late(), [600, ['a']]],
    [
      'for the job before it in line, and for what that waits for',
      [nodes(1), on('n1', 'a', 600), on(undefined, 'b', 300)],
      late(),
      [900, ['a', 'b']],
    ],
    [
      'for a job elsewhere that holds its ResourceQuota',
      [nodes(3), quota({ 'requests.cpu': 4 }), on('n3', 'a', 600)],
      late(),
      [600, ['a']],
    ],
    [
      'for a job that it must keep apart from',
      [nodes(1), on('n1', 'a', 900, 1), on('n1', 'b', 600, 1)],
      late({}, { cpu: 1, ...apart('a') }),
      [900, ['a']],
    ],
    ['for no time if that job is overdue', [nodes(1), since(9, timedJob('a', 60), 'n1')], late(), [0, ['a']]],
    ['never starts if nothing says when others end', [nodes(1), on('n1', 'a')], late(), [null, []]],
    ['nor if no end helps', [nodes(1), on('n1', 'a', 600)], late({}, { cpu: 5 }), [null, []]],
    [
      'nor if its deadline comes first',
      [nodes(1), on('n1', 'a', 600)],
      late({ activeDeadlineSeconds: 60 }),
      [null, []],
    ],
  ])('%s', (_, cluster, change, expected) => {
    expect(startOf(cluster, change)).toEqual(expected)
  })

  test('is judged before any job ends', () => {
    const result = planned([nodes(1), on('n1', 'a', '6h')], deployment('web', 1), { now: NOW })
    expect(result).toMatchObject({ ok: false, workloads: [{ verdict: 'short', pending: 1, startsAt: 6 * HOUR }] })
    expect(result.events.map(({ type }) => type)).toEqual(['Unschedulable'])
  })

  test('gets the room of a job that ends while the steps take effect', () => {
    const cluster = [nodes(2), stored(deployment('web', 1), 'n1'), on('n2', 'a', 1000)]
    const result = simulated(cluster, { fail: { node: 'n1' } }, { now: NOW })
    expect(named(result, 'web')).toMatchObject({ verdict: 'short', startsAt: 1000, waitsFor: ['Job default/a'] })
  })

  test('has a start time though it was short before', () => {
    const result = simulated([nodes(1), on('n1', 'a', 600), on(undefined, 'b')], [], { now: NOW })
    expect(result.alreadyShort).toMatchObject([{ name: 'b', startsAt: 600, waitsFor: ['Job default/a'] }])
  })
})

describe('with Kueue', () => {
  const cluster = [nodes(3), queueOnAnyNode('main')]
  const patient = {
    kueueConfig: {
      apiVersion: 'config.kueue.x-k8s.io/v1beta2',
      kind: 'Configuration',
      waitForPodsReady: { timeout: '5m' },
    },
  }

  test('a job waits for the one that holds its quota, and its deadline waits too', () => {
    const changes = [queued(timedJob('a', 900)), timedJob('b', 600), queued(late({ activeDeadlineSeconds: 60 }))]
    expect(startOf(cluster, changes)).toEqual([900, ['a']])
  })

  test('the Jobs of an applied CronJob wait for their queue', () => {
    const result = runFor(2.25 * HOUR, cluster, cronJob('tick', '0 * * * *', queued(timedJob('run', '90m'))))
    expect(result.workloads).toMatchObject([
      { kind: 'CronJob', verdict: 'short', admitted: false, desired: 2, placed: 1, pending: 0, startsAt: 2.5 * HOUR },
    ])
  })

  test('the look-ahead ends though a job is requeued for ever', () => {
    const tooWide = queued(timedJob('late', 60, {}, { nodeSelector: { pool: 'none' } }))
    const result = planned(cluster, tooWide, patient)
    expect(result.workloads).toMatchObject([{ verdict: 'short', admitted: true, startsAt: null }])
  })
})

describe('CronJobs in the look-ahead', () => {
  const urgent = (schedule, duration) =>
    cronJob('tick', schedule, timedJob('run', duration, {}, { priorityClassName: 'high' }))
  const cluster = (duration) => [
    nodes(1),
    priorityClass('high', 9, { preemptionPolicy: 'Never' }),
    on('n1', 'a', duration),
  ]

  test('a run that gets in first delays the start', () => {
    const [startsAt, waitsFor] = startOf([...cluster('70m'), urgent('0 * * * *', 300)], late())
    expect([startsAt, waitsFor.length]).toEqual([4500, 2])
  })

  test('runs that would never end are left out', () => {
    expect(startOf([...cluster('70m'), urgent('0 * * * *')], late())).toEqual([4200, ['a']])
  })

  test('runs that always get in first keep it from starting', () => {
    expect(startOf([...cluster('5m'), urgent('* * * * *', 300)], late())).toEqual([null, []])
  })

  test('a long wait is not followed minute by minute', () => {
    const tick = cronJob('tick', '* * * * *', timedJob('run', 5, {}, { cpu: 0 }))
    const result = planned([...cluster('720h'), tick], late(), { now: NOW })
    expect(named(result, 'late')).toMatchObject({ startsAt: 720 * HOUR, waitsFor: ['Job default/a'] })
    expect(noteCodes(result)).toContain('look-ahead')
  })
})

test.each([
  ['starts at once has 0', late(), 0],
  ['is suspended has none', late({ suspend: true }), null],
  ['is refused has none', late({ parallelism: -1 }), null],
])('a workload that %s', (_, change, startsAt) => {
  expect(startOf(nodes(1), change)).toEqual([startsAt, []])
})

test('one that preempts starts when its victim has gone', () => {
  const cluster = [nodes(1), priorityClass('high', 9), on('n1', 'a')]
  expect(startOf(cluster, late({}, { priorityClassName: 'high' }))).toEqual([30, []])
})
