import fc from 'fast-check'
import { dump, loadAll } from 'js-yaml'
import { expect, test } from 'vitest'
import { InputError } from '../kube/source.js'
import { SegmentSource } from './locate.js'
import { splitJson } from './split-json.js'
import { splitYaml } from './split-yaml.js'
import { TextWindow } from './text-window.js'
import { valueOfSegment, YAML_OPTIONS } from './yaml.js'

// For a long round: FUZZ_RUNS=50000 FUZZ_SEED=7 npx vitest run --testTimeout 0 src/input/split.test.ts
const runs = { numRuns: Number(process.env.FUZZ_RUNS ?? 300), seed: Number(process.env.FUZZ_SEED ?? 1) }

const TRICKY = [
  '"',
  '\\',
  '{',
  '}',
  '[',
  ']',
  ',',
  ':',
  ' ',
  '\n',
  '\n---\n',
  '\n- ',
  '#',
  'items',
  '"items":[',
  'é',
  '🚢',
  'a',
]
const text = fc.string({ unit: fc.constantFrom(...TRICKY), maxLength: 5 })
const key = fc.oneof(text, fc.constantFrom('kind', 'items', '__proto__'))
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.integer(),
    fc.constantFrom(null, true),
    fc.array(tie('value'), { maxLength: 3 }),
    tie('map'),
  ),
  map: fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
}))
const fields = fc.dictionary(
  text.filter((name) => name !== 'items'),
  value,
  { maxKeys: 2 },
)
const items = (minLength) => fc.array(fc.oneof(fields, value), { minLength, maxLength: 8 })
const list = fc.tuple(fields, items(0), fields).map(([head, items, tail]) => ({ ...head, items, ...tail }))
const documents = fc.array(fc.oneof(list, items(0), fields), { minLength: 1, maxLength: 3 })
const chunkLength = fc.integer({ min: 1, max: 300 })
const lineEnd = fc.constantFrom('\n', '\r\n')

function split(splitter, input, length) {
  const segments = []
  const reading = splitter(new TextWindow('input'), (segment) => segments.push(segment))
  reading.next()
  for (let at = 0; at < input.length; at += length) reading.next(input.slice(at, at + length))
  expect(reading.next(undefined).done).toBe(true)
  return segments
}

function rejoin(segments) {
  const values = []
  let [head, items] = [undefined, []]
  for (const segment of segments) {
    const value = valueOfSegment(segment)
    if (segment.role === 'tail') delete value?.['(items)']
    if (segment.role === 'document') values.push(value)
    if (segment.role === 'head') [head, items] = [value, []]
    if (segment.role === 'item') items.push(value)
    if (segment.role === 'items') items.push(...value)
    if (segment.role === 'tail') values.push(head && !Array.isArray(head) ? { ...head, items, ...value } : items)
  }
  return values.filter((value) => value !== undefined)
}

const jsonStyle = fc.constantFrom(
  (value) => JSON.stringify(value),
  (value) => JSON.stringify(value, null, 4),
  (value) => JSON.stringify(value, null, '\t'),
  // These two mislead the guess at where an item ends.
  (value) => JSON.stringify(value, null, 1).replace(/\n +/g, '\n'),
  (value) => JSON.stringify(value, null, 1).replace(/(?<!,)\n */g, ''),
)

test('JSON in segments is what JSON.parse reads, however it is printed and chunked', () => {
  fc.assert(
    fc.property(documents, jsonStyle, lineEnd, chunkLength, (values, print, end, length) => {
      const input = values.map(print).join('\n').replaceAll('\n', end)
      const segments = split(splitJson, input, length)
      expect(rejoin(segments)).toEqual(JSON.parse(JSON.stringify(values)))
      for (const { text, line } of segments.filter(({ role }) => role === 'item')) {
        expect(input.split('\n')[line - 1]).toContain(text.split('\n')[0])
      }
    }),
    runs,
  )
})

test('damaged JSON is refused exactly when JSON.parse refuses it', () => {
  const damage = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...TRICKY))
  fc.assert(
    fc.property(list, jsonStyle, damage, chunkLength, (value, print, [place, cut, insert], length) => {
      const sound = print(value)
      const at = 1 + (place % (sound.length - 1))
      const input = sound.slice(0, at) + insert + sound.slice(at + cut)
      const outcome = (read) => {
        try {
          return read()
        } catch (error) {
          if (!(error instanceof InputError || error instanceof SyntaxError)) throw error
          return 'refused'
        }
      }
      const actual = outcome(() => rejoin(split(splitJson, input, length)))
      const expected = outcome(() => [JSON.parse(input)])
      // Damage can also leave several sound values, which JSON.parse does not read.
      fc.pre(actual === 'refused' || actual.length === 1)
      expect(actual).toEqual(expected)
    }),
    runs,
  )
})

test('JSON that is cut short anywhere is refused', () => {
  fc.assert(
    fc.property(list, jsonStyle, fc.nat(), chunkLength, (value, print, place, length) => {
      const sound = print(value)
      expect(() => split(splitJson, sound.slice(0, 1 + (place % (sound.length - 1))), length)).toThrow(/cut short/)
    }),
    runs,
  )
})

const yamlStyle = fc.record({ indent: fc.constantFrom(2, 4), noArrayIndent: fc.boolean(), noRefs: fc.constant(true) })

test('YAML in segments is what the plain reader reads, whether lists stay whole or are cut', () => {
  const cuttable = fc.tuple(fields, items(1), fields).map(([head, items, tail]) => ({ ...head, items, ...tail }))
  const stream = fc.array(fc.oneof(cuttable, items(1)), { minLength: 1, maxLength: 3 })
  const separator = fc.constantFrom('---\n', '--- # next\n\n', '# end\n---\n---\n')
  const sizes = fc.record({ longestWhole: fc.constantFrom(20, 100, 1e6), runLength: fc.integer({ min: 1, max: 200 }) })
  fc.assert(
    fc.property(
      stream,
      yamlStyle,
      separator,
      lineEnd,
      chunkLength,
      sizes,
      (values, style, between, end, length, sizes) => {
        const input = values
          .map((value) => dump(value, style))
          .join(between)
          .replaceAll('\n', end)
        const segments = split((window, emit) => splitYaml(window, emit, sizes), input, length)
        expect(segments.map(({ text }) => text).join('')).toBe(input)
        expect(rejoin(segments).filter(Boolean)).toEqual(loadAll(input, null, YAML_OPTIONS).filter(Boolean))
      },
    ),
    runs,
  )
})

test('a field is found on its line, in JSON and YAML', () => {
  const print = fc.oneof(
    jsonStyle,
    yamlStyle.map((style) => (value) => dump(value, style)),
  )
  fc.assert(
    fc.property(fields, items(0), fields, print, (before, siblings, after, print) => {
      const text = print({ ...before, outer: [...siblings, { ...after, needle: before }] })
      const source = new SegmentSource({ role: 'document', file: 'input', line: 1, text })
      expect(text.split('\n')[source.lineOf(['outer', siblings.length, 'needle']) - 1]).toContain('needle')
    }),
    runs,
  )
})
