import { expect, test } from 'vitest'
import {
  daemonSet,
  deployment,
  doubtCodes,
  named,
  nodes,
  noteCodes,
  placed,
  planned,
  pod,
  statefulSet,
  stored,
  withMetadata,
  workload,
} from '../../../test/fixtures/objects.js'

const orphan = (name, app, nodeName = 'n1') => placed(withMetadata(pod(name), { labels: { app } }), nodeName)
/** What `kubectl delete --cascade=orphan` leaves of a workload. */
const orphaned = ([owner, ...dependents]) =>
  dependents.map((each) =>
    each.metadata.ownerReferences[0].name === owner.metadata.name ? withMetadata(each, { ownerReferences: [] }) : each,
  )
const eventTypes = ({ events }) => events.map(({ type }) => type)

test.each([
  [3, ['Scheduled']],
  [2, []],
  [1, ['Deleted']],
])('a ReplicaSet of %i counts the two pods that it adopts', (replicas, expected) => {
  const result = planned(
    [nodes(1), orphan('a', 'web'), orphan('b', 'web'), orphan('c', 'other')],
    workload('ReplicaSet', 'web', replicas),
  )
  expect(eventTypes(result)).toEqual(expected)
  expect(result.workloads).toMatchObject([{ name: 'web', placed: replicas, verdict: 'ok' }])
  expect(noteCodes(result)).toContain('adopted')
})

test('a new Pod that a full ReplicaSet selects is deleted', () => {
  const result = planned(
    [nodes(1), stored(workload('ReplicaSet', 'web', 1), 'n1')],
    withMetadata(pod('debug'), { labels: { app: 'web' } }),
  )
  expect(result.events).toMatchObject([{ type: 'Deleted', pod: 'default/debug' }])
})

test.each([
  ['StatefulSet', (image) => statefulSet('db', 1, { image })],
  ['DaemonSet', (image) => daemonSet('db', { image })],
])('a %s that is made again keeps its pod, and replaces it only for another template', (_, make) => {
  const cluster = [nodes(1), orphaned(stored(make('app:1'), 'n1'))]
  expect(eventTypes(planned(cluster, make('app:1')))).toEqual([])
  const changed = planned(cluster, make('app:2'))
  expect(eventTypes(changed)).toEqual(['Deleted', 'Scheduled'])
  expect(named(changed, 'db')).toMatchObject({ placed: 1, updated: 1 })
})

test('a StatefulSet adopts only pods with its names', () => {
  expect(eventTypes(planned([nodes(1), orphan('other-0', 'db')], statefulSet('db', 1)))).toEqual(['Scheduled'])
})

test('a Deployment adopts no pod, and its adoption of a ReplicaSet is a doubt', () => {
  const web = deployment('web', 1)
  expect(planned([nodes(1), orphan('a', 'web')], web)).toMatchObject({ ok: true, events: [{ type: 'Scheduled' }] })
  const left = orphaned(stored(web, 'n1')).map((each) =>
    each.kind === 'ReplicaSet' ? withMetadata(each, { labels: { app: 'web' } }) : each,
  )
  expect(doubtCodes(planned([nodes(1), left], web))).toEqual(['orphans'])
})
