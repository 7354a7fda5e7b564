import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { readCluster } from '../../test/fixtures/engine.js'
import { scratchFile } from '../../test/scratch.js'
import { Notes } from '../kube/notes.js'
import { openBytes } from './bytes.js'
import { DEEPEST_NESTING, LARGEST_OBJECT, LARGEST_UNTYPED_LIST } from './limits.js'
import { ObjectExtractor } from './lists.js'
import { readBytes, readDocuments, readValue } from './read.js'

const header = 'apiVersion: v1\nkind: Service\nmetadata: {name: a}\n'
const service = (extra) => `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "extra": ${extra}}`
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth)
const huge = () => `"${'x'.repeat(LARGEST_OBJECT + 1024 ** 2)}"`
const levels = (make) =>
  Array.from({ length: 30 }, (_, level) => `l${level + 1}: &l${level + 1} ${make(`*l${level}`)}`).join('\n')

test.each([
  ['a huge JSON object', () => service(huge()), /limit of 16 MiB for one object/],
  ['a huge JSON item', () => `{"kind": "List", "items": [${service(huge())}]}`, /limit of 16 MiB for one object/],
  ['a huge YAML object', () => `${header}extra: ${huge()}`, /limit of 16 MiB for one object/],
  ['a huge YAML item', () => `items:\n- ${service(huge())}`, /limit of 16 MiB for one object/],
  ['gzip of one endless line', () => gzipSync(`a${huge()}`), /limit of 16 MiB for one object/],
  ['deep JSON', () => service(nested(100_000)), /limit of 100 levels/],
  [
    'a deep item after regular ones',
    () => `[\n${[1, 2, nested(5000), 3].map(service).join(',\n')}]`,
    /limit of 100 levels/,
  ],
  ['deep YAML', () => `${header}extra: ${nested(100_000)}`, /limit of 100 levels/],
  [
    'depth made of aliases',
    () => `${header}l0: &l0 x\n${levels((alias) => `[[[[${alias}]]]]`)}`,
    /limit of 100 levels/,
  ],
  [
    'an alias bomb',
    () => `${header}l0: &l0 x\n${levels((alias) => `[${Array(9).fill(alias)}]`)}`,
    /aliases expand past the limit/,
  ],
  [
    'a long text aliased often',
    () => `${header}a: &a ${'x'.repeat(1e5)}\nb: [${Array(1000).fill('*a')}]`,
    /aliases expand past/,
  ],
  ['a cyclic anchor', () => `${header}spec: &self {inner: *self}`, /anchor is cyclic/],
])('refuses %s and names the limit', async (_, content, message) => {
  const path = scratchFile(content())
  await expect(readDocuments([path], new Notes())).rejects.toThrow(message)
  await expect(readCluster([path], new Notes())).rejects.toThrow(message)
  await expect(readValue(path)).rejects.toThrow(message)
})

test.each([service(nested(DEEPEST_NESTING - 1)), `${header}extra: ${nested(DEEPEST_NESTING - 1)}`])(
  'takes nesting up to the limit (%#)',
  async (content) => {
    expect((await readCluster([scratchFile(content)], new Notes())).entries).toHaveLength(1)
  },
)

test('counts the unpacked size of a file, and stops at the limit', async () => {
  const path = scratchFile(gzipSync(Buffer.alloc(2 * LARGEST_OBJECT)))
  let size = 0
  const reading = async () => {
    for await (const chunk of openBytes(path, 1024 ** 2)) size += chunk.length
  }
  await expect(reading()).rejects.toThrow(/limit of 1 MiB/)
  expect(size).toBeLessThanOrEqual(1024 ** 2)
  await expect(readBytes(path)).rejects.toThrow(/limit of 16 MiB/)
})

test('holds only so many items while their kind is unknown', () => {
  const extractor = new ObjectExtractor({ object() {} })
  const segment = { file: 'input', line: 1, text: ' '.repeat(LARGEST_UNTYPED_LIST / 256) }
  const takeItem = () => extractor.take({ ...segment, role: 'item' }, { metadata: {} })
  extractor.take({ ...segment, role: 'head' }, { apiVersion: 'v1' })
  for (let count = 0; count < 256; count++) takeItem()
  expect(takeItem).toThrow(/limit of 256 MiB/)
})
