import { expect, test } from 'vitest'
import {
  container,
  deployment,
  doubtCodes,
  limitRange,
  messagesOf,
  named,
  nodes,
  object,
  placed,
  planned,
  pod,
  priorityClass,
  quota,
  simulated,
  statefulSet,
  stored,
  timeline,
  withMetadata,
} from '../../../test/fixtures/objects.js'

const LIMITED = container({ resources: { requests: { cpu: 1, memory: '1Gi' }, limits: { cpu: 2 } } })
const forClass = (...values) => ({
  scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values }] },
})

test.each([
  ['pods', quota({ pods: 2 }), LIMITED, 2],
  ['their count', quota({ 'count/pods': 3 }), LIMITED, 3],
  ['cpu, which means requests', quota({ cpu: '3500m' }), LIMITED, 3],
  ['limits', quota({ 'limits.cpu': 5 }), LIMITED, 2],
  ['memory', quota({ 'requests.memory': '1Gi' }), LIMITED, 1],
  ['what the pods do not use', quota({ 'requests.nvidia.com/gpu': 0, services: 0 }), LIMITED, 5],
  ['another namespace', withMetadata(quota({ pods: 0 }), { namespace: 'lab' }), LIMITED, 5],
  ['best-effort pods, which these are', quota({ pods: 1 }, { scopes: ['BestEffort'] }), container(), 1],
  ['best-effort pods, which these are not', quota({ pods: 1 }, { scopes: ['BestEffort'] }), LIMITED, 5],
  ['pods without a deadline', quota({ pods: 1 }, { scopes: ['NotTerminating'] }), LIMITED, 1],
  ['pods with one', quota({ pods: 1 }, { scopes: ['Terminating'] }), LIMITED, 5],
  ['their class', quota({ pods: 1 }, forClass('gold')), { priorityClassName: 'gold' }, 1],
  ['another class', quota({ pods: 1 }, forClass('gold')), {}, 5],
])('a quota on %s', (_, limit, spec, made) => {
  const result = planned([nodes(3), limit, priorityClass('gold', 9)], deployment('web', 5, spec))
  expect(result.workloads).toMatchObject([{ placed: made, pending: 0, verdict: made < 5 ? 'short' : 'ok' }])
})

test('running and Pending pods count, and finished ones do not', () => {
  const pods = [placed(pod('a'), 'n1'), placed(pod('b', { cpu: 9 })), placed(pod('c'), 'n1', { phase: 'Succeeded' })]
  const result = planned([nodes(3), pods, quota({ cpu: 12 })], deployment('web', 5))
  expect(messagesOf(result.workloads[0])).toEqual([
    'ResourceQuota quota: the next pod needs 1 of cpu, and 12 of 12 is used',
  ])
})

test('workloads share it', () => {
  const result = planned([nodes(3), quota({ pods: 4 })], [deployment('web', 3), statefulSet('db', 3)])
  expect(result.pods).toHaveLength(4)
})

test('a quota on CPU refuses a pod that leaves it open, unless a LimitRange fills it in', () => {
  const cluster = [...nodes(1), quota({ 'limits.cpu': 8 })]
  expect(planned(cluster, deployment('web', 1)).workloads).toMatchObject([
    { verdict: 'refused', problems: [{ message: 'ResourceQuota quota: every container must state limits.cpu' }] },
  ])
  expect(planned([cluster, limitRange({ default: { cpu: 2 } })], deployment('web', 1)).ok).toBe(true)
})

test('a bare pod past the quota is refused for good', () => {
  const cluster = [nodes(1), quota({ pods: 1 }), placed(pod('old'), 'n1')]
  const result = simulated(cluster, [{ apply: [pod('new')] }, { at: 5, delete: [pod('old')] }])
  expect(named(result, 'new')).toMatchObject({ verdict: 'refused', placed: 0 })
})

test.each([
  ['has gone', { drain: { node: 'n1' } }, '30 Scheduled web-abc-1 n2'],
  ['is past its grace period on a dead node', { fail: { node: 'n1' } }, '380 Scheduled web-abc-1 n2'],
])('a terminating pod counts until it %s', (_, step, replacement) => {
  const cluster = [nodes(2), quota({ pods: 1 }), stored(deployment('web', 1), 'n1')]
  expect(timeline(simulated(cluster, step), 'Scheduled')).toEqual([replacement])
})

const ADMIN_CLAIM = object('resource.k8s.io/v1', 'ResourceClaim', 'gpu', {
  spec: { devices: { requests: [{ name: 'gpu', exactly: { deviceClassName: 'gpu', adminAccess: true } }] } },
})

test('admin access in a namespace that is not labelled for it is a doubt', () => {
  expect(doubtCodes(planned(nodes(1), ADMIN_CLAIM))).toContain('admin-access')
})
