import { join } from 'node:path'
import { dump } from 'js-yaml'
import { expect, test } from 'vitest'
import { readCluster } from '../../test/fixtures/engine.js'
import { scratchFolder } from '../../test/scratch.js'
import { Notes } from '../kube/notes.js'

const containers = [{ name: 'web' }]
const template = { spec: { containers } }
const inNamespace = (namespace, fields, name = 'web') => ({ metadata: { name, namespace }, ...fields })
const pod = inNamespace('shop', { spec: { containers } })
const node = { metadata: { name: 'a' }, status: { allocatable: { cpu: '1' } } }
const deployment = inNamespace('shop', { spec: { replicas: 1, selector: {}, template } })

async function read(name, content, notes = new Notes()) {
  const folder = scratchFolder({ [name]: typeof content === 'string' ? content : JSON.stringify(content) })
  return (await readCluster([join(folder, name)], notes)).entries
}

test.each([
  ['resources/ns/shop/Pods.json', [pod], 'Pod'],
  ['resources/cluster/Nodes.json', [node], 'Node'],
  ['shop/pods.json', { metadata: { resourceVersion: '1' }, items: [pod] }, 'Pod'],
  ['shop/pods.yaml', dump({ items: [pod], metadata: {} }), 'Pod'],
  ['nodes.json', { apiVersion: 'v1', kind: 'List', items: [{ ...node, kind: '' }] }, 'Node'],
  ['pods/shop.json', [pod], 'Pod'],
  ['pods/shop/web.json', pod, 'Pod'],
  ['shop-pods.json', [pod], 'Pod'],
  ['apps_v1_deployments.json', [deployment], 'Deployment'],
  ['deployments.apps/shop.json', [deployment], 'Deployment'],
  ['ReplicaSets.json', [deployment], 'ReplicaSet'],
  ['DaemonSets.json', [inNamespace('shop', { spec: { selector: {}, template, templateGeneration: 1 } })], 'DaemonSet'],
  ['Jobs.json', [inNamespace('shop', { spec: { template } })], 'Job'],
  ['pvcs/shop.json', [inNamespace('shop', { spec: { volumeName: 'a' } })], 'PersistentVolumeClaim'],
  ['storage-classes.json', [{ metadata: { name: 'a' }, provisioner: 'b' }], 'StorageClass'],
  ['core_v1_services.json', [inNamespace('shop', { spec: { selector: {} } })], 'Service'],
  ['deployments/jobs.json', [inNamespace('jobs', { spec: { template } })], 'Deployment'],
  ['ns/jobs/Deployments.json', [inNamespace('jobs', { spec: { template } })], 'Deployment'],
  ['shop/pods.json', [inNamespace('shop', { spec: { containers } }, 'pods')], 'Pod'],
  ['a.json', [{ ...pod, metadata: { ...pod.metadata, selfLink: '/api/v1/namespaces/shop/pods/web' } }], 'Pod'],
  ['a.json', { kind: 'PodList', items: [pod] }, 'Pod'],
])('%s gives its objects their kind (%#)', async (name, content, kind) => {
  const notes = new Notes()
  expect((await read(name, content, notes)).map((entry) => entry.kind)).toEqual([kind])
  expect(notes.list()).toEqual([{ code: 'assumed-kinds', message: expect.stringContaining(name) }])
})

test.each([
  ['a name that says nothing', 'cluster.json', pod],
  ['a name of two kinds that both fit', 'deployments-and-replicasets.json', deployment],
  ['the metrics of nodes', 'nodes.json', { metadata: { name: 'a' }, usage: { cpu: '1' } }],
  ["an add-on's nodes", 'nodes.json', inNamespace('storage', { spec: {} })],
  ['pods among nodes', 'nodes.json', pod],
  ['Services named as pods', 'pods.json', inNamespace('shop', { spec: { selector: {}, ports: [] } })],
  ['pods named as Services', 'services.json', pod],
  ['APIServices', 'api-services.json', { metadata: { name: 'v1.apps' }, spec: { group: 'apps' } }],
  ['a StatefulSet', 'deployments.json', { ...deployment, spec: { ...deployment.spec, serviceName: 'db' } }],
  ['another API group', 'deployments.json', { ...deployment, apiVersion: 'example.com/v1' }],
  ["the Python client's field names", 'pods.json', { ...pod, api_version: null, spec: { containers, node_name: 'a' } }],
])('no kind is guessed for %s', async (_, name, object) => {
  await expect(read(name, [object])).rejects.toThrow(/\.json:1: the object has no kind/)
})

test('a page without a kind is not ended by the list of another file', async () => {
  const folder = scratchFolder({
    'nodes.json': JSON.stringify({ metadata: { continue: 'more' }, items: [node] }),
    'pods.json': JSON.stringify({ metadata: {}, items: [pod] }),
  })
  await expect(readCluster([folder], new Notes())).rejects.toThrow(/nodes\.json.*one page of a longer list/)
})
