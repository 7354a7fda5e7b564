import { expect, test } from 'vitest'
import {
  daemonSet,
  deployment,
  doubtCodes,
  job,
  judged,
  nodes,
  object,
  quota,
  statefulSet,
  stored,
  withMetadata,
} from '../../test/fixtures/objects.js'
import { fit as askFit, why } from '../index.js'

const BASELINE = withMetadata(object('v1', 'Namespace', 'default'), {
  labels: { 'pod-security.kubernetes.io/enforce': 'baseline' },
})
const ask = (objects, names) => why({ cluster: [nodes(2), objects].flat(2), names, fixes: false })

test.each([
  ['deployment/web', [quota({ pods: 1 }), stored(deployment('web', 2), 'n1')], 'ResourceQuota quota'],
  ['deployment/web', [quota({ pods: 2 }), stored(deployment('web', 3), 'n1')], 'ResourceQuota quota'],
  ['deployment/web', [quota({ 'count/replicasets.apps': 0 }), deployment('web', 1)], 'the new ReplicaSet'],
  ['statefulset/web', [statefulSet('web', 1, { serviceAccountName: 'robot' })], 'ServiceAccount default/robot'],
  ['daemonset/web', [BASELINE, daemonSet('web', { hostPID: true })], 'hostPID'],
  ['job/web', [job('web', {}, { priorityClassName: 'gold' })], 'gold'],
])('why explains the pods that %s lacks, named or not (%#)', (name, objects, cause) => {
  const expected = { ok: false, pods: [{ name: 'web', verdict: 'refused', message: expect.stringContaining(cause) }] }
  expect(ask(objects, [name])).toMatchObject(expected)
  expect(ask(objects, [])).toMatchObject(expected)
})

test('a full quota is nothing to explain while every pod exists', () => {
  const objects = [quota({ pods: 1 }), stored(deployment('web', 1), 'n1')]
  expect(ask(objects, [])).toMatchObject({ ok: true, pods: [] })
  expect(ask(objects, ['web']).pods).toMatchObject([{ name: 'web-0', verdict: 'fits' }])
})

test('a missing pod like running ones that break the label is a doubt', () => {
  const result = ask([BASELINE, stored(daemonSet('logs', { hostPID: true }), 'n1')], [])
  expect([doubtCodes(result), result.pods[0].verdict]).toEqual([['pod-security'], 'unknown'])
})

test.each([
  [quota({ pods: 0 }), {}],
  [BASELINE, { hostPID: true }],
  [[], { serviceAccountName: 'robot' }],
])('why and fit put an applied pod to admission (%#)', (policy, spec) => {
  const cluster = [nodes(2), policy].flat()
  expect(judged(cluster, deployment('web', 1, spec)).verdict).toBe('refused')
  expect(askFit({ cluster, changes: [daemonSet('logs', spec)] })).toMatchObject({ ok: false, fits: 0 })
})

test("fit counts a DaemonSet's pods against a quota", () => {
  expect(askFit({ cluster: [...nodes(3), quota({ pods: 2 })], changes: [daemonSet('logs')] }).fits).toBe(2)
})
