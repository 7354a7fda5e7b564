import { readFileSync } from 'node:fs'
import { createContext, runInContext } from 'node:vm'
import { build } from 'esbuild'
import { loadAll } from 'js-yaml'
import { describe, expect, test } from 'vitest'
import { cluster, large, node, refused, small } from '../../test/fixtures/shop.js'
import * as library from '../index.js'

const stowage = { ...library }
const { check, InputError, plan, simulate, survive, why } = stowage

function frozen(value) {
  if (typeof value === 'object') Object.values(Object.freeze(value)).forEach(frozen)
  return value
}

test('exports just what is documented', () => {
  const questions = ['plan', 'why', 'diff', 'simulate', 'survive', 'fit', 'check', 'capacity', 'shrink', 'drainOrder']
  const tolerations = [
    'parseTolerations',
    'validateToleration',
    'tolerationWarnings',
    'tolerates',
    'convertTolerations',
  ]
  const briefs = ['Why', 'Simulation', 'Survive', 'Fit', 'Diff', 'Clusters', 'Capacity', 'Shrink', 'DrainOrder'].map(
    (result) => `brief${result}`,
  )
  expect(new Set(Object.keys(stowage))).toEqual(
    new Set([...questions, 'replay', ...briefs, 'briefReplay', ...tolerations, 'deviceEvictionTime', 'InputError']),
  )
})

test.each([
  ['plan', { changes: [large], nodePools: [{ name: 'more', template: node('new', 'a'), maxSize: 1 }], trials: 2 }],
  ['why', { changes: [large] }],
  ['simulate', { steps: [{ drain: { node: 'a-1' } }, { at: 5, apply: [small] }, { at: '1m', delete: [small] }] }],
  ['survive', { changes: [small], each: 'zone' }],
  ['fit', { changes: [large], addNode: node('new', 'a') }],
  ['check', { changes: [refused] }],
])('%s changes none of its inputs, and gives plain JSON', (question, options) => {
  const result = stowage[question](frozen(structuredClone({ cluster, ...options })))
  expect(result).toStrictEqual(JSON.parse(JSON.stringify(result)))
})

describe('objects', () => {
  const nodes = cluster.filter(({ kind }) => kind === 'Node')
  const fitsOn = (objects) => stowage.fit({ cluster: objects, changes: [large] }).fits

  test('may stand in Lists, whose items need no kind', () => {
    const items = nodes.map(({ apiVersion, kind, ...rest }) => rest)
    expect(fitsOn([{ apiVersion: 'v1', kind: 'NodeList', items }])).toBe(4)
    expect(fitsOn([{ kind: 'List', items: nodes }])).toBe(4)
  })

  test('may hold Dates and undefined, as those of API clients do', () => {
    const metadata = { name: 'a', creationTimestamp: new Date(0), labels: { absent: undefined } }
    expect(fitsOn([{ ...nodes[0], metadata }])).toBe(2)
  })

  test("keep a snapshot's notes", () => {
    const notes = [{ code: 'forbidden', message: 'Listing budgets is forbidden.' }]
    const metadata = { annotations: { 'stowage.dev/snapshot-version': '1' }, notes }
    expect(why({ cluster: [{ kind: 'List', metadata, items: nodes }] }).notes).toEqual(notes)
  })
})

test('fixes can be turned off', () => {
  expect(why({ cluster, changes: [large] }).pods[0].fixes).not.toEqual([])
  expect(why({ cluster, changes: [large], fixes: false }).pods[0].fixes).toEqual([])
})

const cyclic = { ...small, status: {} }
cyclic.status = cyclic
const changes = [small]

test.each([
  [() => plan(), 'plan(): expected an object of options, found nothing'],
  [() => plan({ cluster }), 'plan(): changes: expected a list of Kubernetes objects, found nothing'],
  [() => plan({ cluster, changes: [] }), 'changes: there is nothing to apply'],
  [() => plan({ cluster, changes, nodepools: [] }), 'plan(): nodepools: unknown option; did you mean "nodePools"?'],
  [() => plan({ cluster, chnages: changes }), 'plan(): chnages: unknown option; did you mean "changes"?'],
  [() => plan({ cluster, changes, allow: ['outage', 'all'] }), 'plan(): allow[1]: expected one of '],
  [() => plan({ cluster, changes, seed: -1 }), 'plan(): seed: expected a whole number from 0, found the number -1'],
  [() => plan({ cluster, changes, startup: -1 }), 'plan(): startup: expected a number of seconds'],
  [() => plan({ cluster, changes, fixes: null }), 'plan(): fixes: expected true or false, found nothing'],
  [() => plan({ cluster, changes, snapshotKey: 0xabcn }), /snapshotKey: expected a string, found a bigint$/],
  [() => plan({ cluster, changes, startup: '5m' }), 'plan(): startup: expected a number of seconds, found "5m"'],
  [() => plan({ cluster, changes, now: new Date('never') }), 'plan(): now: expected a valid Date'],
  [() => plan({ cluster, changes, trials: 0.5 }), 'plan(): trials: expected a whole number from 1'],
  [() => plan({ cluster, changes, nodePools: [{ name: 'a' }] }), 'nodePools: pools[0].maxSize: expected'],
  [() => plan({ cluster, changes: [small, cyclic] }), 'changes[1]: nested deeper than the limit'],
  [() => plan({ cluster, changes: ['kind: Pod'] }), 'changes[0]: expected a map'],
  [() => why({ cluster: [{ kind: 'List', items: [{ kind: 'Node' }] }] }), 'cluster[0].items[0]: apiVersion: expected'],
  [() => why({ cluster, names: 'web' }), 'why(): names: expected a list'],
  [() => simulate({ cluster, steps: [{ drain: {} }] }), 'drain: expected either node or selector'],
  [() => survive({ cluster, each: 'zone', by: 'fire' }), 'survive(): by: expected one of fail, drain, found "fire"'],
  [() => stowage.fit({ cluster, changes, addNode: 3 }), 'fit(): addNode: expected a Node or the name of one'],
  [
    () => check({ changes, strict: true }),
    'unknown option; the options are allow, failOn, kinds, snapshotKey, kubeVersion, featureGates, changes, cluster',
  ],
  [() => stowage.convertTolerations({}, { to: 'gke' }), 'convertTolerations(): to: expected one of pod, device'],
  [() => stowage.validateToleration({}), 'validateToleration(): dialect: expected one of'],
  [() => stowage.deviceEvictionTime({ key: 'a', effect: 'NoExecute' }, []), 'now: expected a valid Date'],
])('a mistake is an InputError that says where (%#)', (call, message) => {
  expect(call).toThrow(InputError)
  expect(call).toThrow(message)
})

test('the toleration functions work together', () => {
  const [toleration] = stowage.parseTolerations({ key: 'gpu', key_operator: 2 })
  const taint = { key: 'gpu', value: 'a100', effect: 'NoExecute', timeAdded: '2026-01-01T00:00:00Z' }
  const timed = { ...toleration, tolerationSeconds: 60 }
  expect(stowage.tolerates(toleration, taint)).toBe(true)
  expect(stowage.validateToleration(timed, 'pod')).toMatchObject([{ path: ['effect'] }])
  expect(stowage.tolerationWarnings(timed, 'device')).toMatchObject([{ rule: 'idle-seconds' }])
  expect(stowage.deviceEvictionTime(taint, [{ ...timed, effect: 'NoExecute' }], new Date())).toEqual(
    new Date('2026-01-01T00:01:00Z'),
  )
  expect(stowage.parseTolerations(stowage.convertTolerations(toleration, { to: 'gke-proto' }).converted)).toEqual([
    toleration,
  ])
})

test('bundles for a browser, and answers the same with nothing of Node', async () => {
  // For a browser, esbuild refuses any import of Node's modules.
  const { outputFiles } = await build({
    entryPoints: ['src/index.ts'],
    bundle: true,
    platform: 'browser',
    globalName: 'stowage',
    write: false,
  })
  const page = createContext({ TextEncoder, TextDecoder, structuredClone })
  runInContext(outputFiles[0].text, page)
  const gpus = loadAll(readFileSync('examples/unhealthy-gpu/cluster.yaml', 'utf8'))
  for (const [question, options] of [
    ['plan', { cluster: gpus, changes: loadAll(readFileSync('examples/unhealthy-gpu/train.yaml', 'utf8')) }],
    ['why', { cluster }],
    ['survive', { cluster, each: 'node' }],
    ['fit', { cluster, changes }],
    ['check', { changes: [refused] }],
  ]) {
    const answer = runInContext(`JSON.stringify(stowage.${question}(${JSON.stringify(options)}))`, page)
    expect(JSON.parse(answer)).toEqual(stowage[question](options))
  }
})

test('check reads the Helm hooks that an install never runs', () => {
  const metadata = { name: 'migrate', annotations: { 'helm.sh/hook': 'pre-upgrade' } }
  const spec = { containers: [{ name: 'app', image: 'app' }], tolerations: [{ operator: 'Exist' }] }
  const { ok, findings } = check({ changes: [{ apiVersion: 'v1', kind: 'Pod', metadata, spec }] })
  expect([ok, findings[0].name]).toEqual([false, 'migrate'])
})
