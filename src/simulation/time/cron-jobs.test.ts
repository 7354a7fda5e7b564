import { expect, test } from 'vitest'
import {
  doubtCodes,
  named,
  nodes,
  noteCodes,
  ownedBy,
  planned,
  simulated,
  snapshotted,
} from '../../../test/fixtures/objects.js'
import {
  cronJob,
  HOUR,
  jobEvents,
  lasting,
  minutesAgo,
  NOW,
  runFor,
  since,
  timedJob,
} from '../../../test/fixtures/timed.js'

// The clock starts on a Monday at noon, UTC.

const hourly = (duration, spec = {}) => cronJob('tick', '0 * * * *', timedJob('run', duration), spec)
const lastRan = (minutes, target) => ({ ...target, status: { lastScheduleTime: minutesAgo(minutes) } })
const startsIn = ({ events }) => events.filter(({ type }) => type === 'JobStarted').map(({ at }) => at / 60)

test.each([
  ['fires by its schedule', hourly('10m'), [60, 120, 180]],
  ['in its time zone', hourly('10m', { timeZone: 'Asia/Kolkata' }), [30, 90, 150]],
  ['not while it is suspended', hourly('10m', { suspend: true }), []],
  ['beside its earlier run', hourly('90m'), [60, 120, 180]],
  ['late, once the run that forbids it has ended', hourly('90m', { concurrencyPolicy: 'Forbid' }), [60, 150]],
  ['not so late', hourly('90m', { concurrencyPolicy: 'Forbid', startingDeadlineSeconds: 60 }), [60, 180]],
  ['once for all the runs that it has missed', lastRan(600_000, hourly('10m')), [0, 60, 120, 180]],
  ['not again for a run that it has made', lastRan(0, hourly('10m')), [60, 120, 180]],
])('a CronJob %s', (_, cron, minutes) => {
  expect(startsIn(runFor(3 * HOUR, [nodes(3), cron]))).toEqual(minutes)
  expect(startsIn(runFor(3 * HOUR, snapshotted([nodes(3), cron])))).toEqual(minutes)
})

test('a Job of the dump forbids the next run', () => {
  const cron = lastRan(0, hourly('10m', { concurrencyPolicy: 'Forbid' }))
  const result = runFor(1.5 * HOUR, [nodes(2), cron, since(0, ownedBy(cron, timedJob('old', '70m')), 'n1')])
  expect(jobEvents(result, 'JobSkipped')).toEqual(['3600 JobSkipped tick'])
  expect(startsIn(result)).toEqual([70])
})

test('Replace deletes the earlier run, whose room the next one gets', () => {
  const result = runFor(2.5 * HOUR, [nodes(1), hourly('90m', { concurrencyPolicy: 'Replace' })])
  expect(startsIn(result)).toEqual([60, 120.5])
  expect(result.workloads).toMatchObject([{ kind: 'CronJob', verdict: 'ok', placed: 1 }])
})

test('its Jobs are named for their minute, and take the duration of the CronJob', () => {
  const name = `tick-${NOW.getTime() / 60_000 + 60}`
  const result = runFor(1.5 * HOUR, [nodes(1), lasting('5m', hourly())])
  expect(jobEvents(result)).toEqual([`3600 JobStarted ${name}`, `3900 JobCompleted ${name}`])
})

test('an applied one has one run in a plan, and follows its schedule under until', () => {
  expect(planned(nodes(1), hourly('10m')).workloads).toMatchObject([{ kind: 'CronJob', placed: 1 }])
  expect(startsIn(runFor(2 * HOUR, nodes(1), hourly('10m')))).toEqual([60, 120])
})

test('steps can suspend, resume and delete it', () => {
  const steps = [
    { at: '90m', apply: [hourly('10m', { suspend: true })] },
    { at: '130m', apply: [hourly('10m', { suspend: false })] },
    { at: '170m', delete: [{ kind: 'CronJob', name: 'tick' }] },
  ]
  expect(startsIn(simulated([nodes(1), hourly('10m')], steps, { now: NOW, until: 5 * HOUR }))).toEqual([60, 130])
})

test('runs that never end fill the cluster, with a note', () => {
  const result = runFor(2 * HOUR, [nodes(1), hourly()])
  expect(result.workloads).toMatchObject([{ kind: 'CronJob', verdict: 'short', desired: 2, placed: 1, pending: 1 }])
  expect(noteCodes(result)).toContain('endless-job')
})

test('a run that has failed is a finding, though later ones go well', () => {
  const cron = cronJob('tick', '0 * * * *', timedJob('run', '5m', { activeDeadlineSeconds: 600 }))
  const result = runFor(3.5 * HOUR, [nodes(1), cron, since(0, timedJob('other', '90m'), 'n1')])
  expect(startsIn(result)).toEqual([120, 180])
  expect(named(result, 'tick')).toMatchObject({ verdict: 'short', problems: [{ code: 'failed' }] })
})

test('a schedule that cannot be read is a doubt', () => {
  expect(doubtCodes(runFor(HOUR, [nodes(1), hourly('1m', { timeZone: 'Mars/Olympus' })]))).toEqual(['unknown-schedule'])
})

test('too many runs are refused before any is made', () => {
  const cron = cronJob('tick', '@every 1s', timedJob('run', 1))
  expect(() => runFor(24 * HOUR, [nodes(1), cron])).toThrow(/CronJobs fire more than 50000 times in 24h/)
})
