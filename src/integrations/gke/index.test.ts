import { describe, expect, test } from 'vitest'
import { namespace, nodeOf, outcome, withPods, withSpec } from '../../../test/fixtures/clouds.js'
import {
  configWithout,
  container,
  deployment,
  dumped,
  nodesOf,
  placed,
  planned,
  pod,
  quota,
  simulated,
  stored,
  withMetadata,
} from '../../../test/fixtures/objects.js'

const NODES = [nodeOf('GKE', 'n1'), nodeOf('GKE', 'n2')]

describe("GKE's quota on critical priority classes", () => {
  const CRITICAL = { priorityClassName: 'system-node-critical' }
  const agent = deployment('agent', 1, CRITICAL)
  const scoped = (...values) =>
    quota(
      { pods: 9 },
      { scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values }] } },
    )
  const own = scoped('system-node-critical')

  test.each([
    ['no quota', NODES, agent, ['refused']],
    ['a quota without a scope', [NODES, quota({ pods: 9 })], agent, ['refused']],
    ['a quota for the other class', [NODES, scoped('system-cluster-critical')], agent, ['refused']],
    ['a quota for its class', [NODES, own], agent, []],
    ['a quota that is applied after it', NODES, [agent, own], []],
    ['kube-system', NODES, withMetadata(agent, { namespace: 'kube-system' }), []],
    ['an ordinary class', NODES, deployment('web', 1), []],
    ['another cloud', [nodeOf('EKS', 'n1')], agent, []],
    ['a dump without quotas', dumped(NODES), agent, ['no-quotas']],
    ['such a dump where a critical pod runs', dumped([NODES, placed(pod('old', CRITICAL), 'n1')]), agent, []],
    [
      'such a dump, in a new namespace',
      dumped([NODES, namespace('other')]),
      [namespace('default'), agent],
      ['refused'],
    ],
  ])('with %s', (_, cluster, change, codes) => {
    expect(outcome(planned(cluster, change))).toEqual(codes)
  })

  test('keeps a running pod from coming back once its quota is deleted', () => {
    expect(outcome(simulated([NODES, own, stored(agent, 'n1')], { delete: [own] }))).toEqual(['cannot-recreate'])
  })
})

describe('optimize-utilization', () => {
  const PACKED = { schedulerName: 'gke.io/optimize-utilization-scheduler' }
  const madeIn = (year) => ({ creationTimestamp: `${year}-01-01T00:00:00Z` })
  // CPU and memory in the proportion of a node, so that their balance favours neither node.
  const EVEN = container({ resources: { requests: { cpu: 1, memory: '4Gi' } } })
  const packed = withPods(stored(deployment('old', 1, EVEN), 'n2'), (each) =>
    withMetadata(withSpec(each, PACKED), madeIn(2024)),
  )
  const plain = (year) => withMetadata(placed(pod('plain', { cpu: 0.1 }), 'n2'), madeIn(year))
  const web = withMetadata(deployment('web', 1, EVEN), { namespace: 'shop' })

  test.each([
    ['packs if GKE gave it to the newest pods', [NODES, packed, plain(2023)], {}, 'n2'],
    ['spreads if a newer pod lacks it', [NODES, packed, plain(2025)], {}, 'n1'],
    [
      'spreads if only a template asks for it',
      [NODES, stored(deployment('old', 1, { ...EVEN, ...PACKED }), 'n2')],
      {},
      'n1',
    ],
    ['spreads on another cloud', [nodeOf('AKS', 'n1'), nodeOf('AKS', 'n2'), packed], {}, 'n1'],
    ['gives way to a file', [NODES, packed], { schedulerConfig: configWithout('ImageLocality') }, 'n1'],
  ])('%s', (_, cluster, options, node) => {
    expect(nodesOf(planned(cluster, web, options))).toEqual([node])
  })

  test('leaves a pod to the scheduler that it names', () => {
    const change = deployment('old', 1, { schedulerName: 'other' })
    expect(outcome(planned([NODES, packed], change))).toEqual(['unknown-scheduler'])
  })
})
