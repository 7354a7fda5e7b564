import { expect, test } from 'vitest'
import { parseJson } from './json.js'

const parse = (text) => () => parseJson(text, { file: 'a.json', line: 10 })

test.each([
  ['{\n"password": hunter2,\n"b": 1}', '11: invalid JSON: unexpected text'],
  ['{"a": 1,\n}', '11: invalid JSON: expected a property name in double quotes'],
  ['{"a": "one\ntwo"}', '10: invalid JSON: a string has no closing quote'],
  ['{\n// why\n"a": 1}', '11: invalid JSON: comments are not allowed'],
  ['{}\n\nmore', '12: invalid JSON: unexpected text'],
  ['{}"', '10: invalid JSON: a string has no closing quote'],
  ['{"a":\n}', '11: invalid JSON: expected a value'],
])('the error in %j has its line, and quotes nothing', (text, message) => {
  expect(parse(text)).toThrow(new RegExp(`^a\\.json:${message}$`))
})

test('a text that ends inside any token is cut short', () => {
  const whole = String.raw`{"a": [true, false, null, -1.5e+3, "\u00e9\n"], "b": {}}`
  for (let length = 0; length < whole.length; length++) expect(parse(whole.slice(0, length))).toThrow(/cut short/)
})

test('a faulty text that is nested very deeply does not overflow the stack', () => {
  expect(parse('['.repeat(100_000))).toThrow(/nested deeper than the limit/)
})
