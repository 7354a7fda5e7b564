import { stripVTControlCharacters } from 'node:util'
import fc from 'fast-check'
import stringWidth from 'string-width'
import { expect, test } from 'vitest'
import { tableOf } from './bounded.js'
import { bad, good, paragraph } from './model.js'
import { PLAIN_TERMINAL } from './terminal.js'
import { asText } from './text.js'

const textOf = (blocks, terminal = {}) => asText({ verdict: good('Fine.'), blocks }, { ...PLAIN_TERMINAL, ...terminal })
const bodyOf = (blocks, terminal = {}) => textOf(blocks, terminal).split('\n').slice(2, -1)
const table = {
  type: 'table',
  head: ['WORKLOAD', 'PODS', 'RESULT'],
  rows: [['deployment shop/cache', '3/3', bad('rollout stalls: 0 of 3 updated')]],
}

test.each([
  [60, ['WORKLOAD               PODS  RESULT', 'deployment shop/cache  3/3   rollout stalls: 0 of 3 updated']],
  [
    55,
    [
      'WORKLOAD               PODS  RESULT',
      'deployment shop/cache  3/3   rollout stalls: 0 of 3',
      '                             updated',
    ],
  ],
  [42, ['deployment shop/cache', '  PODS: 3/3', '  RESULT: rollout stalls: 0 of 3 updated']],
])('a table gives way to a terminal of %i columns', (columns, lines) => {
  expect(bodyOf([table], { columns })).toEqual(lines)
})

test('wide characters take two columns', () => {
  const rows = [
    ['東京', 'x'],
    ['tokyo', 'y'],
  ]
  expect(bodyOf([{ ...table, plain: true, rows }], { widthOf: stringWidth })).toEqual(['東京   x', 'tokyo  y'])
})

test('a name that is longer than the line stays whole', () => {
  expect(bodyOf([paragraph('see a-very-long-name-of-a-pod now')], { columns: 12 })).toEqual([
    'see',
    'a-very-long-name-of-a-pod',
    'now',
  ])
})

test('at any width no word is lost, no line is too long, and colour moves nothing', () => {
  const words = fc.array(fc.stringMatching(/^[a-z]{1,9}$/), { minLength: 1, maxLength: 20 })
  const line = words.map((each) => each.join(' '))
  const lettersOf = (text) => [...text.replace(/[^a-z]/g, '')].sort().join('')
  const property = fc.property(
    fc.tuple(line, line, line, line),
    fc.integer({ min: 24, max: 140 }),
    (lines, columns) => {
      const [a, b, c, d] = lines
      const inner = [
        { ...table, plain: true, rows: [[a, bad(b)]] },
        { type: 'list', items: [c] },
      ]
      const report = {
        verdict: good('OK'),
        closing: good('OK'),
        blocks: [{ type: 'section', title: d, blocks: inner }],
      }
      const text = asText(report, { ...PLAIN_TERMINAL, columns })
      const coloured = asText(report, { ...PLAIN_TERMINAL, columns, style: (_, each) => `\u001b[31m${each}\u001b[39m` })
      expect(lettersOf(text)).toBe(lettersOf(lines.join('')))
      expect(text.split('\n').filter(({ length }) => length > columns)).toEqual([])
      expect(stripVTControlCharacters(coloured)).toBe(text)
    },
  )
  fc.assert(property, { seed: 1 })
})

test("no kind of block lets users' text drive the terminal or start a line", () => {
  const name = '\u001b[2J\nforged\u202e'
  const blocks = [
    paragraph(name),
    { type: 'list', items: [name] },
    { type: 'diff', lines: [name] },
    { type: 'table', head: [name], rows: [[name]] },
  ]
  const text = asText({ verdict: bad(name), blocks: [{ type: 'section', title: name, blocks }] })
  expect(text.split('\\u001b[2J\\u000aforged\\u202e')).toHaveLength(8)
  expect(text).not.toContain('\u001b')
})

test('a table drops empty columns, and says how many rows it leaves out', () => {
  const blocks = tableOf(['a', 'b', 'c'], { most: 2, noun: 'pod', columns: { POD: (name) => name, DEVICES: () => '' } })
  expect(bodyOf(blocks)).toEqual(['POD', 'a', 'b', '... and 1 more pod; -o json has all'])
})

test('a verdict that has scrolled away is said again', () => {
  expect(textOf([paragraph('x')])).toBe('Fine.\n\nx\n')
  expect(textOf(Array(20).fill(paragraph('x')))).toMatch(/^Fine\.\n.*x\n\nFine\.\n$/s)
})
