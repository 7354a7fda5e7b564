// Kubernetes 1.35 and 1.36 cannot be run here, so these values are worked out from their source. The earlier releases
// have recordings.
import { describe, expect, test } from 'vitest'
import {
  container,
  deployment,
  doubtCodes,
  dumped,
  judged,
  named,
  node,
  nodesOf,
  noteCodes,
  object,
  placed,
  planned,
  pod,
  quota,
  simulated,
  timeline,
  withMetadata,
} from '../../../test/fixtures/objects.js'
import { survive } from '../../index.js'

const dra = (kind, name, fields = {}) => object('resource.k8s.io/v1', kind, name, fields)
const asking = (requests) => container({ resources: { requests, limits: requests } })
const withStatus = (plain, status) => ({ ...plain, status: { ...plain.status, ...status } })
const offering = (name, more) => withStatus(node(name), { allocatable: { ...node(name).status.allocatable, ...more } })
const scoresBy = (plugin, { feasible, scores }) => feasible.map((name) => scores[name][plugin] ?? 0)

function slice(nodeName, ...models) {
  const devices = models.map((model, at) => ({ name: `gpu-${at}`, attributes: { model: { string: model } } }))
  return dra('ResourceSlice', nodeName, { spec: { driver: 'd', nodeName, pool: { name: nodeName }, devices } })
}

test.each([
  ['1.35', [87, 87]],
  ['1.36', [68, 81]],
])(
  'BalancedAllocation of %s scores a pod that upsets one node and evens out another as %j',
  (kubeVersion, expected) => {
    const cluster = [
      ['n1', 'n2'].map((name) => offering(name, { cpu: '4', memory: '4Gi' })),
      placed(pod('cache', asking({ memory: '2Gi' })), 'n2'),
    ]
    const answer = judged(cluster, pod('web', asking({ cpu: '1' })), { kubeVersion })
    expect(['n1', 'n2'].map((name) => answer.scores[name].NodeResourcesBalancedAllocation)).toEqual(expected)
  },
)

test.each([
  ['1.35', [0]],
  ['1.36', [100]],
])('ImageLocality of %s scores the image of a volume as %j', (kubeVersion, expected) => {
  const cached = withStatus(node('n1'), { images: [{ names: ['model:1'], sizeBytes: 2 ** 31 }] })
  const mounting = pod('web', { volumes: [{ name: 'model', image: { reference: 'model:1' } }] })
  expect(scoresBy('ImageLocality', judged([cached], mounting, { kubeVersion }))).toEqual(expected)
})

describe('firstAvailable', () => {
  const way = (model) => ({
    name: model,
    deviceClassName: 'gpu',
    selectors: [{ cel: { expression: `device.attributes["d"].model == "${model}"` } }],
  })
  const spec = { devices: { requests: [{ name: 'gpu', firstAvailable: [way('big'), way('small')] }] } }
  const cluster = [
    [node('n1'), slice('n1', 'small', 'small'), node('n2'), slice('n2', 'big', 'small')],
    [dra('DeviceClass', 'gpu'), dra('ResourceClaimTemplate', 'gpu', { spec: { spec } })],
  ]
  const claiming = { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] }

  test.each([
    ['1.34', { n1: undefined, n2: undefined }],
    ['1.35', { n1: 174, n2: 200 }],
  ])('on %s scores nodes by the alternative that they can meet as %j', (kubeVersion, expected) => {
    const { scores } = judged(cluster, pod('train', claiming), { kubeVersion })
    expect({ n1: scores.n1.DynamicResources, n2: scores.n2.DynamicResources }).toEqual(expected)
  })

  test('stops favouring a node once its best devices are taken', () => {
    expect(nodesOf(planned(cluster, deployment('train', 2, claiming), { kubeVersion: '1.35' }))).toEqual(['n2', 'n1'])
  })
})

describe('an extended resource that a DeviceClass stands in for', () => {
  const GPU = 'example.com/gpu'
  const options = { kubeVersion: '1.36' }
  const gpus = dra('DeviceClass', 'gpu', { spec: { extendedResourceName: GPU } })
  const cluster = [node('n1'), slice('n1', 'big', 'big', 'big'), offering('n2', { [GPU]: '2' }), node('n3'), gpus]
  const train = (replicas, resource = GPU) => deployment('train', replicas, asking({ [resource]: '2' }))
  const rule = object('resource.k8s.io/v1beta2', 'DeviceTaintRule', 'repair', {
    spec: { deviceSelector: { driver: 'd' }, taint: { key: 'repair', effect: 'NoExecute' } },
  })

  test('comes from devices where no device plugin offers it, until they are taken', () => {
    const { pods } = planned(cluster, train(3), options)
    expect(pods.map(({ node, devices }) => [node, devices])).toEqual([
      ['n1', ['d/n1/gpu-0', 'd/n1/gpu-1']],
      ['n2', []],
      [null, undefined],
    ])
    expect(pods[2].message).toBe(`0/3 nodes are available: 1 Insufficient ${GPU}, 2 cannot allocate all claims.`)
  })

  test('can be asked for by the name of the class', () => {
    expect(nodesOf(planned(cluster, train(1, 'deviceclass.resource.kubernetes.io/gpu'), options))).toEqual(['n1'])
  })

  test('comes from device plugins alone on 1.35, which drops the name from an applied class', () => {
    const result = planned(cluster.slice(0, -1), [gpus, train(2)], { kubeVersion: '1.35' })
    expect(nodesOf(result)).toEqual(['n2', null])
    expect(noteCodes(result)).toContain('dropped-field')
  })

  test('is found by Pending pods once the class is applied', () => {
    const steps = [{ apply: [train(2)] }, { at: 60, apply: [gpus] }]
    expect(named(simulated(cluster.slice(0, -1), steps, options), 'train').placed).toBe(2)
  })

  test('is not given to a pod that names its node', () => {
    const result = planned(cluster, pod('pinned', { ...asking({ [GPU]: '1' }), nodeName: 'n1' }), options)
    expect(named(result, 'pinned').problems).toMatchObject([
      { message: expect.stringContaining('nodeName bypasses it') },
    ])
  })

  test.each([
    ['gpu.deviceclass.resource.k8s.io/devices', ['devices-unknown']],
    [`requests.${GPU}`, []],
  ])('under a quota on %s has the doubts %j', (name, expected) => {
    expect(doubtCodes(planned([cluster, quota({ [name]: '2' })], train(1), options))).toEqual(expected)
  })

  describe('in a running pod', () => {
    const old = pod('old', asking({ [GPU]: '2' }))
    const results = ['gpu-0', 'gpu-1'].map((device) => ({ driver: 'd', pool: 'n1', device }))
    const status = { allocation: { devices: { results } }, reservedFor: [{ resource: 'pods', name: 'old' }] }
    const annotations = { 'resource.kubernetes.io/extended-resource-claim': 'true' }
    const busy = [
      cluster.filter(({ metadata }) => metadata.name !== 'n2'),
      [placed(old, 'n1'), withMetadata(dra('ResourceClaim', 'old-extended-resources-x', { status }), { annotations })],
    ]

    test('holds its devices until the pod has gone', () => {
      const result = simulated(busy, [{ apply: [train(1)] }, { at: 100, delete: [old] }], options)
      expect(timeline(result, 'Scheduled')).toEqual(['130 Scheduled train-new-1 n1'])
    })

    test('is lost with its pool', () => {
      const { trials } = survive({ cluster: busy.flat(), each: 'device-pool', ...options })
      expect(trials).toMatchObject([{ survived: false, workloads: [{ name: 'old' }] }])
    })

    test.each(['ResourceClaim', 'DeviceClass'])('leaves a new pod in doubt if the dump has no %s', (lacking) => {
      const result = planned(dumped(busy.flat().filter(({ kind }) => kind !== lacking)), train(1), options)
      expect([result.findings, doubtCodes(result)]).toEqual([[], ['devices-absent']])
    })

    test('does not get the pod evicted by a taint on them', () => {
      const result = simulated(busy, { apply: [rule] }, options)
      expect(timeline(result, 'Evicted')).toEqual([])
      expect(noteCodes(result)).toContain('extended-resource-not-evicted')
    })
  })
})
