import { expect, test } from 'vitest'
import { ask, at, codesOf, having, unschedulable } from '../../test/fixtures/incidents.js'
import { gpus, node, running } from '../../test/fixtures/running.js'

const aboutN1 = (cluster, inputs = {}) => ask(cluster, { names: ['node/n1'], ...inputs })
const withStatus = (object, status) => ({ ...object, status: { ...object.status, ...status } })
const withCondition = (type, status) =>
  withStatus(node('n1'), { conditions: [{ type, status, lastTransitionTime: at('03:00') }] })

test('a node lists what is on it, the largest first, and is well even when full', () => {
  const pods = [
    running('Deployment', 'web', ['n1', 'n1'], { cpu: '500m' }),
    running('StatefulSet', 'db', ['n1'], { cpu: 3 }),
  ]
  expect(aboutN1([node('n1'), gpus('n1', 2), ...pods])).toMatchObject({
    ok: true,
    pods: [],
    nodeAnswers: [
      {
        troubles: [],
        resources: [
          { resource: 'cpu', requested: 4000, allocatable: 4000 },
          { resource: 'memory', requested: 0 },
          { resource: 'pods', requested: 3, allocatable: 110 },
        ],
        exhausted: ['cpu'],
        devices: [{ driver: 'gpu.example.com', total: 2, free: 2 }],
        workloads: [
          { workload: 'StatefulSet default/db', pods: 1 },
          { workload: 'Deployment default/web', pods: 2, requests: { cpu: 1000 } },
        ],
      },
    ],
  })
})

test.each([
  [
    'Cordoned',
    node('n1', { unschedulable: true, taints: [{ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }] }),
  ],
  ['NotReady', withCondition('Ready', 'False')],
  ['Unreachable', withCondition('Ready', 'Unknown')],
  ['DiskPressure', withCondition('DiskPressure', 'True')],
  ['Tainted', node('n1', { taints: [{ key: 'maintenance', effect: 'NoSchedule' }] })],
])('%s is a finding', (state, troubled) => {
  expect(aboutN1([troubled])).toMatchObject({
    findings: [{ code: 'node-unavailable', workloads: ['n1'] }],
    nodeAnswers: [{ troubles: [{ state }] }],
  })
})

test('GPUs that have all failed are told from none', () => {
  const failed = withStatus(node('n1'), {
    capacity: { 'a.io/gpu': 4 },
    allocatable: { cpu: 4, pods: 9, 'a.io/gpu': 0 },
  })
  const [{ resources, exhausted }] = aboutN1([failed]).nodeAnswers
  expect(resources.at(-1)).toEqual({ resource: 'a.io/gpu', requested: 0, allocatable: 0, unhealthy: 4 })
  expect(exhausted).toEqual(['a.io/gpu'])
})

test.each([
  ['blocked', { cpu: 9 }, {}, ['pending'], []],
  ['elsewhere', { nodeSelector: { pool: 'gpu' } }, {}, [], []],
  ['fits', {}, {}, [], []],
  ['fits', {}, unschedulable('03:00', 'no dongle'), [], ['scheduler-disagrees']],
  ['unknown', { schedulerName: 'other' }, {}, [], ['unknown-scheduler']],
])('Pending pods are %s with %j and %j', (verdict, spec, status, findings, doubts) => {
  const result = aboutN1([node('n1'), having(running('Deployment', 'web', [undefined, undefined], spec), { status })])
  expect(result.nodeAnswers[0].pending).toMatchObject([{ verdict, pods: 2, workloads: ['Deployment default/web'] }])
  expect([codesOf(result.findings), codesOf(result.doubts)]).toEqual([findings, doubts])
})

test('a namespace narrows the Pending pods', () => {
  const pendingIn = (namespace) => having(running('Deployment', 'web', [undefined], { cpu: 9 }), { namespace })
  const { nodeAnswers } = aboutN1([node('n1'), pendingIn('shop'), pendingIn('blog')], { namespace: 'blog' })
  expect(nodeAnswers[0].pending).toMatchObject([{ pods: 1, workloads: ['Deployment blog/web'] }])
})

test('a dump without pods does not pass for an empty node', () => {
  expect(codesOf(aboutN1([node('n1')], { source: 'dump' }).doubts)).toEqual(['no-pods'])
})
