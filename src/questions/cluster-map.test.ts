import { expect, test } from 'vitest'
import { decodeStored, parseScenario, setUp, simulate } from '../../test/fixtures/engine.js'
import { cluster, node, small } from '../../test/fixtures/shop.js'
import { mapCluster } from './cluster-map.js'

function mapAfter(steps, objects = cluster) {
  const source = { file: 'test' }
  const inputs = { cluster: objects.flatMap((value) => decodeStored({ value, source }) ?? []) }
  const { sim } = simulate({ ...inputs, steps: parseScenario({ value: { steps }, source }) })
  const map = mapCluster(setUp(inputs), sim)
  const describe = (name) => {
    const { before, after, workloadPods } = map.nodes.find((each) => each.name === name)
    const pods = Object.fromEntries(workloadPods.map(([workload, ...counts]) => [map.workloads[workload], counts]))
    return { before: map.states[before], after: map.states[after], pods }
  }
  return { map, describe }
}

test('nodes go by zone and then by number', () => {
  const { map } = mapAfter([], [node('n-10', 'a'), node('n-1', 'b'), node('n-9', 'a')])
  expect(map.nodes.map(({ name }) => name)).toEqual(['n-9', 'n-10', 'n-1'])
})

test('a node has its load and its pods from before and after', () => {
  const { before, after, pods } = mapAfter([{ apply: [small] }]).describe('a-1')
  expect([before.load[0], after.load[0]]).toEqual([
    [3000, 4000],
    [3500, 4000],
  ])
  expect(pods).toEqual({ 'Deployment shop/web': [1, 1, 0], 'Deployment shop/cache': [0, 1, 1] })
})

test('a drained node is cordoned, and its pods have left', () => {
  const { before, after, pods } = mapAfter([{ drain: { node: 'a-1' } }]).describe('a-1')
  expect([before.status, after.status]).toEqual(['ready', 'cordoned'])
  expect(pods).toEqual({ 'Deployment shop/web': [1, 0, 0] })
})

test('a node that is added has no before, and one that is deleted no after', () => {
  const { describe } = mapAfter([{ apply: [node('c-1', 'c')] }, { delete: [{ kind: 'Node', name: 'gpu-1' }] }])
  expect(describe('c-1')).toMatchObject({ before: undefined, after: { status: 'ready' } })
  expect(describe('gpu-1')).toMatchObject({ before: { taints: ['gpu:NoSchedule'] }, after: undefined })
})

test('nodes that look alike share one state', () => {
  expect(mapAfter([]).map.states).toHaveLength(2)
})

test('a device that no one node owns is listed once, with the taints of rules', () => {
  const pool = { name: 'fabric', generation: 1, resourceSliceCount: 1 }
  const spec = { driver: 'net.example.com', allNodes: true, pool, devices: [{ name: 'link' }] }
  const slice = { apiVersion: 'resource.k8s.io/v1', kind: 'ResourceSlice', metadata: { name: 'fabric' }, spec }
  const rule = {
    apiVersion: 'resource.k8s.io/v1alpha3',
    kind: 'DeviceTaintRule',
    metadata: { name: 'repair' },
    spec: { deviceSelector: { pool: 'fabric' }, taint: { key: 'broken', effect: 'NoSchedule' } },
  }
  const { map } = mapAfter([{ apply: [rule] }], [...cluster, slice])
  const { before, after } = map.sharedDevices
  expect([...before, ...after].map((place) => map.devices[place])).toMatchObject([
    { name: 'fabric/link', taints: [] },
    { name: 'fabric/link', taints: ['broken:NoSchedule (DeviceTaintRule repair)'] },
  ])
  expect(map.states.flatMap(({ devices }) => devices)).toEqual([])
})
