import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { gzipSync } from 'node:zlib'
import { dump } from 'js-yaml'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { stored } from '../../test/fixtures/running.js'
import { scratchFile, scratchFolder } from '../../test/scratch.js'
import { Notes } from '../kube/notes.js'
import { REGISTRY } from '../registry.js'
import { readBytes, readDocuments, readValue } from './read.js'
import { Release } from './release.js'

const pod = (name, annotations = { note: '日本語 🚢' }) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, annotations },
})
const pods = [pod('a'), pod('b')]
const list = { apiVersion: 'v1', items: pods, kind: 'List' }
const untyped = pods.map(({ metadata }) => ({ metadata }))
const json = (value, indentation = 2) => JSON.stringify(value, null, indentation)
const stream = pods.map((item) => dump(item)).join('---\n')
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')

const read = (content, notes = new Notes()) => readDocuments([scratchFile(content)], notes)
const names = (documents) => documents.map(({ value }) => value.metadata.name)

describe('the same objects', () => {
  test.each(
    Object.entries({
      'YAML documents': stream,
      'documents that are empty or only comments': `# a\n---\n---\n# b\n---\n${stream}---\n...\n`,
      'a directive': `%YAML 1.1\n---\n${stream}`,
      'no final newline': stream.trimEnd(),
      'a last --- with no newline': `${stream}---`,
      CRLF: stream.replaceAll('\n', '\r\n'),
      'a byte-order mark': `\ufeff${stream}`,
      'UTF-16 LE': utf16(json(list)),
      'UTF-16 BE': utf16(stream).swap16(),
      gzip: gzipSync(stream),
      'a YAML List': dump(list),
      'a JSON List': json(list),
      'JSON indented with tabs': json(list, '\t'),
      'JSON on one line': json(list, 0),
      'a typed list': json({ kind: 'PodList', apiVersion: 'v1', items: untyped }),
      'a typed list that names its kind last': json({ items: untyped, apiVersion: 'v1', kind: 'PodList' }),
      'a typed YAML list': dump({ apiVersion: 'v1', items: untyped, kind: 'PodList' }),
      'a list in a list': json({ ...list, items: [list] }),
      'a list with null items first': `${json({ kind: 'NodeList', apiVersion: 'v1', items: null })}${json(list)}`,
      'a bare array': json(pods),
      'JSON values one after another': pods.map((item) => json(item)).join(''),
      'JSON values one a line': pods.map((item) => json(item, 0)).join('\n'),
      'JSON values between ---': pods.map((item) => json(item)).join('\n---\n'),
      'JSON with a comment and a trailing comma': json(list).replace(/\n}$/, ', # the end\n}'),
      KYAML: json(list).replace(/"(\w+)":/g, '$1:'),
      'a duplicate key, of which the last counts': stream.replace('name: a', 'name: old\n  name: a'),
      'anchors shared between items': `apiVersion: v1\nkind: List\nitems:\n- &a ${json(pods[0], 0)}\n- <<: *a\n  metadata: ${json(pods[1].metadata, 0)}\n`,
    }),
  )('from %s', async (_, content) => {
    expect((await read(content)).map(({ value }) => value)).toEqual(pods)
  })

  test('from stdin, gzip and a byte at a time', async () => {
    const stdin = Readable.from([...gzipSync(stream)].map((byte) => Buffer.of(byte)))
    const spy = vi.spyOn(process, 'stdin', 'get').mockReturnValue(stdin)
    onTestFinished(() => spy.mockRestore())
    const documents = await readDocuments(['-'], new Notes())
    expect(documents).toMatchObject(pods.map((value) => ({ value, source: { file: 'stdin' } })))
  })
})

test.each([
  ['y', true],
  ['No', false],
  ['off', false],
  ['yEs', 'yEs'],
  ['~', null],
  ['0644', 420],
  ['089', 89],
  ['-0x1F', -31],
  ['1_000', 1000],
  ['129e6', 129_000_000],
  ['.5', 0.5],
  ['40G', '40G'],
  ['1.2.3', '1.2.3'],
  ['1:30', '1:30'],
  ['2025-01-31T12:00:00Z', '2025-01-31T12:00:00Z'],
  ['!!str 12', '12'],
  ['!!binary aGk=', 'hi'],
])('reads the scalar %s as kubectl does', async (written, expected) => {
  expect((await readValue(scratchFile(`field: ${written}`))).value).toEqual({ field: expected })
})

describe('sources', () => {
  const spec = { containers: [{ name: 'first' }, { name: 'second', args: ['x', 'wanted'] }] }
  const nested = { ...list, items: [pod('a'), { ...pod('b'), spec }] }

  test.each([
    ['YAML documents', `# top\n${nested.items.map((item) => dump(item)).join('---\n\n# comment\n')}`],
    ['a YAML List', dump(nested, { noArrayIndent: true })],
    ['a YAML List with CRLF', dump(nested).replaceAll('\n', '\r\n')],
    ['JSON', json(nested)],
    ['JSON with tabs', json(nested, '\t')],
    ['KYAML', `---\n${json(nested).replace(/"(\w+)":/g, '$1:')}`],
  ])('give the line of a field in %s', async (_, content) => {
    const lineWith = (word) => content.split('\n').findIndex((line) => line.includes(word)) + 1
    const [, { source }] = await read(content)
    expect(source.lineOf(['spec', 'containers', 1, 'name'])).toBe(lineWith('second'))
    expect(source.lineOf(['spec', 'containers', 1, 'args', 1])).toBe(lineWith('wanted'))
    expect(source.lineOf(['spec', 'containers', 7, 'absent'])).toBe(lineWith('containers'))
  })

  test("name Helm's template and the object's first line", async () => {
    const documents = await read(`---\n# Source: shop/templates/a.yaml\n${stream}`)
    expect(documents.map(({ source }) => [source.template, source.line])).toEqual([
      ['shop/templates/a.yaml', 3],
      [undefined, 10],
    ])
  })
})

test.each([
  ['an install', [], ['p2', 'p3', 'web'], /3 hooks.*Pod p0 \(test\)/],
  ['an upgrade', [pod('web')], ['p2', 'p4', 'web'], /3 hooks.*Pod p0 \(test\)/],
])('leaves out the Helm hooks that %s never runs, with a note', async (_, cluster, kept, message) => {
  const notes = new Notes()
  const hooks = ['test', 'pre-delete', 'pre-upgrade, pre-install', 'post-install', 'pre-upgrade']
  const written = hooks.map((hook, index) => ({ ...pod(`p${index}`, { 'helm.sh/hook': hook }), spec: {} }))
  const release = new Release(await read(json([...written, { ...pod('web'), spec: {} }])), [], REGISTRY, undefined)
  const { changes } = release.changesTo(stored(cluster.map((each) => ({ ...each, spec: {} }))), notes)
  expect(changes.map(({ object }) => object.metadata.name)).toEqual(kept)
  expect(notes.list()).toEqual([{ code: 'helm-hooks', message: expect.stringMatching(message) }])
})

describe('a folder', () => {
  test('is read in depth and in order, once even if a link leads back into it', async () => {
    const folder = scratchFolder({
      'z.yml': dump(pod('z')),
      'deep/er/a.json.gz': gzipSync(json(pod('a'))),
      'node_modules/a/pod.json': json(pod('npm')),
      '.git/hidden.json': json(pod('hidden')),
    })
    symlinkSync(folder, join(folder, 'deep', 'loop'))
    expect(names(await readDocuments([folder], new Notes()))).toEqual(['a', 'z'])
  })

  test.each([
    ['groups.json', '[{"name": "apps"}]'],
    ['errors.json', '["failed"]'],
    ['Chart.yaml', 'apiVersion: v2\nname: shop\n'],
    ['feed.json', '{"items": [{"title": "x"}]}'],
    ['output.json', 'this: is: what a tool printed when it failed'],
    ['values-prod.yaml', ''],
    ['kubelet.log', 'started'],
    ['version.json', '{"major": "1", "minor": "34", "gitVersion": "v1.34.3"}'],
    ['settings.json', '{"timeout": 30, "cacheUnauthorizedTTL": "30s"}'],
    ['tsconfig.json', '{\n  // Emit metadata, or not\n  "strict": true /* all items */\n}'],
  ])('skips %s with a note', async (name, content) => {
    const notes = new Notes()
    const folder = scratchFolder({ [name]: content, 'pods.yaml': stream })
    expect(names(await readDocuments([folder], notes))).toEqual(['a', 'b'])
    expect(notes.list()).toEqual([{ code: 'skipped-files', message: expect.stringContaining(name) }])
  })

  test.each([
    ['an error in place of a render', 'Error: chart requires kubeVersion: >=1.35\n'],
    ['a broken manifest', `${stream}  : [`],
    ['a manifest with a stray document', `${stream}---\nreplicas: 3\n`],
    ['a manifest that starts with a stray document', `replicas: 3\n---\n${stream}`],
    ['a Status', dump({ apiVersion: 'v1', kind: 'Status', status: 'Failure', code: 403 })],
  ])('does not skip %s', async (_, content) => {
    await expect(readDocuments([scratchFolder({ 'a.yaml': content })], new Notes())).rejects.toThrow(/a\.yaml:\d+: /)
  })
})

test('an empty render is refused beside a good one, and a template that is turned off is not', async () => {
  const folder = scratchFolder({ 'good.yaml': stream, 'failed.yaml': '' })
  for (const paths of [[folder], ['good.yaml', 'failed.yaml'].map((name) => join(folder, name))])
    await expect(readDocuments(paths, new Notes())).rejects.toThrow(/failed\.yaml: the file is empty/)
  const turnedOff = scratchFolder({ 'good.yaml': stream, 'off.yaml': '---\n# Source: shop/templates/hpa.yaml\n' })
  expect(names(await readDocuments([turnedOff], new Notes()))).toEqual(['a', 'b'])
})

describe('errors', () => {
  test.each([
    ['{"name": "apps"}', /input:1: expected a Kubernetes object/],
    ['kind: Pod\nspec:\n  a: 1\n b: 2\n', /input:4: invalid YAML: bad indentation/],
    [`${stream}---\nkind: Pod\n\tname: x\n`, /input:16: invalid YAML: tab/],
    ['kind: Pod\n{{- if .Values.x }}\nspec: {}\n', /Helm template/],
    ['{"kind": "List", "items": [\n{},\n{"a": 1\n"b": 2}]}', /input:4: invalid JSON: expected ','/],
    ['{"kind": "Pod",\n"a": }\n{}', /input:2: invalid JSON: expected a value/],
    ['apiVersion: v1\nkind: List\nitems: none\n', /input:3: items: expected a list/],
    ['```yaml\nkind: Pod\n```\n', /Markdown/],
    ['apiVersion:\u00a0v1\nkind: Pod\n', /no-break spaces/],
    ['{"kind": "List", "items": [], "items": [{}]}', /"items" comes twice/],
    ['PK\x03\x04\0\0', /binary data/],
  ])('say where and what: %j', async (content, message) => {
    await expect(read(content)).rejects.toThrow(message)
  })

  test.each([
    'password: *hunter2',
    'password: !hunter2 x',
    'password: !h!unter2 x',
    'password: "hunter2',
    'password: hunter2: x',
    '{"password": hunter2"]',
    '{"password": "hunter2" "x"}',
  ])('never quote a value: %s', async (content) => {
    const error = await read(content).catch((error) => error)
    expect(error.message).toMatch(/invalid/)
    expect(error.message).not.toMatch(/unter/)
  })

  test('name a path that cannot be read', async () => {
    const folder = scratchFolder()
    await expect(readDocuments([join(folder, 'x')], new Notes())).rejects.toThrow(/x: no such file/)
    await expect(readDocuments([folder], new Notes())).rejects.toThrow(/no YAML or JSON files/)
    await expect(readValue(folder)).rejects.toThrow(/found a folder/)
    await expect(readDocuments(['-', '-'], new Notes())).rejects.toThrow(/only once/)
  })
})

describe('readValue', () => {
  test('leaves a list whole, with its lines', async () => {
    const { value, source } = await readValue(scratchFile(json({ items: [{ at: 0 }] })))
    expect(value).toEqual({ items: [{ at: 0 }] })
    expect(source.lineOf(['items', 0, 'at'])).toBe(4)
  })

  test('wants exactly one document', async () => {
    await expect(readValue(scratchFile('# nothing\n'))).rejects.toThrow(/empty/)
    await expect(readValue(scratchFile('a: 1\n---\nb: 2\n'))).rejects.toThrow(/input:3: expected one document/)
  })
})

test('readBytes does not take bytes for text', async () => {
  expect([...(await readBytes(scratchFile(Buffer.of(0xff, 0xfe, 0))))]).toEqual([0xff, 0xfe, 0])
})
