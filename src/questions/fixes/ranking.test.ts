import { describe, expect, test } from 'vitest'
import { asking, budget, container, deployment, node, pod, running, summariesOf } from '../../../test/fixtures/fixes.js'
import { daemonSet, priorityClass, quota } from '../../../test/fixtures/objects.js'
import { plan, simulate, why } from '../../index.js'

const answerFor = (cluster, spec) => why({ cluster, changes: [pod('web', spec)] }).pods[0]
const tainted = (key, value?) => node('a', { taints: [{ key, value, effect: 'NoSchedule' }] })
const limited = (limits) => ({ containers: [container({ limits, requests: { memory: '1Mi' } })] })

describe('what defeats a workload is never offered', () => {
  test.each([
    ['nine tenths of its cpu', [node('a'), pod('old', { ...asking('3700m'), nodeName: 'a' })], asking('3')],
    ['half of its GPUs', [node('a', { room: { 'example.com/gpu': 4 } })], limited({ 'example.com/gpu': 8 })],
    ['its huge pages', [node('a', { room: { 'hugepages-2Mi': '1Gi' } })], limited({ 'hugepages-2Mi': '1200Mi' })],
    ['a node that is not ready', [tainted('node.kubernetes.io/not-ready')], {}],
    ['a node under pressure', [tainted('node.kubernetes.io/disk-pressure')], {}],
    ['a node with a dead GPU', [tainted('example.com/gpu-health', 'xid-79')], {}],
    ['a node in maintenance', [tainted('maintenance')], {}],
  ])('%s', (_, cluster, spec) => {
    expect(summariesOf(answerFor(cluster, spec))).toEqual([expect.stringMatching(/^add 1 node like a/)])
  })

  test.each([
    ['its only GPU', limited({ 'example.com/gpu': 1 }), 'request fewer example.com/gpu'],
    ['its healthy nodes', { nodeSelector: { gpu: 'healthy' } }, 'unhealthy'],
    ['its processor', { nodeSelector: { 'kubernetes.io/arch': 'amd64' } }, 'kubernetes.io/arch'],
  ])('%s, and with nothing else to offer it says why not', (_, spec, words) => {
    const { fixes, noFix } = answerFor(
      [node('a', { labels: { 'kubernetes.io/arch': 'arm64', gpu: 'unhealthy' } })],
      spec,
    )
    expect(fixes).toEqual([])
    expect(noFix).toContain('It is no fix to')
    expect(noFix).toContain(words)
  })
})

test('room comes before the nodes of another team, and a trim before room', () => {
  const cluster = [{ ...tainted('team') }, node('b'), pod('old', { ...asking('2'), nodeName: 'b' })]
  expect(summariesOf(answerFor(cluster, asking('3')))).toEqual([
    'add 1 node like b',
    'tolerate team:NoSchedule',
    "lower the pod's cpu request from 3 to 2",
  ])
  expect(summariesOf(answerFor(cluster, asking('2050m')))[0]).toBe("lower the pod's cpu request from 2050m to 2")
})

test('why offers no smaller request that would place one pod and stall its Deployment', () => {
  const cluster = [
    ...['a', 'b'].map((name) => node(name)),
    node('small', { room: { cpu: '1500m' } }),
    ...running('web', ['a', 'a', 'b', 'b', undefined, undefined, undefined, undefined], asking('2')),
  ]
  const [{ fixes }] = why({ cluster }).pods
  expect(fixes[0]).toMatchObject({ summary: 'add 2 nodes like a', tried: '8 pods are placed' })
  expect(summariesOf({ fixes })).not.toContain("lower the pod's cpu request from 2 to 1500m")
})

test('a patch says that it replaces pods which run now', () => {
  const cluster = [node('a'), ...running('web', ['a', undefined], asking('2100m'))]
  const fix = why({ cluster }).pods[0].fixes.find(({ patches }) => patches.length > 0)
  expect(fix.givesUp).toContain('its rollout replaces 1 running pod')
})

describe('a DaemonSet on a full node', () => {
  const full = [node('a'), ...running('web', ['a', 'a'], asking('2'))]
  const firstFix = (...cluster) =>
    plan({ cluster, changes: [daemonSet('agent', { cpu: '200m' })] }).workloads[0].fixes[0]

  test('becomes node-critical, and is told whom it preempts', () => {
    expect(firstFix(...full, node('b'))).toMatchObject({
      summary: 'set priorityClassName: system-node-critical',
      givesUp: expect.arrayContaining(['it preempts 1 pod of Deployment default/web']),
    })
  })

  test("gets the cluster's own highest class that preempts, if that one is limited", () => {
    const scopeSelector = {
      matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['system-node-critical'] }],
    }
    const classes = [
      priorityClass('low', 10),
      priorityClass('top', 100),
      priorityClass('polite', 1000, { preemptionPolicy: 'Never' }),
    ]
    expect(firstFix(...full, node('b'), ...classes, quota({ pods: 0 }, { scopeSelector })).summary).toBe(
      'set priorityClassName: top',
    )
  })

  test('gets a node too, if its victim has nowhere to go', () => {
    expect(firstFix(...full).summary).toBe('set priorityClassName: system-node-critical, and add 1 node like a')
  })
})

test('pods that also lack a Secret still get the fix for their placement', () => {
  const volumes = [{ name: 'key', secret: { secretName: 'absent' } }]
  const other = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'other' } }
  const [{ fixes }] = plan({
    cluster: [tainted('team'), other],
    changes: [deployment('web', 2, { volumes })],
  }).workloads
  expect(fixes[0]).toMatchObject({
    summary: 'tolerate team:NoSchedule',
    tried: expect.stringContaining('but cannot start'),
  })
})

test('half of a request comes after a node, and says that the pods are no longer Guaranteed', () => {
  const containers = [container({ limits: { cpu: '4', memory: '1Gi' } })]
  const [{ fixes }] = plan({ cluster: [node('a')], changes: [deployment('web', 2, { containers })] }).workloads
  expect(summariesOf({ fixes }).slice(0, 2)).toEqual(['add 1 node like a', "lower the pod's cpu request from 4 to 2"])
  expect(fixes[1].givesUp[0]).toContain('Guaranteed')
})

test('as many nodes are uncordoned as the replicas need', () => {
  const cluster = [...'abcdefgh'].map((name) => node(name, { unschedulable: true }))
  const [{ fixes }] = plan({ cluster, changes: [deployment('web', 7, asking('3'))] }).workloads
  expect(fixes[0].actions).toEqual(['kubectl uncordon a b c d e f g'])
})

test('GPUs that a node has and does not offer are brought back', () => {
  const { status, ...rest } = node('a', { room: { 'example.com/gpu': 0 } })
  const cluster = [{ ...rest, status: { ...status, capacity: { 'example.com/gpu': 8 } } }]
  const changes = [deployment('web', 2, limited({ 'example.com/gpu': 1 }))]
  for (const answer of [why({ cluster, changes }).pods[0], plan({ cluster, changes }).workloads[0]])
    expect(summariesOf(answer)[0]).toMatch(/^mend the device plugin or the devices of a,/)
})

test('a drain is not got past its budget by a rollout that happens to move the pods', () => {
  const cluster = [
    node('a'),
    node('b'),
    ...running('web', ['a', 'b'], asking('3')),
    budget('web', 'web', { maxUnavailable: 0 }),
  ]
  const summaries = summariesOf(simulate({ cluster, steps: [{ drain: { node: 'a' } }] }).drains[0])
  expect(summaries).not.toEqual([])
  for (const summary of summaries) expect(summary).toContain('in budget default/web')
})

describe('with node pools', () => {
  const template = node('big', {
    room: { 'example.com/gpu': 1 },
    taints: [{ key: 'example.com/gpu', effect: 'NoSchedule' }],
  })
  const firstFix = (replicas, more) => {
    const changes = [deployment('web', replicas, { ...limited({ 'example.com/gpu': 1 }), ...more })]
    return summariesOf(
      plan({ cluster: [node('a')], changes, nodePools: [{ name: 'gpu', template, maxSize: 2 }] }).workloads[0],
    )[0]
  }

  test('the taint of a pool that has no node yet is tolerated', () => {
    expect(firstFix(1)).toBe('tolerate example.com/gpu:NoSchedule')
  })

  test('a full pool may grow', () => {
    expect(firstFix(5, { tolerations: [{ operator: 'Exists' }] })).toBe('raise the maxSize of pool gpu from 2 to 5')
  })
})
