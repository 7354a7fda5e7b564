import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { writeToleration } from '../kube/dialects/convert.js'
import { DIALECTS } from '../kube/dialects/dialect.js'
import { parseTolerations, tolerates, validateToleration } from '../kube/dialects/index.js'
import { withDefaults } from '../kube/dialects/parse.js'
import { convertTolerations } from './convert.js'

const keys = fc.constantFrom('gpu', 'example.com/fault')
const values = fc.constantFrom('', 'ecc', '3', '7')
const effects = fc.constantFrom('NoSchedule', 'PreferNoSchedule', 'NoExecute')
const anyToleration = fc.record(
  {
    key: fc.oneof(keys, fc.constant('')),
    operator: fc.constantFrom('', 'Equal', 'Exists', 'Gt', 'Lt'),
    value: values,
    effect: fc.oneof(effects, fc.constant('')),
    tolerationSeconds: fc.integer({ min: -5, max: 600 }),
  },
  { requiredKeys: [] },
)
const validIn = (...dialects) =>
  anyToleration.filter((each) => dialects.every((dialect) => validateToleration(each, dialect).length === 0))
const runs = { seed: 3, numRuns: 150 }
const pairs = DIALECTS.flatMap((from) => DIALECTS.map((to) => [from, to]))

const spell = (toleration, dialect) => writeToleration(withDefaults(toleration), dialect)

describe('a conversion', () => {
  it.each(pairs)('from %s to %s and back gives the defaulted original', (from, to) => {
    fc.assert(
      fc.property(validIn(from, to), (toleration) => {
        const original = spell(toleration, from)
        const there = convertTolerations(original, { from, to }).converted
        expect(convertTolerations(there, { from: to, to: from })).toEqual({ converted: original, notes: [] })
        expect(parseTolerations(there, to)).toEqual(parseTolerations(toleration, 'pod'))
      }),
      runs,
    )
  })

  it.each(pairs)('from %s to %s never changes which taints are tolerated', (from, to) => {
    const taints = fc.array(fc.record({ key: keys, value: values, effect: effects }), { minLength: 12 })
    fc.assert(
      fc.property(validIn(from, to), taints, (toleration, some) => {
        const [converted] = parseTolerations(convertTolerations(spell(toleration, from), { from, to }).converted, to)
        expect(some.filter((taint) => tolerates(converted, taint))).toEqual(
          some.filter((taint) => tolerates(toleration, taint)),
        )
      }),
      runs,
    )
  })

  it.each(['device', 'gke-json'])('to %s that is lossy is valid there, and tolerates no new taint', (to) => {
    const taints = fc.record({ key: keys, value: values, effect: effects })
    fc.assert(
      fc.property(validIn('pod'), taints, (toleration, taint) => {
        const { converted, notes } = convertTolerations([toleration], { from: 'pod', to, lossy: true })
        for (const kept of parseTolerations(converted, to)) {
          expect(validateToleration(kept, to)).toEqual([])
          expect(tolerates(kept, taint)).toBe(tolerates(toleration, taint))
        }
        expect(notes).toHaveLength(validateToleration(toleration, to).length === 0 ? 0 : 1)
      }),
      runs,
    )
  })

  it("writes Google's bytes", () => {
    const toleration = { key: 'gpu', operator: 'Exists', effect: 'NoSchedule' }
    const { converted } = convertTolerations(toleration, { to: 'gke-proto' })
    expect(Buffer.from(converted).toString('hex')).toBe('0a0367707518022001')
  })

  it('gives one for one, and a list for a list', () => {
    const written = { key: 'gpu', keyOperator: 'KEY_OPERATOR_EQUAL' }
    expect(convertTolerations({ key: 'gpu' }, { to: 'gke-json' }).converted).toEqual(written)
    expect(convertTolerations([{ key: 'gpu' }], { to: 'gke-json' }).converted).toEqual([written])
  })

  it.each([
    ['pod', 'gke-json', { key: 'a', effect: 'NoExecute', tolerationSeconds: 0 }, '[0].tolerationSeconds'],
    ['pod', 'device', { key: 'a', effect: 'PreferNoSchedule' }, '[0].effect'],
    ['pod', 'device', { key: 'a', operator: 'Gt', value: '3' }, '[0].operator'],
    ['device', 'pod', { key: 'a', tolerationSeconds: 5 }, '[0].tolerationSeconds'],
    ['device', 'pod', { value: 'a' }, '[0].operator'],
  ])('from %s to %s refuses %j, naming the field', (from, to, toleration, field) => {
    expect(() => convertTolerations([toleration], { from, to })).toThrow(expect.objectContaining({ field }))
  })

  it('refuses what is invalid in its own dialect, even when lossy', () => {
    const toleration = { key: 'a', operator: 'Exists', value: 'b' }
    expect(() => convertTolerations(toleration, { from: 'device', to: 'pod', lossy: true })).toThrow(/left out/)
  })

  it('refuses to write two tolerations as one message', () => {
    expect(() => convertTolerations([{ key: 'a' }, { key: 'b' }], { to: 'gke-proto' })).toThrow(/exactly one/)
  })
})
