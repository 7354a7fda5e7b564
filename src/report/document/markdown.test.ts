import fc from 'fast-check'
import { expect, test } from 'vitest'
import { asMarkdown } from './markdown.js'
import { inlineHtml, inlineMarkdown } from './markdown-inline.js'
import { bad, folded, good, paragraph } from './model.js'

const markdownOf = (blocks) => asMarkdown({ verdict: good('Fine.'), blocks })

test.each([
  ['3 of 12 nodes, (25%) for 5m50s.', '3 of 12 nodes, (25%) for 5m50s.'],
  ['pod shop/web, on node-1.', 'pod `shop/web`, on `node-1`.'],
  ['@all #12 GH-12 deadbeef :smile:', '`@all` `#12` `GH-12` `deadbeef` `:smile`:'],
  ['see www.example.com', 'see `www.example.com`'],
  ['<img src=x>', '`<img` `src=x>`'],
  ['a`b', '`` a`b ``'],
  ['1. first', '1\\. first'],
  ['    indented\n# title', '`indented\\u000a#` title'],
])('%j is written as %j', (text, markdown) => {
  expect(inlineMarkdown(text)).toBe(markdown)
})

test('outside code, no text leaves a character that is markup', () => {
  const unit = fc.constantFrom(...'ab1 .:()@#*_~`|\\<>&[]!$=-\n', '-o ')
  const property = fc.property(fc.string({ unit, maxLength: 30 }), (text) => {
    const outsideSpans = inlineMarkdown(text).replace(/(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)/g, '')
    const outsideTags = inlineHtml(text).replace(/<code>[^<>]*<\/code>/g, '')
    expect(outsideSpans.replace(/^\d+\\/, '') + outsideTags).not.toMatch(/[@#*_~`|\\<>&[\]!$=\n]/)
  })
  fc.assert(property, { seed: 1, numRuns: 2000 })
})

test('a cell cannot end early, nor a diff its fence, nor a title its fold', () => {
  const blocks = [
    { type: 'table', head: ['POD'], rows: [['a|b\\|c']] },
    { type: 'diff', lines: ['+ ```'] },
  ]
  expect(markdownOf(folded('</summary>', blocks)).split('\n\n')).toEqual([
    '### ✅ Fine.',
    '<details><summary><code>&#60;/summary&#62;</code></summary>',
    '| POD |\n| --- |\n| `a\\|b\\u005c\\|c` |',
    '````diff\n+ ```\n````',
    '</details>\n',
  ])
})

test("any report fits in GitHub's comment, with its verdict, its closing line and every fold closed", () => {
  const sections = Array.from({ length: 200 }, () => folded('More', [paragraph('@ '.repeat(50_000))])).flat()
  const markdown = asMarkdown({ verdict: bad('No.'), blocks: sections, closing: bad('None runs.') })
  expect(markdown.length).toBeLessThan(65_536)
  expect(markdown.length).toBeGreaterThan(60_000)
  expect(markdown).toMatch(/^### ❌ No\.\n.*is left out.*\*\*None runs\.\*\*\n$/s)
  expect(markdown.split('<details>')).toHaveLength(markdown.split('</details>').length)
})
