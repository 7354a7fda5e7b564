import { describe, expect, it } from 'vitest'
import { node, podSpec, pods } from '../../../../test/fixtures/gangs.js'
import { doubtCodes, judged, nodesOf, planned } from '../../../../test/fixtures/objects.js'
import { gpus, HOST, object } from '../../../../test/fixtures/running.js'
import { configured, limitedTo } from '../../../../test/fixtures/volcano-nodes.js'

const GPU = 'nvidia.com/gpu'
const withArguments = (name, written) => ({ name, arguments: written })
const newPod = (spec = {}, metadata = {}) => pods('new', 1, podSpec(1, { schedulerName: 'volcano', ...spec }), metadata)
const resident = (nodeName, limits) =>
  pods(`on-${nodeName}`, 1, { ...limitedTo(limits), schedulerName: undefined, nodeName })

describe('scores', () => {
  const cluster = [
    ...['idle', 'with-cpu', 'with-gpu'].map((name) => node(name, 16, {}, { [GPU]: 8 })),
    ...resident('with-cpu', { cpu: 8 }),
    ...resident('with-gpu', { cpu: 1, [GPU]: 4 }),
  ]
  const byGpu = { 'binpack.resources': `example.com/other, ${GPU}`, [`binpack.resources.${GPU}`]: 5 }

  it.each([
    ['nodeorder spreads', ['nodeorder'], 'idle'],
    [
      'nodeorder can pack',
      [withArguments('nodeorder', { 'leastrequested.weight': 0, 'mostrequested.weight': 5 })],
      'with-cpu',
    ],
    ['binpack packs by CPU', ['binpack'], 'with-cpu'],
    ['binpack packs by the resources that it lists', [withArguments('binpack', byGpu)], 'with-gpu'],
    [
      'a heavy binpack outweighs nodeorder',
      ['nodeorder', withArguments('binpack', { ...byGpu, 'binpack.weight': 10 })],
      'with-gpu',
    ],
    [
      'a switch turns binpack off',
      ['nodeorder', { ...withArguments('binpack', { 'binpack.weight': 10 }), enableNodeOrder: false }],
      'idle',
    ],
  ])('%s', (_, plugins, expected) => {
    const result = planned(
      [configured('predicates', ...plugins), cluster],
      pods('new', 1, limitedTo({ cpu: 1, [GPU]: 1 })),
    )
    expect(nodesOf(result)).toEqual([expected])
  })

  it('come only from the plugins that are configured', () => {
    expect(Object.keys(judged([configured('predicates', 'binpack'), cluster], newPod()).scores.idle)).toEqual([
      'binpack',
      'total',
    ])
  })

  it("give nothing for a running pod's required affinity", () => {
    const term = { topologyKey: HOST, labelSelector: { matchLabels: { app: 'new' } } }
    const affinity = { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } }
    const others = [node('n1', 8), node('n2', 8), ...pods('fan', 1, podSpec(1, { nodeName: 'n2', affinity }))]
    const placedBy = (schedulerName) =>
      nodesOf(
        planned([configured('predicates', 'nodeorder'), others], newPod({ schedulerName }, { labels: { app: 'new' } })),
      )
    expect([placedBy('volcano'), placedBy('default-scheduler')]).toEqual([['n1'], ['n2']])
  })
})

describe('filters', () => {
  const tainted = { ...node('n1', 8), spec: { taints: [{ key: 'special', effect: 'NoSchedule' }] } }

  it.each([
    [['predicates'], null],
    [[withArguments('predicates', { 'predicate.TaintTolerationEnable': false })], 'n1'],
    [[{ name: 'predicates', enablePredicate: false }], 'n1'],
    [[], 'n1'],
  ])('follow the switches of predicates (%#)', (plugins, expected) => {
    expect(nodesOf(planned([configured(...plugins), tainted], newPod()))).toEqual([expected])
  })

  it('that the kubelet runs too are a doubt if they are off', () => {
    const result = planned([configured(), node('n1', 8)], newPod({ nodeSelector: { disk: 'ssd' } }))
    expect(doubtCodes(result)).toEqual(['volcano-configuration'])
  })

  it('do not include VolumeRestrictions', () => {
    const volumes = [{ name: 'disk', iscsi: { targetPortal: 'portal', iqn: 'iqn.2001-04.com.example:disk', lun: 0 } }]
    const cluster = [configured('predicates'), node('n1', 8), pods('user', 1, podSpec(1, { nodeName: 'n1', volumes }))]
    const placedBy = (schedulerName) => nodesOf(planned(cluster, newPod({ schedulerName, volumes })))
    expect([placedBy('volcano'), placedBy('default-scheduler')]).toEqual([['n1'], [null]])
  })

  it("take no extended resource from a DeviceClass's devices", () => {
    const deviceClass = object('resource.k8s.io/v1', 'DeviceClass', 'gpu', { spec: { extendedResourceName: GPU } })
    const cluster = [configured('predicates'), node('n1', 8), gpus('n1', 2), deviceClass]
    const placedBy = (schedulerName) =>
      nodesOf(planned(cluster, pods('new', 1, { ...limitedTo({ [GPU]: 1 }), schedulerName }), { kubeVersion: '1.36' }))
    expect([placedBy('volcano'), placedBy('default-scheduler')]).toEqual([[null], ['n1']])
  })
})
