import { expect, test } from 'vitest'
import { asMarkdown } from './markdown.js'
import { bad, paragraph } from './model.js'

const CUT = 'is left out'
/** A chapter of about so many thousand characters. */
const chapter = (title: string, thousands: number, folded = false) => ({
  type: 'section',
  title,
  folded,
  blocks: Array.from({ length: thousands }, () => paragraph(`${title} `.padEnd(998, 'x'))),
})
const markdownOf = (chapters, blocks = []) => asMarkdown({ verdict: bad('No.'), blocks, chapters })

test.each([
  ['all fit', { long: 50, short: 2 }, { fine: 10 }, { long: 50, short: 2, fine: 10 }],
  ['folded ones are cut first', { long: 50, short: 2 }, { fine: 20 }, { long: 50, short: 2, fine: 11 }],
  ['folded ones share what is left', { short: 2 }, { one: 90, two: 90 }, { short: 2, one: 30, two: 30 }],
  ['a long one leaves room for others', { long: 200, short: 2 }, { fine: 1 }, { long: 61, short: 2, fine: 0 }],
  [
    'of many, the first keep enough to explain something',
    { a: 20, b: 20, c: 20, d: 20, e: 20, f: 20 },
    { fine: 1 },
    { a: 11, b: 11, c: 11, d: 11, e: 11, f: 0, fine: 0 },
  ],
])('chapters in a comment: %s', (name, open, folded, shown) => {
  const markdown = markdownOf([
    ...Object.entries(open).map(([title, size]) => chapter(title, size)),
    ...Object.entries(folded).map(([title, size]) => chapter(title, size, true)),
  ])
  const sizeOf = (title) => markdown.split(`\n${title} x`).length - 1
  expect(Object.fromEntries(Object.keys(shown).map((title) => [title, sizeOf(title)]))).toEqual(shown)
  expect(markdown.length).toBeLessThanOrEqual(64_000)
  expect(markdown.includes(CUT)).toBe(name !== 'all fit')
  expect(markdown.split('<details>')).toHaveLength(markdown.split('</details>').length)
})
