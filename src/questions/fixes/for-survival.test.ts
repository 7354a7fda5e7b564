import { expect, test } from 'vitest'
import { summariesOf } from '../../../test/fixtures/fixes.js'
import { budget, deployment, node, object, statefulSet, stored } from '../../../test/fixtures/objects.js'
import { survive } from '../../index.js'

const NODES = [node('a1'), node('a2'), node('b1', { zone: 'b' })]
const web = (...nodeNames) => stored(deployment('web', nodeNames.length), ...nodeNames)
const autoscaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
  spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, minReplicas: 1, maxReplicas: 5 },
})
const weaknessesOf = ({ weakest, withoutFinding }) => [...weakest, ...withoutFinding]
const NODE = { each: 'node' }
const DRAIN = { each: 'node', by: 'drain' }

test.each([
  ['replicas on one node', NODE, web('a1', 'a1'), 'spread its pods by node'],
  ['replicas in one zone', { each: 'zone' }, web('a1', 'a2'), 'spread its pods by zone'],
  ['a lone replica', NODE, web('a1'), 'scale Deployment web to 2 replicas, and spread its pods by node'],
  [
    'a lone replica under an autoscaler',
    NODE,
    [...web('a1'), autoscaler],
    'set minReplicas: 2 in HorizontalPodAutoscaler default/web, and spread its pods by node',
  ],
  ['replicas that one drain evicts at once', DRAIN, web('a1', 'a1'), 'add a budget with maxUnavailable: 1'],
  [
    'a budget that allows nothing',
    DRAIN,
    [...web('a1', 'a2'), budget('web', { maxUnavailable: 0 })],
    'set maxUnavailable: 1 in budget default/web',
  ],
  ['too little headroom', NODE, stored(deployment('web', 3, { cpu: 3 }), 'a1', 'a2', 'b1'), 'add 1 node like a2'],
  [
    'a pod that stays on a dead node',
    NODE,
    stored(statefulSet('db', 2), 'a1', 'a2'),
    'taint a node out-of-service once it is down',
  ],
])('the first fix for %s', (_, question, objects, summary) => {
  expect(summariesOf(weaknessesOf(survive({ cluster: [...NODES, ...objects], ...question }))[0])[0]).toBe(summary)
})

test('a fix names the losses that it was tried on, those of the nodes that it moves pods to among them', () => {
  const [fix] = survive({ cluster: [...NODES, ...web('a1', 'a1')], ...NODE }).weakest[0].fixes
  expect(fix.tried).toMatch(/^it serves through the loss of a1, .*b1/)
  expect(fix.givesUp).toContain('its rollout replaces 2 running pods')
})

test('a lone replica that holds data is not told to run two', () => {
  const { withoutFinding } = survive({ cluster: [...NODES, ...stored(statefulSet('db', 1), 'a1')], ...DRAIN })
  expect(withoutFinding).toMatchObject([{ fixes: [], noFix: expect.stringMatching(/^No fix/) }])
})

test('looking for fixes changes no other part of the answer', () => {
  const options = { cluster: [...NODES, ...web('a1', 'a1'), ...stored(statefulSet('db', 2), 'a1', 'a2')], ...NODE }
  const bare = ({ weakest, ...rest }) => ({
    ...rest,
    weakest: weakest.map(({ fixes, noFix, ...weakness }) => weakness),
  })
  expect(bare(survive(options))).toEqual(bare(survive({ ...options, fixes: false })))
})
