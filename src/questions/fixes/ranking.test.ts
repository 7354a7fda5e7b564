import { describe, expect, test } from 'vitest'
import { asking, container, deployment, node, pod, running, summariesOf } from '../../../test/fixtures/fixes.js'
import { daemonSet, priorityClass } from '../../../test/fixtures/objects.js'
import { plan, why } from '../../index.js'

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
    ['its processor', { nodeSelector: { 'kubernetes.io/arch': 'amd64' } }, 'kubernetes.io/arch'],
  ])('%s, and with nothing else to offer it says why not', (_, spec, words) => {
    const { fixes, noFix } = answerFor([node('a', { labels: { 'kubernetes.io/arch': 'arm64' } })], spec)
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

test('a patch says that it stops pods which run now', () => {
  const cluster = [node('a'), ...running('web', ['a', undefined], asking('2100m'))]
  const fix = why({ cluster }).pods[0].fixes.find(({ patches }) => patches.length > 0)
  expect(fix.givesUp).toContain('it stops 1 running pod')
})

describe('a DaemonSet on a full node', () => {
  const full = [node('a'), ...running('web', ['a', 'a'], asking('2'))]
  const firstFix = (...cluster) =>
    plan({ cluster, changes: [daemonSet('agent', { cpu: '200m' })] }).workloads[0].fixes[0]

  test('gets the lowest class that is enough, and is told whom it preempts', () => {
    const classes = [
      priorityClass('top', 1000),
      priorityClass('mid', 100),
      priorityClass('polite', 10, { preemptionPolicy: 'Never' }),
    ]
    expect(firstFix(...full, node('b'), ...classes)).toMatchObject({
      summary: 'set priorityClassName: mid',
      givesUp: expect.arrayContaining(['it preempts 1 pod of Deployment default/web']),
    })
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
