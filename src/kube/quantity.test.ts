import fc from 'fast-check'
import { expect, test } from 'vitest'
import {
  amountOf,
  describeAmount,
  formatAmount,
  isQuantity,
  parseNanos,
  scaleIntOrPercent,
  toMillis,
  toUnits,
} from './quantity.js'

test.each([
  ['500m', 500, 1],
  ['.5', 500, 1],
  [0.5, 500, 1],
  ['5.', 5000, 5],
  ['0.1m', 1, 1],
  ['1n', 1, 1],
  ['1.1', 1100, 2],
  ['-1.1', -1100, -2],
  ['1.5Ki', 1_536_000, 1536],
  ['40G', 4e13, 4e10],
  ['129e6', 129e9, 129e6],
  ['1E3', 1e6, 1000],
  ['1E', 1e21, 1e18],
  [1e-7, 1, 1],
])('%j is %d thousandths and %d units, rounded up', (quantity, millis, units) => {
  expect([toMillis(quantity), toUnits(quantity)]).toEqual([millis, units])
})

test.each(['', '1K', '1GB', '1gi', '1 Gi', '1,5', '1e', '1e1.5', '1Mi1', '0x10', Number.NaN, null, true])(
  '%j is no quantity',
  (value) => {
    expect(isQuantity(value)).toBe(false)
  },
)

test('stays exact past 2^53, and huge amounts stay huge', () => {
  expect(parseNanos('9007199254740993')).toBe(9007199254740993_000_000_000n)
  expect(toUnits('1e999999999')).toBeGreaterThan(2 ** 63)
  expect(toUnits('1e-999999999')).toBe(1)
})

test('a decimal with a suffix is its exact product', () => {
  const suffix = fc.constantFrom(
    ['', 10n ** 9n],
    ['m', 10n ** 6n],
    ['G', 10n ** 18n],
    ['e3', 10n ** 12n],
    ['Mi', 10n ** 9n * 2n ** 20n],
  )
  fc.assert(
    fc.property(fc.bigInt(0n, 2n ** 70n), suffix, (thousandths, [letters, nanos]) => {
      const text = `${thousandths / 1000n}.${String(thousandths % 1000n).padStart(3, '0')}${letters}`
      expect(parseNanos(text)).toBe((thousandths * nanos) / 1000n)
    }),
    { seed: 1, numRuns: 500 },
  )
})

test('any text is either a quantity with an amount, or neither', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'019.+-eEmKi'), maxLength: 8 }), (text) => {
      expect(Number.isFinite(toMillis(text))).toBe(isQuantity(text))
    }),
    { seed: 1, numRuns: 2000 },
  )
})

test('reads back what it formats', () => {
  const amount = fc.tuple(fc.nat(100_000), fc.constantFrom(1, 1000, 1024, 1e9, 2 ** 30)).map(([a, b]) => a * b)
  fc.assert(
    fc.property(fc.constantFrom('cpu', 'memory', 'example.com/gpu'), amount, (resource, amount) => {
      expect(amountOf(resource, formatAmount(resource, amount))).toBe(amount)
    }),
    { seed: 1, numRuns: 500 },
  )
})

test('shortens long byte counts for people, never upwards', () => {
  expect([2 ** 30, 2 ** 31 - 1].map((amount) => describeAmount('memory', amount))).toEqual(['1Gi', '1.99Gi'])
})

test('rounds a percentage the way it is asked to', () => {
  expect([
    scaleIntOrPercent('25%', 3, 'up'),
    scaleIntOrPercent('25%', 3, 'down'),
    scaleIntOrPercent(2, 3, 'up'),
  ]).toEqual([1, 0, 2])
})
