import { describe, expect, test } from 'vitest'
import { namespace, nodeOf, outcome, withPods, withSpec } from '../../../test/fixtures/clouds.js'
import {
  container,
  daemonSet,
  deployment,
  messagesOf,
  named,
  nodesOf,
  noteCodes,
  planned,
  simulated,
  snapshotted,
  stored,
  tolerating,
} from '../../../test/fixtures/objects.js'
import { NAMESPACE_ANNOTATIONS } from '../../kube/annotations.js'

const annotated = (which, value) =>
  namespace('default', { [NAMESPACE_ANNOTATIONS[which]]: typeof value === 'string' ? value : JSON.stringify(value) })
const web = (spec) => deployment('web', 1, spec)
const DRAIN = { drain: { node: 'n1' } }

describe('PodNodeSelector', () => {
  const pools = (cloud) => ['a', 'b'].map((pool, at) => nodeOf(cloud, `n${at + 1}`, { labels: { pool } }))
  const inPool = (pool) => annotated('nodeSelector', `pool=${pool}`)
  const onPoolA = withPods(stored(web(), 'n1'), (each) => withSpec(each, { nodeSelector: { pool: 'a' } }))

  test.each([
    ['AKS', {}, 'n2', []],
    ['EKS', {}, 'n1', ['mutating-webhook']],
    ['no cloud', { admission: ['PodNodeSelector'] }, 'n2', []],
    ['AKS', { admission: ['ExtendedResourceToleration'] }, 'n2', []],
  ])('on %s with %j sends a pod to %s', (cloud, options, node, codes) => {
    const result = planned([pools(cloud), inPool('b')], web(), options)
    expect([nodesOf(result), outcome(result)]).toEqual([[node], codes])
  })

  test.each([
    ['pool=b', { pool: 'a' }, 'nodeSelector pool=a conflicts with pool=b'],
    ['pool!=b', undefined, 'cannot be parsed'],
    ['pool', undefined, 'cannot be parsed'],
  ])('with %s refuses a pod that selects %j', (selector, nodeSelector, words) => {
    const result = planned([pools('AKS'), annotated('nodeSelector', selector)], web({ nodeSelector }))
    expect(messagesOf(named(result, 'web'))).toEqual([expect.stringContaining(words)])
    expect(outcome(result)).toEqual(['refused'])
  })

  test.each([
    [undefined, true],
    [{ pool: 'c' }, false],
  ])('says where the selector of a pod that selects %j comes from', (nodeSelector, isNoted) => {
    const result = planned([pools('AKS'), inPool('c')], web({ nodeSelector }))
    expect(noteCodes(result).includes('namespace-node-selector')).toBe(isNoted)
  })

  test("leaves a daemon's pod Pending on each other node", () => {
    expect(named(planned([pools('AKS'), inPool('b')], daemonSet('logs')), 'logs')).toMatchObject({
      placed: 1,
      pending: 1,
    })
  })

  test('binds the replacement of a pod that is older than the annotation', () => {
    expect(outcome(simulated([pools('AKS'), inPool('a'), stored(web(), 'n1')], DRAIN))).toEqual(['pending'])
  })

  test.each([
    ['changed', inPool('b')],
    ['emptied', annotated('nodeSelector', '')],
  ])('frees a replacement once the annotation is %s', (_, change) => {
    const result = simulated([pools('AKS'), inPool('a'), onPoolA], [{ apply: [change] }, DRAIN])
    expect([nodesOf(result), outcome(result)]).toEqual([['n2'], []])
  })

  test('makes an annotation that no node meets a finding for running pods', () => {
    expect(outcome(planned([pools('AKS'), inPool('a'), onPoolA], inPool('c')))).toEqual(['cannot-recreate'])
  })
})

describe('PodTolerationRestriction', () => {
  const SPOT = { key: 'spot', operator: 'Equal', value: 'yes', effect: 'NoSchedule' }
  const OWN = ['not-ready', 'unreachable', 'memory-pressure'].map((name) => ({
    key: `node.kubernetes.io/${name}`,
    operator: 'Exists',
  }))
  const tainted = (cloud, { key, value, effect }) => nodeOf(cloud, 'n1', { taints: [{ key, value, effect }] })

  test.each([
    ['AKS', []],
    ['GKE', ['pending']],
  ])("on %s, a namespace's default tolerations leave %j, in a snapshot too", (cloud, codes) => {
    const cluster = [tainted(cloud, SPOT), annotated('defaultTolerations', [SPOT])]
    expect(outcome(planned(cluster, web()))).toEqual(codes)
    expect(outcome(planned(snapshotted(cluster), web()))).toEqual(codes)
  })

  test.each([
    ['a pod with requests', web(), 1],
    ['a BestEffort pod', web(container()), 0],
  ])('lets %s onto a node under memory pressure %i times', (_, change, placed) => {
    const cluster = [tainted('AKS', { ...OWN[2], effect: 'NoSchedule' })]
    expect(named(planned(cluster, change), 'web')).toMatchObject({ placed })
  })

  test.each([
    ['that has every toleration', [...OWN, SPOT], []],
    ['that is empty', [], []],
    ["that lacks the pod's own", OWN, ['refused']],
    ['that lacks those that Kubernetes adds', [SPOT], ['refused']],
    ['that is no JSON', '[{', ['refused']],
  ])('a whitelist %s gives %j', (_, whitelist, codes) => {
    const cluster = [nodeOf('AKS', 'n1'), annotated('whitelist', whitelist)]
    expect(outcome(planned(cluster, web(tolerating(SPOT))))).toEqual(codes)
  })

  test('refuses the replacement of a pod that is older than the whitelist', () => {
    const cluster = [nodeOf('AKS', 'n1'), nodeOf('AKS', 'n2'), annotated('whitelist', OWN)]
    expect(outcome(simulated([...cluster, stored(web(tolerating(SPOT)), 'n1')], DRAIN))).toEqual(['refused'])
  })
})
