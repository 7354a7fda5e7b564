import fc from 'fast-check'
import { expect, test } from 'vitest'
import { formatRequirements, matchesNodeSelector, parseSelector, satisfiesAll, selects } from './selectors.js'

const labels = { tier: 'web', size: '10', empty: '', big: '9007199254740993' }

test.each([
  ['tier=web', true],
  ['tier == web, size', true],
  ['tier!=web', false],
  ['absent!=web', true],
  ['tier in (db, web)', true],
  ['tier notin (db,web)', false],
  ['empty=', true],
  ['absent=', false],
  ['!absent', true],
  ['constructor', false],
  ['size>9', true],
  ['size<10', false],
  ['tier>1', false],
  ['big>9007199254740992', true],
])('%s is %s', (text, expected) => {
  expect(satisfiesAll(parseSelector(text), labels)).toBe(expected)
})

test.each(['', 'a=b,', ',a', 'a b', 'a in b', 'a in (b', '!a=b', 'a===b', '=b'])('%j is no selector', (text) => {
  expect(parseSelector(text)).toBeUndefined()
})

test('an absent selector matches nothing, and an empty one everything', () => {
  expect([selects(undefined, labels), selects({}, undefined)]).toEqual([false, true])
})

test('a node matches any term, but never an empty one', () => {
  const byName = { matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a'] }] }
  const matches = (name, ...nodeSelectorTerms) => matchesNodeSelector({ nodeSelectorTerms }, { name, labels })
  expect([matches('a', {}, byName), matches('b', {}, byName), matches('a')]).toEqual([true, false, false])
})

test('reads back what it formats', () => {
  const key = fc.constantFrom('a', 'example.com/b-c', 'x_1')
  const values = fc.array(fc.constantFrom('', '1', 'v1.2-x', 'in'), { minLength: 1, maxLength: 3 })
  const requirement = fc.oneof(
    fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
    fc.record({ key, operator: fc.constantFrom('In', 'NotIn'), values }),
    fc.record({ key, operator: fc.constantFrom('Gt', 'Lt'), values: fc.tuple(fc.nat().map(String)) }),
  )
  fc.assert(
    fc.property(fc.array(requirement, { minLength: 1, maxLength: 4 }), (requirements) => {
      expect(parseSelector(formatRequirements(requirements))).toEqual(requirements)
    }),
    { seed: 1, numRuns: 500 },
  )
})

test('whatever text it takes means the same once formatted', () => {
  const unit = fc.constantFrom('a', '1', '=', '!', ',', ' ', ' in ', '(', ')', '>')
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 7 }), (text) => {
      const parsed = parseSelector(text)
      expect(parsed && parseSelector(formatRequirements(parsed))).toEqual(parsed)
    }),
    { seed: 1, numRuns: 3000 },
  )
})
