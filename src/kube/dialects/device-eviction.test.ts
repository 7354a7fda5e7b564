import { describe, expect, it } from 'vitest'
import { deviceEvictionTime, secondsUntilDeviceEviction } from './device-eviction.js'

const NEVER = Number.POSITIVE_INFINITY
const taint = { key: 'fault', value: 'ecc', effect: 'NoExecute' }
const lasting = (tolerationSeconds) => ({ key: 'fault', operator: 'Exists', effect: 'NoExecute', tolerationSeconds })

describe("a device's NoExecute taint", () => {
  it.each([
    ['evicts at once when nothing tolerates it', [{ ...lasting(), key: 'other' }], 0],
    ['is tolerated for ever when the seconds are unset', [lasting()], NEVER],
    ['evicts at once for zero seconds', [lasting(0)], 0],
    ['evicts at once for negative seconds', [lasting(-5)], 0],
    ['takes the shortest of several limits, in any order', [lasting(60), lasting(30), lasting(90)], 30],
    ['lets "for ever" win over a limit', [lasting(30), lasting()], NEVER],
    ['is tolerated by an empty effect, whose seconds do not count', [{ ...lasting(30), effect: '' }], NEVER],
    ['is not tolerated by NoSchedule', [{ ...lasting(30), effect: 'NoSchedule' }], 0],
  ])('%s', (_, tolerations, seconds) => {
    expect(secondsUntilDeviceEviction(taint, tolerations)).toBe(seconds)
  })

  it('evicts at timeAdded plus the seconds, however late it is seen', () => {
    const now = new Date('2026-03-01T00:00:00Z')
    const added = { ...taint, timeAdded: '2026-01-01T00:00:00Z' }
    expect(deviceEvictionTime(added, [lasting(90)], now)).toEqual(new Date('2026-01-01T00:01:30Z'))
    expect(deviceEvictionTime(taint, [lasting(90)], now)).toEqual(new Date('2026-03-01T00:01:30Z'))
    expect(deviceEvictionTime(added, [lasting()], now)).toBeUndefined()
  })
})

it.each(['NoSchedule', 'None', 'Quarantine'])('a device taint with effect %s evicts nobody', (effect) => {
  expect(secondsUntilDeviceEviction({ ...taint, effect }, [])).toBe(NEVER)
})
