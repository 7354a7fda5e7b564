import fc from 'fast-check'
import { expect, test } from 'vitest'
import { formatDuration, parseDuration } from './duration.js'

test.each([
  [300, 300],
  ['300', 300],
  ['0', 0],
  ['1h5m30s', 3930],
  ['1.5h', 5400],
  ['.5m', 30],
  ['1m500ms', 60.5],
  ['100ms200ms', 0.3],
  ['250µs', 0.00025],
])('%j is %d seconds', (written, seconds) => {
  expect(parseDuration(written)).toBe(seconds)
})

test.each(['', 'm', '5 m', '1d', '1m30', '-5s', '1e3', '5M', -1, Number.NaN, Number.POSITIVE_INFINITY])(
  '%j is no duration',
  (written) => {
    expect(parseDuration(written)).toBeUndefined()
  },
)

test('formats without the parts that are zero', () => {
  expect([0, 0.25, 300, 3605, 59.9999].map(formatDuration)).toEqual(['0s', '0.25s', '5m', '1h5s', '1m'])
})

test('reads back what it formats', () => {
  fc.assert(
    fc.property(fc.nat(), (millis) => {
      expect(parseDuration(formatDuration(millis / 1000))).toBeCloseTo(millis / 1000, 6)
    }),
    { seed: 1 },
  )
})

test('takes exactly the text that follows the grammar', () => {
  const grammar = /^((\d+\.?\d*|\.\d+)|((\d+\.?\d*|\.\d+)(ms|s|m|h))+)$/
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'015.msh-'), maxLength: 7 }), (text) => {
      expect(parseDuration(text) !== undefined).toBe(grammar.test(text))
    }),
    { seed: 1, numRuns: 2000 },
  )
})
