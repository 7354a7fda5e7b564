import { delimiter, dirname } from 'node:path'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { simulate } from '../../src/index.js'
import { findTarget } from '../../src/input/live/kubeconfig.js'
import { Notes } from '../../src/kube/notes.js'
import { readLiveCluster, snapshotLines } from '../fixtures/engine.js'
import { budget, job, nodes, object, pod } from '../fixtures/objects.js'
import { type ControlPlane, findProgram, startControlPlane, until } from './control-plane.js'

const POD = { apiVersion: 'v1', kind: 'Pod' }
const BUDGET = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' }
const SCALE = { scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' } }

let plane: ControlPlane

const create = (each, metadata = {}) =>
  plane.api.create({ ...each, metadata: { ...each.metadata, namespace: 'default', ...metadata } })

function define(group, kind, subresources) {
  const plural = `${kind.toLowerCase()}s`
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
  const versions = [{ name: 'v1', served: true, storage: true, schema, subresources }]
  const spec = { group, scope: 'Namespaced', names: { kind, plural }, versions }
  const definition = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.${group}`, { spec })
  return create(definition, { namespace: undefined })
}

/** Two Ready pods of an object of this kind, on `n1` and `n2`, under a budget that lets one be unavailable. */
async function runPair(apiVersion, kind, name, spec) {
  const owner = await until(`${kind} to be served`, () =>
    create(object(apiVersion, kind, name, { spec })).catch(() => false),
  )
  const ownerReferences = [{ apiVersion, kind, name, uid: owner.metadata.uid, controller: true }]
  for (const nodeName of ['n1', 'n2']) {
    const made = await create(pod(`${name}-${nodeName}`, { nodeName }), { labels: { app: name }, ownerReferences })
    const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] }
    await plane.api.request('PUT', `/api/v1/namespaces/default/pods/${made.metadata.name}/status`, { ...made, status })
  }
  await create(budget(name, { maxUnavailable: 1 }))
}

beforeAll(async () => {
  vi.stubEnv('PATH', [dirname(findProgram('kubectl')), process.env.PATH].join(delimiter))
  plane = await startControlPlane()
  for (const each of nodes(3)) await create(each, { namespace: undefined })
  await define('example.com', 'Flock', SCALE)
  await define('example.com', 'Herd', {})
  await define('postgresql.cnpg.io', 'Cluster', {})
  await runPair('example.com/v1', 'Flock', 'flock', { replicas: 2 })
  await runPair('example.com/v1', 'Herd', 'herd', { replicas: 2 })
  plane.startControllerManager({ controllers: ['disruption', 'job'] })
})
afterAll(() => plane?.stop())

async function read() {
  return readLiveCluster({ target: await findTarget(plane.kubeconfig) }, new Notes())
}

test('a budget blocks a drain exactly where the real controller allows no eviction', async () => {
  const budgets = await until('both budgets to have a status', async () => {
    const all = await plane.api.list(BUDGET, 'default')
    return all.every(({ status }) => status.conditions?.length) && all
  })
  expect(budgets.map(({ status }) => [status.disruptionsAllowed, status.conditions[0].reason])).toEqual([
    [1, 'SufficientPods'],
    [0, 'SyncFailed'],
  ])
  const cluster = [JSON.parse([...snapshotLines(await read(), [])].join(''))]
  expect(simulate({ cluster, steps: [{ drain: { node: 'n1' } }], fixes: false }).blocked).toEqual(['default/herd-n1'])
})

test("a live reading lists an operator's kind that is installed, and knows that the others are not", async () => {
  expect((await read()).provenance.kinds).toMatchObject({ PostgresCluster: 'listed', Rollout: 'absent' })
})

test("an Indexed Job's pods have the real controller's names and labels", async () => {
  const indexed = job('train', { completionMode: 'Indexed', completions: 2, parallelism: 2 })
  await create(indexed)
  const real = await until('the pods to be made', async () => {
    const all = (await plane.api.list(POD, 'default')).filter(({ metadata }) => metadata.labels.app === 'train')
    return all.length === 2 && all
  })
  const label = 'batch.kubernetes.io/job-completion-index'
  const spec = { minAvailable: 1, selector: { matchLabels: { [label]: '1' } } }
  const steps = [{ apply: [indexed, object('policy/v1', 'PodDisruptionBudget', 'second', { spec })] }]
  const drains = ['n1', 'n2'].map((node) => ({ at: 60, drain: { node } }))
  const { blocked } = simulate({ cluster: nodes(2), steps: [...steps, ...drains], fixes: false })
  const withoutSuffix = (name) => name.replace(/^default\/|-\w+$/g, '')
  const selected = real.filter(({ metadata }) => metadata.labels[label] === '1')
  expect(blocked.map(withoutSuffix)).toEqual(selected.map(({ metadata }) => withoutSuffix(metadata.name)))
  expect(selected).toHaveLength(1)
})
