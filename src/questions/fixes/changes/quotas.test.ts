import { expect, test } from 'vitest'
import { summariesOf } from '../../../../test/fixtures/fixes.js'
import { container, deployment, nodes, pod, quota, statefulSet, stored } from '../../../../test/fixtures/objects.js'
import { withFix } from '../../../../test/fixtures/patches.js'
import { CLAIM_SPEC, claim, storageClass } from '../../../../test/fixtures/storage.js'
import { plan, why } from '../../../index.js'

const both = container({ resources: { requests: { cpu: '500m', memory: '1Gi' } } })
const withDisks = statefulSet('db', 3, {}, { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: CLAIM_SPEC }] })

test.each([
  ['pods', { 'requests.cpu': 2, pods: 50 }, deployment('web', 5), ['requests.cpu to 5']],
  ['two amounts', { cpu: 1, memory: '3Gi' }, deployment('web', 5, both), ['cpu to 2500m', 'memory to 5Gi']],
  ['a bare pod', { cpu: '500m' }, pod('web'), ['cpu to 1']],
  ["a StatefulSet's claims", { 'requests.storage': '15Gi' }, withDisks, ['requests.storage to 30Gi']],
  ['a claim', { 'requests.storage': '5Gi' }, claim('data'), ['requests.storage to 10Gi']],
  ['a count of objects', { 'count/deployments.apps': 0 }, deployment('web', 1), ['count/deployments.apps to 1']],
])('a quota is raised just enough for %s', (_, hard, applied, raised) => {
  const [cluster, changes] = [[...nodes(2), storageClass('fast'), quota(hard)], [applied]]
  const [fix] = plan({ cluster, changes }).workloads[0].fixes
  expect(fix.summary).toBe(raised.map((each) => `raise ${each} in quota default/quota`).join(', and '))
  expect(plan({ cluster: withFix(cluster, fix), changes }).findings).toEqual([])
})

test('why offers it for pods that were never made, with the nodes that they also need', () => {
  const cluster = [...nodes(1), quota({ cpu: 4 }), ...stored(deployment('web', 6), 'n1', 'n1', 'n1', 'n1')]
  expect(summariesOf(why({ cluster }).pods[0])[0]).toBe('raise cpu to 6 in quota default/quota, and add 1 node like n1')
})

test('a refusal that no quota causes says nothing of fixes', () => {
  const [refused] = plan({ cluster: nodes(1), changes: [deployment('web', -1)] }).workloads
  expect(refused).toMatchObject({ verdict: 'refused', fixes: [] })
  expect(refused.noFix).toBeUndefined()
})
