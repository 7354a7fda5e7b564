import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import { dump } from 'js-yaml'
import { describe, expect, test } from 'vitest'
import { clusterObjects } from '../../bench/dump.js'
import { readCluster, snapshotLines } from '../../test/fixtures/engine.js'
import { resizing, unschedulable } from '../../test/fixtures/incidents.js'
import { KEY } from '../../test/fixtures/objects.js'
import { scratchFile, scratchFolder } from '../../test/scratch.js'
import { Notes } from '../kube/notes.js'
import { KEYS_UNKNOWN_ANNOTATION } from '../kube/well-known.js'
import { REGISTRY } from '../registry.js'
import { writeSnapshot } from './snapshot.js'
import { SnapshotKey } from './snapshot-key.js'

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
  object('Pod', 'waiting', { spec: {}, status: unschedulable('03:00', 'claim "a\tb" \\ not found') }),
  object('Pod', 'growing', {
    spec: { nodeName: 'n1' },
    status: { ...resizing(1, 'Deferred', 'no room'), resize: 'Deferred' },
  }),
  object('Pod', 'leaving', { spec: {}, status: { phase: 'Running' } }, { deletionTimestamp: '2025-01-01T00:00:00Z' }),
  object('Pod', 'abroad', { spec: {}, status: { startTime: '2025-01-01T00:00:00+02:00' } }),
  object('Secret', 'unlisted', {}, { annotations: { [KEYS_UNKNOWN_ANNOTATION]: 'true' } }),
]

const key = new SnapshotKey(KEY, { file: 'key' })
const read = (content, notes = new Notes(), snapshotKey = key) =>
  readCluster([scratchFile(content)], notes, { snapshotKey })

async function snapshotOf(objects, name = 'snapshot.json') {
  const reading = await read(JSON.stringify(objects))
  const path = join(scratchFolder(), name)
  await writeSnapshot(path, snapshotLines(reading, [note], key))
  return { ...reading, path, bytes: readFileSync(path) }
}

test.each([
  ['as written', (text) => text],
  ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['printed again', (text) => JSON.stringify(JSON.parse(text), null, 2)],
  ['as YAML with sorted keys', (text) => dump(JSON.parse(text), { sortKeys: true })],
])('reads back to the same entries and notes, %s', async (_, resave) => {
  const { entries, provenance, bytes } = await snapshotOf(cluster)
  const notes = new Notes()
  const again = await read(resave(bytes.toString()), notes)
  expect(again).toEqual({
    entries: entries.map(({ document: _whole, ...entry }) => entry),
    provenance,
    registry: REGISTRY,
  })
  expect(again.entries.at(-1).object.data).toBeUndefined()
  expect(notes.list()).toEqual([note])
})

test('is a plain List, gzip by its name, and the same bytes for the same input', async () => {
  const { bytes } = await snapshotOf(cluster, 'snapshot.json.gz')
  const list = JSON.parse(gunzipSync(bytes))
  expect(list).toMatchObject({ apiVersion: 'v1', kind: 'List', items: { length: cluster.length + 1 } })
  expect((await snapshotOf(cluster, 'again.json.gz')).bytes).toEqual(bytes)
})

test('gives replicas the same objects for what they have in common', async () => {
  const pods = (await read((await snapshotOf(cluster)).bytes)).entries.filter(({ kind }) => kind === 'Pod')
  const [first, second] = pods.map(({ object }) => object)
  expect(first.spec.nodeName).not.toBe(second.spec.nodeName)
  expect(first.spec.containers).toBe(second.spec.containers)
  expect(first.metadata.labels).toBe(second.metadata.labels)
})

test('holds no values, commands or last-applied annotations', async () => {
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': 'hunter2' }
  const metadata = { annotations, managedFields: [{ manager: 'hunter2' }] }
  const command = ['hunter2']
  const spec = {
    containers: [
      { command, args: command, env: [{ name: 'A', value: 'hunter2' }], livenessProbe: { exec: { command } } },
    ],
  }
  const template = { metadata: { annotations }, spec }
  const { bytes, entries } = await snapshotOf([
    object('Pod', 'a', { spec, status: { message: 'hunter2' } }, metadata),
    object('Deployment', 'a', { apiVersion: 'apps/v1', spec: { template } }, metadata),
    object('ControllerRevision', 'a', { apiVersion: 'apps/v1', data: { spec: { template } } }, metadata),
    object('Secret', 'a', { data: { a: 'hunter2' }, stringData: { b: 'hunter2' } }, metadata),
    object('ConfigMap', 'a', { data: { a: 'hunter2' }, binaryData: { b: 'hunter2' } }, metadata),
  ])
  expect(entries).toHaveLength(5)
  expect(bytes.toString()).not.toMatch(/hunter2|managedFields/)
})

test('checks a line that was edited like any other', async () => {
  const text = (await snapshotOf(cluster)).bytes.toString().replace('"priority":0', '"priority":"high"')
  const line = text.split('\n').findIndex((line) => line.includes('"high"')) + 1
  await expect(read(text)).rejects.toMatchObject({ line, field: 'spec.priority' })
})

test('leaves the old file alone when writing fails', async () => {
  const { path, bytes } = await snapshotOf(cluster)
  function* failing() {
    for (let round = 0; round < 50; round++) yield bytes.toString()
    throw new Error('interrupted')
  }
  await expect(writeSnapshot(path, failing())).rejects.toThrow('interrupted')
  expect(readFileSync(path)).toEqual(bytes)
  expect(readdirSync(dirname(path))).toEqual(['snapshot.json'])
  await expect(writeSnapshot(join(dirname(path), 'absent', 'x'), [])).rejects.toThrow(/x: no such file or folder/)
})

test('refuses another key, and opens without one, though without its digests', async () => {
  const { bytes, entries } = await snapshotOf(cluster)
  await expect(read(bytes, new Notes(), new SnapshotKey('0'.repeat(64), {}))).rejects.toThrow(/another key/)
  const keyless = await readCluster([scratchFile(bytes)], new Notes())
  expect(keyless.entries).toEqual(entries.map(({ kind, definition, object }) => ({ kind, definition, object })))
  expect(() => new SnapshotKey('hunter2', { file: 'key' })).toThrow(
    /^key: expected a key of 64 hex digits, as from: openssl rand -hex 32$/,
  )
})

const fixture = (version) =>
  readFileSync(new URL(`../../test/fixtures/version-${version}.snapshot`, import.meta.url), 'utf8')

describe('the file that is there already', () => {
  test.each([
    ['a dump', JSON.stringify({ apiVersion: 'v1', kind: 'List', metadata: {}, items: cluster })],
    ['a dump as gzip', gzipSync(JSON.stringify(cluster))],
    ['a kubeconfig', 'apiVersion: v1\nkind: Config\n'],
    ['a page about snapshots', 'The annotation stowage.dev/snapshot-version holds the version.'],
    ['binary', Buffer.from([0, 255, 0, 1])],
  ])('stays if it is %s', async (_, content) => {
    const path = scratchFile(content)
    await expect(writeSnapshot(path, ['new'])).rejects.toThrow(/is no snapshot, so it is not replaced/)
    expect(readFileSync(path)).toEqual(Buffer.from(content))
  })

  test.each([
    ['empty', ''],
    ['a snapshot of version 1', fixture(1)],
    ['a snapshot as gzip', gzipSync(fixture(2))],
  ])('is replaced, and its mode kept, if it is %s', async (_, content) => {
    const path = scratchFile(content)
    chmodSync(path, 0o640)
    await writeSnapshot(path, ['new'])
    expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual(['new', 0o640])
  })
})

test('a new file is for its owner alone', async () => {
  expect(statSync((await snapshotOf(cluster)).path).mode & 0o777).toBe(0o600)
})

test('versions 1 and 2 of one cluster open to the same objects and digests', async () => {
  const notes = new Notes()
  const [first, second] = [await read(fixture(1), notes), await read(fixture(2))]
  expect(first.entries.map(({ kind }) => kind)).toEqual(['Node', 'Deployment', 'ReplicaSet', 'Pod', 'Pod'])
  expect(first.entries).toEqual(second.entries)
  expect(second.entries.map(({ object }) => object)).toEqual(JSON.parse(fixture(2)).items.slice(0, -1))
  const stripped = JSON.parse(fixture(1)).items[1].spec.template.metadata.annotations
  expect(first.entries[1].digests).toMatchObject([
    { spec: expect.stringContaining(stripped['stowage.dev/spec-digest']) },
  ])
  expect(notes.list()).toEqual([note])
  for (const { provenance } of [first, second])
    expect(provenance).toMatchObject({ source: 'live', kinds: { LimitRange: 'forbidden' } })
})

test('keeps what the scheduler and the kubelet said of a pod that waits, and no other message', async () => {
  const conditions = ['Ready', 'PodScheduled'].map((type) => ({ type, status: 'False', message: 'chatter' }))
  const placed = object('Pod', 'placed', { spec: { nodeName: 'n1' }, status: { conditions } })
  const text = (await snapshotOf([...cluster, placed])).bytes.toString()
  expect(text).toContain('not found')
  expect(text).toContain('no room')
  expect(text).not.toContain('chatter')
})

test('one that kept no such message says so, also after it is saved again', async () => {
  const { bytes, provenance } = await snapshotOf(cluster)
  const older = await snapshotOf(JSON.parse(bytes.toString().replace('"status.conditions.message",', '')))
  expect(provenance.lacksSchedulerMessages).toBeUndefined()
  expect((await read(older.bytes)).provenance.lacksSchedulerMessages).toBe(true)
})

test('the header says when and where it was taken, and what was kept', async () => {
  const { provenance, ...reading } = await read(fixture(2))
  const { metadata } = JSON.parse([...snapshotLines({ ...reading, provenance }, [])].join(''))
  expect(metadata).toMatchObject({
    annotations: { 'stowage.dev/snapshot-version': '2' },
    takenAt: '2025-01-01T00:00:00.000Z',
    context: 'prod',
    cluster: { name: 'prod-eu' },
    serverVersion: 'v1.34.3',
    kinds: { Pod: 'listed', LimitRange: 'forbidden', Queue: 'absent' },
    kept: { fields: { PodSpec: expect.arrayContaining(['nodeSelector', 'containers.image']) } },
  })
  expect(metadata.kept.fields.PodSpec).not.toContain('containers.args')
})

test('a newer version is refused before its items are read', async () => {
  const newer = fixture(2)
    .replace('snapshot-version":"2"', 'snapshot-version":"3"')
    .replace('"priority":0', '"priority":[]')
  await expect(read(newer)).rejects.toThrow(/format version 3.*upgrade stowage/)
})
