import { describe, expect, test } from 'vitest'
import { MARKS, nodeOf, outcome } from '../../../../test/fixtures/clouds.js'
import {
  apart,
  budget,
  container,
  daemonSet,
  deployment,
  HOST,
  judged,
  named,
  object,
  placed,
  planned,
  pod,
  quota,
  simulated,
  stored,
  ZONE,
} from '../../../../test/fixtures/objects.js'
import { mounting } from '../../../../test/fixtures/storage.js'
import { fit as askFit } from '../../../index.js'
import { REQUIRED } from '../../../kube/well-known.js'

const NODE = nodeOf('GKE', 'gk3-a')
const asking = (requests) => container({ resources: { requests } })
const web = (spec) => deployment('web', 1, spec)
const ofClass = (name) => ({ nodeSelector: { 'cloud.google.com/compute-class': name } })
const sizeIn = ({ notes }) =>
  notes.find(({ code }) => code === 'autopilot-requests')?.message.match(/request (.*)\./)[1]

describe("Autopilot's requests", () => {
  const OWN_NODES = { nodeSelector: { team: 'a' }, tolerations: [{ key: 'team', value: 'a' }] }

  test.each([
    ['no requests', web(container()), '500m cpu and 2Gi memory'],
    [
      'two such containers',
      web({ containers: ['a', 'b'].map((name) => ({ name, image: name })) }),
      '1 cpu and 4Gi memory',
    ],
    ['a daemon', daemonSet('logs', container()), '50m cpu and 100Mi memory'],
    ['too little', web(asking({ cpu: '10m', memory: '10Mi' })), '50m cpu and 52Mi memory'],
    ['too little memory for its CPU', web(asking({ cpu: 2, memory: '1Gi' })), '2 cpu and 2Gi memory'],
    ['too little CPU for its memory', web(asking({ cpu: 1, memory: '13Gi' })), '2 cpu and 13Gi memory'],
    ['only CPU', web(asking({ cpu: 1 })), '1 cpu and 1Gi memory'],
    ['Scale-Out', web({ ...asking({ cpu: 1, memory: '16Gi' }), ...ofClass('Scale-Out') }), '4 cpu and 16Gi memory'],
    [
      'nodes of its own',
      web({ ...asking({ cpu: '100m', memory: '128Mi' }), ...OWN_NODES }),
      '500m cpu and 512Mi memory',
    ],
    ['amounts within the rules', web(asking({ cpu: 1, memory: '2Gi' })), undefined],
    ['Performance', web({ ...container(), ...ofClass('Performance') }), undefined],
  ])('for %s', (_, change, size) => {
    expect(sizeIn(planned([NODE], change))).toBe(size)
  })

  test.each([
    ['Autopilot', [NODE], ['short']],
    ['Standard', [nodeOf('GKE', 'gke-a')], ['refused']],
    [
      'Autopilot, known by its webhook',
      [
        nodeOf('GKE', 'n1'),
        object(
          'admissionregistration.k8s.io/v1',
          'MutatingWebhookConfiguration',
          'sasecret-redacter.config.common-webhooks.networking.gke.io',
        ),
      ],
      ['short'],
    ],
  ])('count against a quota on %s', (_, cluster, codes) => {
    expect(outcome(planned([cluster, quota({ cpu: 1 })], deployment('web', 3, container())))).toEqual(codes)
  })

  test('are given to an init container, which a quota needs', () => {
    const change = web({ ...container(), initContainers: [{ name: 'init', image: 'init:1' }] })
    expect(outcome(planned([NODE, quota({ cpu: '500m' })], change))).toEqual([])
  })

  test('include a limit on storage, which a quota counts', () => {
    const room = { ...NODE.status.allocatable, 'ephemeral-storage': '90Gi' }
    const cluster = [{ ...NODE, status: { allocatable: room } }, quota({ 'limits.ephemeral-storage': '1Gi' })]
    const outcomes = [1, 2].map((replicas) => outcome(planned(cluster, deployment('web', replicas, container()))))
    expect(outcomes).toEqual([[], ['short']])
  })

  test('are not given on a Standard cluster that also has nodes of Autopilot', () => {
    expect(sizeIn(planned([NODE, nodeOf('GKE', 'gke-a')], web(container())))).toBeUndefined()
  })

  const small = asking({ cpu: '100m', memory: '128Mi' })

  test('do not get the replacement of a running pod refused', () => {
    const cluster = [NODE, nodeOf('GKE', 'gk3-b'), stored(web({ ...small, ...apart('web') }), 'gk3-a')]
    expect(outcome(simulated(cluster, { drain: { node: 'gk3-a' } }))).toEqual([])
  })

  const TEAM_NODE = nodeOf('GKE', 'gk3-b', { labels: { team: 'a' } })
  const adding = (name) => container({ securityContext: { capabilities: { add: [name] } } })
  const requiring = (key, value) => ({
    affinity: {
      nodeAffinity: {
        [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }] },
      },
    },
  })
  test.each([
    ['too much CPU', [], web(asking({ cpu: 31, memory: '40Gi' })), ['refused']],
    ['too much storage', [], web(asking({ cpu: 1, memory: '1Gi', 'ephemeral-storage': '11Gi' })), ['refused']],
    ['anti-affinity and too little CPU', [], web({ ...small, ...apart('web') }), ['refused']],
    ['anti-affinity and the defaults', [], web({ ...container(), ...apart('web') }), []],
    ["the host's network", [], web({ hostNetwork: true }), ['autopilot']],
    ['a capability that it forbids', [], web(adding('SYS_ADMIN')), ['autopilot']],
    ['a capability that it allows', [], web(adding('NET_RAW')), []],
    ['a selector for a node pool', [], web({ nodeSelector: MARKS.GKE }), ['autopilot']],
    ['an affinity to a host', [], web(requiring(HOST, 'gk3-a')), ['autopilot']],
    ['a selector for a zone', [nodeOf('GKE', 'gk3-b', { zone: 'b' })], web({ nodeSelector: { [ZONE]: 'b' } }), []],
    ['a selector for a label of its own', [TEAM_NODE], web({ nodeSelector: { team: 'a' } }), ['autopilot']],
    ['that selector and its toleration', [TEAM_NODE], web(OWN_NODES), []],
    ['a size that needs bursting, under a quota', [quota({ cpu: 1 })], web(small), ['autopilot']],
    ['that size, where a pod shows bursting', [quota({ cpu: 1 }), placed(pod('old', small), 'gk3-a')], web(small), []],
    ['that size and no quota', [], web(small), []],
  ])('with %s', (_, more, change, codes) => {
    expect(outcome(planned([NODE, ...more], change))).toEqual(codes)
  })
})

describe('a pod that fits no node of Autopilot', () => {
  const large = web(asking({ cpu: 8, memory: '8Gi' }))

  test('is a doubt and no finding', () => {
    const result = planned([NODE], large)
    expect([outcome(result), named(result, 'web').verdict]).toEqual([['autoscaler'], 'unknown'])
    expect(judged([NODE], large).verdict).toBe('unknown')
    expect(outcome(askFit({ cluster: [NODE], changes: [large] }))).toEqual(['autoscaler'])
  })

  test('does not make a drain hang for certain', () => {
    const cluster = [NODE, stored(deployment('web', 2), 'gk3-a', 'gk3-a'), budget('web', { minAvailable: 1 })]
    expect(outcome(simulated(cluster, { drain: { node: 'gk3-a' } }))).toEqual(['autoscaler'])
  })

  test.each([
    ['on Standard', nodeOf('GKE', 'gke-a'), large],
    ['if it is a daemon', NODE, daemonSet('logs', { cpu: 8 })],
    ['if its claim is missing', NODE, web(mounting('data'))],
  ])('stays Pending %s', (_, node, change) => {
    expect(outcome(planned([node], change))).toEqual(['pending'])
  })
})
