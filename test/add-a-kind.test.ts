// The worked example of docs/architecture.md: one file, and one line in the list of integrations.
import { readFileSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { check, fit as countFits, plan, simulate, survive, why } from '../src/index.js'
import {
  apart,
  budget,
  container,
  doubtCodes,
  KEY,
  node,
  nodes,
  nodesOf,
  object,
  ownedBy,
  placed,
  pod,
  podSpec,
  snapshotText,
  snapshotted,
  timeline,
  withMetadata,
} from './fixtures/objects.js'

vi.mock('../src/integrations/index.js', async (original) => {
  const { WORKER_POOLS } = await import('./fixtures/worker-pool.js')
  return { INTEGRATIONS: [...(await original()).INTEGRATIONS, WORKER_POOLS] }
})

const labels = { app: 'crunch' }
const pool = (size, spec = {}) =>
  object('example.com/v1', 'WorkerPool', 'crunch', {
    spec: { size, worker: { metadata: { labels }, spec: podSpec(spec) } },
  })

function running(spec, ...nodeNames) {
  const owner = pool(nodeNames.length, spec)
  const worker = (nodeName, at) =>
    placed(ownedBy(owner, withMetadata(pod(`crunch-w${at}`, spec), { labels })), nodeName)
  return [owner, ...nodeNames.map(worker)]
}

test('the docs show the file that is tested', () => {
  const file = readFileSync('test/fixtures/worker-pool.ts', 'utf8').replace(/^import .*\n+/gm, '')
  expect(readFileSync('docs/architecture.md', 'utf8')).toContain(file.replace('../../src/', '../../'))
})

test('plan places its pods', () => {
  const result = plan({ cluster: nodes(3), changes: [pool(3, apart('crunch'))] })
  expect(nodesOf(result)).toEqual(['n1', 'n2', 'n3'])
  expect(result).toMatchObject({ ok: true, workloads: [{ kind: 'WorkerPool', change: 'new', desired: 3, placed: 3 }] })
})

test.each([
  [undefined, 'unchanged', 2],
  [1, 'changed', 1],
  [3, 'changed', 3],
])('applied with size %s over a size of 2, it is %s and has %i pods', (size, change, count) => {
  const { workloads } = plan({ cluster: [...nodes(2), ...running({}, 'n1', 'n2')], changes: [pool(size)] })
  expect(workloads).toMatchObject([{ change, desired: count, placed: count }])
})

test.each([
  [2, false],
  [3, true],
])('with %i nodes, survive says %s, and has no doubt about its controller', (count, ok) => {
  const result = survive({ cluster: [...nodes(count), ...running(apart('crunch'), 'n1', 'n2')], each: 'node' })
  expect(result).toMatchObject({ ok, doubts: [] })
  expect(result.weakest.map(({ workload }) => workload)).toEqual(ok ? [] : ['WorkerPool default/crunch'])
})

test('a budget takes its size from it', () => {
  const cluster = [...nodes(3), ...running({}, 'n1', 'n1'), budget('crunch', { maxUnavailable: 1 })]
  const result = simulate({ cluster, steps: [{ drain: { node: 'n1' } }] })
  expect(timeline(result, 'Evicted')).toEqual(['0 Evicted crunch-w0 n1', '10 Evicted crunch-w1 n1'])
})

test('deleting it deletes its pods', () => {
  const result = simulate({ cluster: [...nodes(1), ...running({}, 'n1')], steps: [{ delete: [pool(1)] }] })
  expect(timeline(result)).toEqual(['0 Deleted crunch-w0 n1'])
})

test('fit counts its replicas', () => {
  expect(countFits({ cluster: nodes(2, { cpu: 5 }), changes: [pool(1, { cpu: 2 })] })).toMatchObject({
    fits: 4,
    ok: true,
  })
})

test('why finds it by its short name', () => {
  const { pods } = why({ cluster: [...nodes(1), ...running({ cpu: 9 }, undefined)], names: ['wp/crunch'] })
  expect(pods).toMatchObject([{ name: 'crunch-w0', verdict: 'pending' }])
})

test('check warns at the place of its template', () => {
  const { findings } = check({ changes: [pool(1, { tolerations: [{ operator: 'Exists' }] })] })
  expect(findings).toMatchObject([{ code: 'wildcard-toleration', field: 'spec.worker.spec.tolerations[0]' }])
})

test('a snapshot keeps it without its env values, and with a key tells whether they change', () => {
  const withMode = (value) => container({ env: [{ name: 'MODE', value }] })
  const cluster = [...nodes(2), ...running(withMode('hunter2'), 'n1')]
  const changeTo = (value) =>
    plan({ cluster: snapshotted(cluster, { key: KEY }), snapshotKey: KEY, changes: [pool(1, withMode(value))] })
      .workloads[0].change
  expect(snapshotText(cluster)).not.toContain('hunter2')
  expect(['hunter2', 'other'].map(changeTo)).toEqual(['unchanged', 'changed'])
  expect(survive({ cluster: snapshotted(cluster), each: 'node' })).toEqual(survive({ cluster, each: 'node' }))
})

test('it is in doubt if it could not be listed', () => {
  const [, ...pods] = running({}, 'n1')
  const cluster = snapshotted([...nodes(2), ...pods], { source: 'live', kinds: { WorkerPool: 'forbidden' } })
  expect(doubtCodes(survive({ cluster, each: 'node' }))).toContain('forbidden-kind')
})

test('a fix patches its template, or its size', () => {
  const cluster = [node('n1', { taints: [{ key: 'batch', effect: 'NoSchedule' }] }), node('n2')]
  const [{ fixes }] = plan({ cluster, changes: [pool(2, apart('crunch'))] }).workloads
  expect(fixes.find(({ patches }) => patches.length > 0).patches).toMatchObject([
    { apiVersion: 'example.com/v1', kind: 'WorkerPool', patch: [{ op: 'add', path: '/spec/worker/spec/tolerations' }] },
  ])
  const pinned = { ...apart('crunch'), nodeName: 'n2', cpu: 3 }
  // With a second node there are three better fixes than scaling down.
  const [crowded] = plan({ cluster: [node('n2')], changes: [pool(2, pinned)] }).workloads
  const patches = crowded.fixes.flatMap((fix) => fix.patches)
  expect(patches.flatMap(({ patch }) => patch)).toContainEqual({ op: 'replace', path: '/spec/size', value: 1 })
})
