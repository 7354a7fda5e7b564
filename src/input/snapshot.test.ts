import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { dump } from 'js-yaml'
import { expect, test } from 'vitest'
import { clusterObjects } from '../../bench/dump.js'
import { scratchFile, scratchFolder } from '../../test/scratch.js'
import { KEYS_UNKNOWN_ANNOTATION } from '../kube/annotations.js'
import { Notes } from '../kube/notes.js'
import { readCluster } from './read.js'
import { writeSnapshot } from './snapshot.js'

const object = (kind, name, fields, metadata) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, ...metadata },
  ...fields,
})
const note = { code: 'forbidden-kind', message: 'Listing limitranges is forbidden.' }
const cluster = [
  ...clusterObjects({ nodes: 3, pods: 12 }),
  object('Pod', 'no-status', { spec: {} }),
  object('Pod', 'hollow', { spec: {}, status: {} }),
  object('Pod', 'odd', { spec: { nodeName: 'a\t"b' }, status: {} }, { labels: JSON.parse('{"__proto__": "\\t"}') }),
  object('Pod', 'done', {
    spec: {},
    status: { conditions: [{ type: 'Ready', status: 'False', reason: 'PodCompleted' }] },
  }),
  object('Pod', 'leaving', { spec: {}, status: { phase: 'Running' } }, { deletionTimestamp: '2025-01-01T00:00:00Z' }),
  object('Pod', 'abroad', { spec: {}, status: { startTime: '2025-01-01T00:00:00+02:00' } }),
  object('Secret', 'unlisted', {}, { annotations: { [KEYS_UNKNOWN_ANNOTATION]: 'true' } }),
]

const read = (content, notes = new Notes()) => readCluster([scratchFile(content)], notes)

async function snapshotOf(objects, name = 'snapshot.json') {
  const resources = await read(JSON.stringify(objects))
  const path = join(scratchFolder(), name)
  await writeSnapshot(path, resources, new Notes([note]))
  return { resources, path, bytes: readFileSync(path) }
}

test.each([
  ['as written', (text) => text],
  ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['printed again', (text) => JSON.stringify(JSON.parse(text), null, 2)],
  ['as YAML with sorted keys', (text) => dump(JSON.parse(text), { sortKeys: true })],
])('reads back to the same resources and notes, %s', async (_, resave) => {
  const { resources, bytes } = await snapshotOf(cluster)
  const notes = new Notes()
  const again = await read(resave(bytes.toString()), notes)
  expect(again).toEqual(resources)
  expect(again.at(-1).object.data).toBeUndefined()
  expect(notes.list()).toEqual([note])
})

test('is a plain List, gzip by its name, and the same bytes for the same input', async () => {
  const { bytes } = await snapshotOf(cluster, 'snapshot.json.gz')
  const list = JSON.parse(gunzipSync(bytes))
  expect(list).toMatchObject({ apiVersion: 'v1', kind: 'List', items: { length: cluster.length } })
  expect((await snapshotOf(cluster, 'again.json.gz')).bytes).toEqual(bytes)
})

test('gives replicas the same objects for what they have in common', async () => {
  const pods = (await read((await snapshotOf(cluster)).bytes)).filter(({ kind }) => kind === 'Pod')
  const [first, second] = pods.map(({ object }) => object)
  expect(first.spec.nodeName).not.toBe(second.spec.nodeName)
  expect(first.spec.containers).toBe(second.spec.containers)
  expect(first.metadata.labels).toBe(second.metadata.labels)
})

test('holds no values, commands, managed fields or last-applied annotations', async () => {
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': 'hunter2' }
  const metadata = { annotations, managedFields: [{ manager: 'hunter2' }] }
  const command = ['hunter2']
  const spec = {
    containers: [
      { command, args: command, env: [{ name: 'A', value: 'hunter2' }], livenessProbe: { exec: { command } } },
    ],
  }
  const template = { metadata: { annotations }, spec }
  const { bytes, resources } = await snapshotOf([
    object('Pod', 'a', { spec, status: { message: 'hunter2' } }, metadata),
    object('Deployment', 'a', { apiVersion: 'apps/v1', spec: { template } }, metadata),
    object('ControllerRevision', 'a', { apiVersion: 'apps/v1', data: { spec: { template } } }, metadata),
    object('Secret', 'a', { data: { a: 'hunter2' }, stringData: { b: 'hunter2' } }, metadata),
    object('ConfigMap', 'a', { data: { a: 'hunter2' }, binaryData: { b: 'hunter2' } }, metadata),
  ])
  expect(resources).toHaveLength(5)
  expect(bytes.toString()).not.toMatch(/hunter2|managedFields/)
})

test('checks a line that was edited like any other', async () => {
  const text = (await snapshotOf(cluster)).bytes.toString().replace('"priority":0', '"priority":"high"')
  const line = text.split('\n').findIndex((line) => line.includes('"high"')) + 1
  await expect(read(text)).rejects.toMatchObject({ line, field: 'spec.priority' })
})

test('leaves the old file alone when writing fails', async () => {
  const { resources, path, bytes } = await snapshotOf(cluster)
  function* failing() {
    for (let round = 0; round < 50; round++) yield* resources
    throw new Error('interrupted')
  }
  await expect(writeSnapshot(path, failing(), new Notes())).rejects.toThrow('interrupted')
  expect(readFileSync(path)).toEqual(bytes)
  expect(readdirSync(dirname(path))).toEqual(['snapshot.json'])
  await expect(writeSnapshot(join(dirname(path), 'absent', 'x'), [], new Notes())).rejects.toThrow(
    /x: no such file or folder/,
  )
})

const version1 = readFileSync(new URL('../../test/fixtures/version-1.snapshot', import.meta.url), 'utf8')

test('a snapshot of version 1 keeps opening', async () => {
  const notes = new Notes()
  const resources = await read(version1, notes)
  expect(resources.map(({ kind }) => kind)).toEqual(['Node', 'Deployment', 'ReplicaSet', 'Pod', 'Pod'])
  expect(resources.map(({ object }) => object)).toEqual(JSON.parse(version1).items)
  expect(notes.list()).toEqual([note])
})

test('a newer version is refused before its items are read', async () => {
  const newer = version1
    .replace('snapshot-version":"1"', 'snapshot-version":"2"')
    .replace('"priority":0', '"priority":[]')
  await expect(read(newer)).rejects.toThrow(/format version 2.*upgrade stowage/)
})
