import { expect, test } from 'vitest'
import {
  changing,
  container,
  deployment,
  dumped,
  KEY,
  node,
  nodes,
  object,
  planned,
  quota,
  simulated,
  snapshotted,
  stored,
  withMetadata,
  without,
} from '../../../test/fixtures/objects.js'

const IMAGE = 'spec.template.spec.containers[app].image'
const web = [nodes(2), stored(deployment('web', 2), 'n1', 'n2')].flat()
const withEnv = (value) => deployment('web', 1, container({ env: [{ name: 'TOKEN', value }], args: [value] }))
const secret = (stringData) => object('v1', 'Secret', 'login', { stringData })
const ingress = object('networking.k8s.io/v1', 'Ingress', 'web')
const changed = (path, from, to) => ({ path, change: 'changed', from, to })

test.each([
  ['a new object', web, quota({ pods: 9 }), { kind: 'ResourceQuota', action: 'created' }],
  [
    'a new image',
    web,
    deployment('web', 2, { image: 'app:2' }),
    { restarts: true, fields: [changed(IMAGE, 'app:1', 'app:2')] },
  ],
  ['more replicas', web, deployment('web', 3), { action: 'changed', fields: [changed('spec.replicas', 2, 3)] }],
  [
    'a dump without the owner',
    without(web, 'Deployment'),
    deployment('web', 3),
    { fields: [changed('spec.replicas', 2, 3)] },
  ],
  [
    'a hidden value',
    [nodes(1), stored(withEnv('a'), 'n1')],
    withEnv('b'),
    { restarts: true, fields: [{ path: 'spec.template.spec' }] },
  ],
  [
    'a new key',
    [web, secret({ a: 'x' })],
    secret({ a: 'x', b: 'y' }),
    { fields: [{ path: 'data.b', change: 'added' }] },
  ],
  ['a Secret with the same keys', [web, secret({ a: 'x' })], secret({ a: 'y' }), { action: 'unknown' }],
  ['a kind that the dump lacks', dumped(web), ingress, { action: 'unknown' }],
  [
    'a template that a snapshot has stripped',
    snapshotted([nodes(1), stored(withEnv('a'), 'n1')]),
    withEnv('a'),
    { action: 'unknown' },
  ],
])('the changes have one object for %s', (_, cluster, change, expected) => {
  expect(planned(cluster, change).changes.objects).toMatchObject([expected])
})

test('a deleted workload is one change, without what its controller made', () => {
  expect(simulated(web, { delete: [deployment('web')] }).changes).toMatchObject({
    objects: [{ kind: 'Deployment', action: 'deleted' }],
    requests: [{ resource: 'cpu', before: 2000, after: 0 }],
  })
})

test("the server's defaults and spelling are no change", () => {
  const strategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%', maxUnavailable: '25%' } }
  const defaulted = changing(web, 'web', () =>
    deployment('web', 2, { cpu: '1000m', schedulerName: 'default-scheduler' }, { strategy }),
  )
  expect(planned([defaulted, quota({ cpu: '9000m' })], [deployment('web', 2), quota({ cpu: 9 })]).changes).toEqual({
    objects: [],
    unchanged: 2,
    requests: [],
    pools: [],
  })
})

test('a snapshot with its key shows what its dump does', () => {
  const cluster = [nodes(1), stored(withEnv('a'), 'n1')]
  const fromSnapshot = planned(snapshotted(cluster, { key: KEY }), withEnv('b'), { snapshotKey: KEY })
  expect(fromSnapshot.changes).toEqual(planned(cluster, withEnv('b')).changes)
})

test('no env, argument or Secret value is in the changes', () => {
  const cluster = [nodes(1), stored(withEnv('hunter1'), 'n1'), secret({ a: 'hunter1' })]
  expect(JSON.stringify(planned(cluster, [withEnv('hunter2'), secret({ b: 'hunter2' })]))).not.toContain('hunter')
})

test('only the pools that a change touches are listed, with their extended resources', () => {
  const POOL = 'cloud.google.com/gke-nodepool'
  const gpuNode = node('g1', { labels: { [POOL]: 'gpu' } })
  gpuNode.status.allocatable['nvidia.com/gpu'] = 4
  const train = deployment('train', 3, container({ resources: { limits: { 'nvidia.com/gpu': 1 } } }))
  const { requests, pools } = planned([nodes(1), gpuNode], train).changes
  expect(requests).toEqual([{ resource: 'nvidia.com/gpu', before: 0, after: 3 }])
  expect(pools).toMatchObject([{ selector: `${POOL}=gpu`, nodes: 1 }])
  expect(pools[0].resources.at(-1)).toEqual({ resource: 'nvidia.com/gpu', allocatable: 4, freeBefore: 4, free: 1 })
})

test('the age of a cluster is that of its input, whatever the clock is set to', () => {
  const old = [withMetadata(node('n1'), { creationTimestamp: '2025-01-31T12:00:00Z' })]
  const header = { context: 'prod', takenAt: '2025-02-01T00:00:00Z' }
  expect(
    planned(snapshotted(old, { ...header, source: 'live' }), quota({ pods: 1 }), { now: new Date('2030-01-01') })
      .cluster,
  ).toEqual({
    ...header,
    nodes: 1,
    pods: 0,
    newestTimestamp: '2025-01-31T12:00:00.000Z',
  })
})
