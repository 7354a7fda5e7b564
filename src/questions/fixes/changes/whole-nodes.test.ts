import { describe, expect, test } from 'vitest'
import { workers } from '../../../../test/fixtures/gangs.js'
import {
  budget,
  changing,
  deployment,
  job,
  named,
  node,
  placed,
  planned,
  pod,
  statefulSet,
  stored,
  withMetadata,
} from '../../../../test/fixtures/objects.js'
import { why } from '../../../index.js'

const nodes = (...names) => names.map((name) => node(name, { cpu: 8 }))
const service = (name, cpu, ...nodeNames) => stored(deployment(name, nodeNames.length, { cpu }), ...nodeNames)
const bare = (name, cpu, nodeName?) => placed(pod(name, { cpu }), nodeName)
const training = (count = 1, cpu = 8) => job('train', { parallelism: count, completions: count }, { cpu })

const isMove = ({ summary }) => summary.startsWith('move ')
const moveFor = (cluster, wanted = training()) =>
  named(planned(cluster, wanted, { fixes: true }), 'train').fixes.find(isMove)

describe('moving pods to free whole nodes', () => {
  test('frees the node with the fewest pods, and gives commands that keep the pod from coming back', () => {
    const fix = moveFor([nodes('a', 'b'), service('web', 1, 'a', 'a'), service('api', 3, 'b')])
    expect(fix).toMatchObject({ summary: 'move default/api-0 off b', nodes: ['b'], patches: [] })
    expect(fix.actions).toEqual([
      'kubectl label pod -n default api-0 stowage.dev/move=true',
      'kubectl drain b --pod-selector=stowage.dev/move',
      'kubectl uncordon b  # once the new pods have nodes',
    ])
    expect(fix.givesUp[0]).toBe('1 running pod of Deployment default/api starts again elsewhere')
  })

  test('moves only as much as the pod needs, and the smallest pod that is enough', () => {
    const cluster = [nodes('a', 'b'), service('large', 3, 'a'), service('small', 2, 'a'), bare('fixed', 5, 'b')]
    expect(moveFor(cluster, training(1, 5)).summary).toBe('move default/small-0 off a')
  })

  test('cordons the free node that the job needs too, where the scheduler would put the pod', () => {
    const cluster = [nodes('a', 'b', 'c'), service('web', 1, 'b'), bare('fixed', 4, 'c')]
    const { summary, actions, nodes: gained } = moveFor(cluster, training(2))
    expect([summary, gained]).toEqual(['move default/web-0 off b', ['b']])
    expect([actions[0], actions.at(-1)]).toEqual([
      'kubectl cordon a',
      'kubectl uncordon a b  # once the new pods have nodes',
    ])
  })

  test('frees several nodes', () => {
    const cluster = [nodes('a', 'b', 'c'), service('web', 1, 'a', 'b', 'c', 'c')]
    expect(moveFor(cluster, training(2)).summary).toBe('move default/web-0, default/web-1 off a, b')
  })

  test('frees as many as a gang needs to start', () => {
    const cluster = [nodes('a', 'b', 'c'), service('web', 1, 'a', 'b', 'c', 'c')]
    expect(moveFor(cluster, workers('train', 3, 8, { minAvailable: 2 })).summary).toBe(
      'move default/web-0, default/web-1 off a, b',
    )
  })

  test('moves a service sooner than a Job, and says that a Job loses its work', () => {
    const batch = stored(job('batch'), 'a')
    expect(moveFor([nodes('a', 'b'), batch, service('web', 1, 'b')]).summary).toBe('move default/web-0 off b')
    expect(moveFor([nodes('a', 'b'), batch, bare('fixed', 1, 'b')]).givesUp[0]).toMatch(/unsaved work is lost$/)
  })

  test('waits for a StatefulSet, which replaces a pod only once it has gone', () => {
    const cluster = [nodes('a', 'b'), stored(statefulSet('db', 1), 'a'), bare('fixed', 1, 'b')]
    expect(moveFor(cluster).summary).toBe('move default/db-0 off a')
  })

  test('moves pods one by one where their budget asks for that', () => {
    const cluster = [
      nodes('a', 'b'),
      service('web', 1, 'a', 'a'),
      budget('web', { maxUnavailable: 1 }),
      bare('fixed', 1, 'b'),
    ]
    expect(moveFor(cluster).summary).toBe('move default/web-0, default/web-1 off a')
  })

  test('says that local data goes', () => {
    const cache = stored(deployment('cache', 1, { volumes: [{ name: 'tmp', emptyDir: {} }] }), 'a')
    expect(moveFor([nodes('a', 'b'), cache, bare('fixed', 1, 'b')]).actions[1]).toMatch(/ --delete-emptydir-data$/)
  })

  const staying = { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } }
  test.each([
    ['has no owner', [bare('one', 1, 'a')]],
    ['its budget holds', [...service('one', 1, 'a'), budget('one', { minAvailable: 1 })]],
    ['has no other node', stored(deployment('one', 1, { nodeSelector: { 'kubernetes.io/hostname': 'a' } }), 'a')],
    [
      'tolerates a cordon, and would come back',
      stored(deployment('one', 1, { tolerations: [{ operator: 'Exists' }] }), 'a'),
    ],
    ['would fail its Job', stored(job('one', { backoffLimit: 0 }), 'a')],
    ['asks not to be disrupted', changing(service('one', 1, 'a'), 'one-0', (each) => withMetadata(each, staying))],
  ])('moves two others sooner than a pod that %s', (_, one) => {
    expect(moveFor([nodes('a', 'b'), one, service('web', 1, 'b', 'b')]).summary).toBe(
      'move default/web-0, default/web-1 off b',
    )
  })

  test.each([
    ['the cluster has too little in all', [service('web', 5, 'a', 'b')]],
    ['no pod fits elsewhere', [node('c', { cpu: 2 }), service('web', 5, 'a', 'b')]],
  ])('is not offered if %s', (_, others) => {
    expect(moveFor([nodes('a', 'b'), ...others])).toBeUndefined()
  })

  test.each([
    ['a bare pod', [bare('train', 8)]],
    ["a Job's pod", stored(training(), undefined)],
  ])('is offered by why for %s that is Pending', (_, pending) => {
    const { pods } = why({ cluster: [nodes('a', 'b'), service('web', 1, 'a', 'b', 'b'), pending].flat() })
    expect(pods[0].fixes.find(isMove)).toMatchObject({ summary: 'move default/web-0 off a', nodes: ['a'] })
  })
})
