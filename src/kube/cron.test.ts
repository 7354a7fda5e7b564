import { expect, test } from 'vitest'
import { parseCron } from './cron.js'

const MONDAY_NOON = Date.parse('2030-01-07T12:00:00Z') / 1000

test.each([
  ['*/15 * * * *', undefined, '2030-01-07T12:15'],
  ['5/20 * * * *', undefined, '2030-01-07T12:05'],
  ['0 3 ? * SAT', undefined, '2030-01-12T03:00'],
  ['0 0 20 * 3', undefined, '2030-01-09T00:00'],
  ['@midnight', undefined, '2030-01-08T00:00'],
  ['@every 90m', undefined, '2030-01-07T13:30'],
  ['0 9 * * *', 'America/New_York', '2030-01-07T14:00'],
  ['CRON_TZ=Asia/Kolkata 0 18 * * *', undefined, '2030-01-07T12:30'],
])('%s in %s next fires at %s', (schedule, timeZone, time) => {
  expect(parseCron(schedule, timeZone)?.(MONDAY_NOON)).toBe(Date.parse(`${time}:00Z`) / 1000)
})

test('a day that never comes is infinitely far', () => {
  expect(parseCron('0 0 30 2 *')?.(MONDAY_NOON)).toBe(Number.POSITIVE_INFINITY)
})

test.each([[''], ['* * * * * *'], ['0 0 L * *'], ['61 * * * *'], ['@every day'], ['0 0 * * *', 'Mars/Olympus']])(
  '%j is no schedule',
  (schedule, timeZone = 'UTC') => expect(parseCron(schedule, timeZone)).toBeUndefined(),
)
