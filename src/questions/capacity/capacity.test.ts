import { describe, expect, it } from 'vitest'
import { members, podGroup, queue } from '../../../test/fixtures/gangs.js'
import * as kueue from '../../../test/fixtures/kueue.js'
import {
  container,
  daemonSet,
  deployment,
  doubtCodes,
  findingCodes,
  fromServer,
  HOST,
  judged,
  node,
  nodes,
  placed,
  pod,
  quota,
  stored,
  withMetadata,
} from '../../../test/fixtures/objects.js'
import { randomCluster } from '../../../test/fixtures/random-cluster.js'
import { GPU_KINDS, gpus, ONE_GPU } from '../../../test/fixtures/running.js'
import { briefCapacity, capacity } from '../../index.js'

const GI = 2 ** 30
const GPU = 'nvidia.com/gpu'
const ask = (cluster, options = {}) => capacity({ cluster: cluster.flat(), ...options })
const of = ({ resources }, name) => resources.find(({ resource }) => resource === name)
const asking = (requests, more = {}) => ({ ...container({ resources: { requests, limits: requests } }), ...more })
const podOn = (where, requests, name = `on-${where}`) => placed(pod(name, asking(requests)), where)
const having = (base, more) => ({
  ...base,
  status: { ...base.status, allocatable: { ...base.status.allocatable, ...more } },
})
const withCondition = (base, type, status) => ({ ...base, status: { ...base.status, conditions: [{ type, status }] } })
const tainted = (name, key, options = {}) => node(name, { taints: [{ key, effect: 'NoSchedule' }], ...options })

describe('what is stranded', () => {
  const SMALL = ['a', 'b', 'c'].map((name) => podOn('n2', { cpu: '500m', memory: '1Gi' }, name))
  it.each([
    ['nothing while a typical pod fits', node('n1'), { cpu: 3, memory: '2Gi' }, [0, 0], {}],
    ['memory where CPU has run out', node('n1'), { cpu: 4, memory: '2Gi' }, [0, 14 * GI], { cpu: 1 }],
    [
      'memory beside less CPU than a typical pod asks for',
      node('n1'),
      { cpu: 3.6, memory: '2Gi' },
      [0, 14 * GI],
      { cpu: 1 },
    ],
    ['CPU where memory has run out', node('n1'), { cpu: 1, memory: '15.5Gi' }, [3000, 0], { memory: 1 }],
    [
      'both where no more pods may run',
      having(node('n1'), { pods: 1 }),
      { cpu: 1, memory: '2Gi' },
      [3000, 14 * GI],
      { pods: 1 },
    ],
    [
      'nothing where few pods want the GPUs that ran out',
      having(node('n1'), { [GPU]: 1 }),
      { cpu: 1, [GPU]: 1 },
      [0, 0],
      {},
    ],
  ])('is %s', (_, first, requests, stranded, ranOut) => {
    const { total } = ask([first, node('n2'), SMALL, podOn('n1', requests)])
    expect([[of(total, 'cpu').stranded, of(total, 'memory').stranded], total.ranOut]).toEqual([stranded, ranOut])
  })

  it('is the CPU of a pool whose pods want the GPUs that ran out', () => {
    const { total } = ask([having(node('n1'), { [GPU]: 1 }), podOn('n1', { cpu: 1, [GPU]: 1 })])
    expect(of(total, 'cpu').stranded).toBe(3000)
  })

  it('is nothing beside a quarter of a node, however large the pods are', () => {
    expect(ask([node('n1'), podOn('n1', { cpu: 3 })]).total.ranOut).toEqual({})
  })

  it('is the GPUs that the free CPU is not enough for', () => {
    const { total } = ask([having(node('n1', { cpu: 8 }), { [GPU]: 8 }), podOn('n1', { cpu: 4, [GPU]: 2 })])
    expect(of(total, GPU)).toMatchObject({ free: 6, stranded: 4 })
  })

  it('does not go by the pods of DaemonSets', () => {
    const agents = ['a', 'b', 'c'].flatMap((name) => stored(daemonSet(name, { cpu: '10m' }), 'n1'))
    expect(of(ask([node('n1'), agents, podOn('n1', { cpu: 3 })]).total, 'memory').stranded).toBe(16 * GI)
  })
})

it.each([
  ['cordoned', node('n1', { unschedulable: true })],
  ['not Ready', withCondition(node('n1'), 'Ready', 'False')],
  ['unreachable', withCondition(node('n1'), 'Ready', 'Unknown')],
  ['short of disk', withCondition(node('n1'), 'DiskPressure', 'True')],
  ['being removed', tainted('n1', 'ToBeDeletedByClusterAutoscaler')],
])('counts nothing as free on a node that is %s', (_, first) => {
  const { total } = ask([first, node('n2', { cpu: 2 }), podOn('n1', { cpu: 1 })])
  expect(total.unavailableNodes).toEqual(['n1'])
  expect(of(total, 'cpu')).toMatchObject({ requested: 1000, free: 2000, unavailable: 3000, largestPod: { node: 'n2' } })
})

it('does not set what one node lacks against what another has', () => {
  const { total } = ask([nodes(2), podOn('n1', { cpu: 5 })])
  expect(of(total, 'cpu')).toMatchObject({ allocatable: 8000, requested: 5000, free: 4000, overcommitted: 1000 })
})

it('gives the largest pod without tolerations, and the larger one with', () => {
  expect(of(ask([node('n1'), tainted('n2', 'spot', { cpu: 8 })]).total, 'cpu')).toMatchObject({
    largestPod: { node: 'n1', requests: { cpu: 4000, memory: 16 * GI }, taints: [] },
    largestWithTolerations: { node: 'n2', requests: { cpu: 8000 }, taints: ['spot:NoSchedule'] },
  })
})

it('tells GPUs in whole nodes from scattered ones', () => {
  const cluster = [
    nodes(4, { cpu: 64 }).map((each) => having(each, { [GPU]: 8 })),
    ...[1, 5, 8].map((count, at) => podOn(`n${at + 1}`, { [GPU]: count })),
  ]
  expect(of(ask(cluster).total, GPU)).toMatchObject({
    free: 18,
    wholeNodes: { nodes: 1, free: 8 },
    scattered: { nodes: 2, free: 10 },
    largestPod: { node: 'n4' },
  })
})

it('counts no node as whole whose GPUs have no CPU beside them', () => {
  const { total } = ask([nodes(2).map((each) => having(each, { [GPU]: 8 })), podOn('n1', { cpu: 4 })])
  expect(of(total, GPU)).toMatchObject({ stranded: 8, wholeNodes: { nodes: 1, free: 8 } })
})

describe('DRA devices', () => {
  const DRIVER = 'gpu.example.com'
  const changed = (slice, change) => ({ ...slice, spec: { ...slice.spec, ...change(slice.spec) } })

  it('are counted by driver, without the tainted ones', () => {
    const taints = [{ key: 'broken', effect: 'NoSchedule' }]
    const slices = [
      gpus('n1', 2),
      changed(gpus('n2', 2), ({ devices }) => ({ devices: [{ ...devices[0], taints }, devices[1]] })),
    ]
    const user = pod('train', { ...ONE_GPU, nodeSelector: { [HOST]: 'n1' } })
    const { total, shares } = ask([nodes(2), slices, GPU_KINDS], { changes: [user], by: 'namespace' })
    expect(of(total, DRIVER)).toMatchObject({
      devices: true,
      requested: 1,
      free: 2,
      unavailable: 1,
      scattered: { nodes: 2 },
    })
    expect(of(shares[0], DRIVER).requested).toBe(1)
  })

  it('are free only as far as partitions do not overlap', () => {
    const part = (name, value) => ({ name, consumesCounters: [{ counterSet: 'gpu', counters: { memory: { value } } }] })
    const slice = changed(gpus('n1', 0), () => ({
      sharedCounters: [{ name: 'gpu', counters: { memory: { value: '40' } } }],
      devices: [part('half-0', '20'), part('half-1', '20'), part('whole', '40')],
    }))
    expect(of(ask([nodes(1), slice]).total, DRIVER)).toMatchObject({ free: 2, unavailable: 1 })
  })

  it('are listed apart if they belong to no node', () => {
    const { total, sharedDevices } = ask([
      nodes(2),
      changed(gpus('net', 3), () => ({ nodeName: undefined, allNodes: true })),
    ])
    expect([of(total, DRIVER), sharedDevices]).toMatchObject([undefined, [{ resource: DRIVER, free: 3 }]])
  })
})

describe('groups', () => {
  const team = (each, name) => withMetadata(each, { namespace: name, labels: { team: `the-${name}` } })
  const CLUSTER = [
    node('n1', { labels: { disk: 'ssd', 'eks.amazonaws.com/nodegroup': 'managed' } }),
    node('n2', { zone: 'b' }),
    node('n3', { zone: 'b' }),
    team(podOn('n1', { cpu: 1 }), 'shop'),
    team(podOn('n2', { cpu: 2 }), 'ml'),
    podOn('n3', { cpu: '500m' }),
    withMetadata(quota({ 'requests.cpu': '5' }), { namespace: 'ml' }),
  ]

  it.each([
    [undefined, 'groups', { general: 2500, managed: 1000 }],
    ['zone', 'groups', { a: 1000, b: 2500 }],
    ['node', 'groups', { n1: 1000, n2: 2000, n3: 500 }],
    ['disk', 'groups', { ssd: 1000, null: 2500 }],
    ['namespace', 'shares', { ml: 2000, shop: 1000, default: 500 }],
    ['team', 'shares', { 'the-ml': 2000, 'the-shop': 1000, null: 500 }],
  ])('are by %s', (by, field, requested) => {
    const found = ask(CLUSTER, { by })[field].map((each) => [String(each.name), of(each, 'cpu').requested])
    expect(found).toEqual(Object.entries(requested))
  })

  it('are by the queue of a gang, or the ClusterQueue that has admitted a job', () => {
    const inGroup = (name, cpu, spec) => [podGroup(name, spec), placed(members(name, 1, cpu)[0], 'n1')]
    const cluster = [
      node('n1', { cpu: 64 }),
      queue('research'),
      inGroup('train', 6, { minMember: 1, queue: 'research' }),
      inGroup('sweep', 5, { minMember: 1 }),
      kueue.withQueue({ reserved: 8 }),
      kueue.admitted(kueue.queuedJob('tune', 3), 'reserved'),
      podOn('n1', { cpu: 2 }),
    ]
    expect(ask(cluster, { by: 'queue' }).shares.map((each) => [each.name, of(each, 'cpu').requested])).toEqual([
      ['research', 6000],
      ['default', 5000],
      ['main', 3000],
      [null, 2000],
    ])
  })

  it("have a namespace's quota, and only the selected nodes", () => {
    const { shares, total } = ask(CLUSTER, { by: 'namespace', selector: '!disk' })
    expect([total.nodeCount, shares.map((each) => of(each, 'cpu').quota)]).toEqual([2, [5000, undefined]])
  })

  it('have a price only if each node has one', () => {
    const typed = node('n1', { labels: { pool: 'typed', 'node.kubernetes.io/instance-type': 'c-4' } })
    const offerings = [{ zone: 'a', capacityType: 'on-demand', price: 0.17 }]
    const instanceTypes = [{ name: 'c-4', capacity: { cpu: '4', memory: '16Gi', pods: '110' }, offerings }]
    const { total, groups } = ask([typed, node('n2')], { instanceTypes })
    expect([total, ...groups].map(({ price }) => price)).toEqual([null, null, 0.17])
  })

  it.each([
    [{ by: 'zones' }, 'no node or pod has the label zones; did you mean "zone"?'],
    [{ selector: 'pool=none' }, 'no node has the labels pool=none'],
  ])('cannot be %j', (options, message) => {
    expect(() => ask(CLUSTER, options)).toThrow(message)
  })

  it('are cut short in the brief form', () => {
    const brief = briefCapacity(ask([nodes(50)], { by: 'node' }))
    expect(brief.groups.length + brief.leftOut.groups).toBe(50)
    expect(JSON.stringify(brief).length).toBeLessThan(10_000)
  })
})

it('measures after a change, launches no node for it, and finds what stays Pending', () => {
  const nodePools = [{ name: 'general', like: 'pool=general', maxSize: 9 }]
  const result = ask([nodes(1), podOn('n1', { cpu: 1 })], { changes: [deployment('web', 5)], nodePools })
  expect(of(result.total, 'cpu')).toMatchObject({ allocatable: 4000, requestedBefore: 1000, requested: 4000, free: 0 })
  expect(result.notes.map(({ code }) => code)).toContain('fixed-nodes')
  expect([result.ok, result.pending]).toEqual([false, { pods: 2, requests: { cpu: 2000 } }])
})

it('has no finding for pods that were Pending already', () => {
  const result = ask([nodes(1), placed(pod('huge', { cpu: 9 }))])
  expect([result.ok, findingCodes(result), result.pending.pods]).toEqual([true, [], 1])
})

it('doubts a dump without pods, but not a cluster written by hand', () => {
  expect([fromServer(nodes(1)), nodes(1)].map((cluster) => doubtCodes(ask(cluster)))).toEqual([['no-pods'], []])
})

it.each(Array.from({ length: 25 }, (_, at) => at + 1))(
  'has parts that add up, and largest pods that fit, on cluster %i',
  (seed) => {
    const cluster = randomCluster(seed)
    const sum = (parts, resource, field) => parts.reduce((all, each) => all + (of(each, resource)?.[field] ?? 0), 0)
    const { total, groups } = ask(cluster, { by: ['node', 'zone', 'pool'][seed % 3] })
    const { shares } = ask(cluster, { by: 'app' })
    for (const whole of total.resources) {
      for (const field of ['allocatable', 'requested', 'free', 'stranded', 'unavailable'])
        expect(sum(groups, whole.resource, field)).toBe(whole[field])
      expect(sum(shares, whole.resource, 'requested')).toBe(whole.requested)
      expect(whole.requested + whole.free + whole.unavailable).toBe(whole.allocatable + whole.overcommitted)
      expect(whole.stranded).toBeLessThanOrEqual(whole.free)
    }
    const nodesFor = (cpu, memory) => judged(cluster, pod('largest', asking({ cpu: `${cpu}m`, memory }))).feasible
    const [byCpu, byMemory] = total.resources.map(({ largestPod }) => largestPod)
    for (const { node, requests } of [byCpu, byMemory]) expect(nodesFor(requests.cpu, requests.memory)).toContain(node)
    expect([nodesFor(byCpu.requests.cpu + 1, 1), nodesFor(1, byMemory.requests.memory + 1)]).toEqual([[], []])
  },
)
