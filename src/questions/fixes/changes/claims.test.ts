import { expect, test } from 'vitest'
import { summariesOf } from '../../../../test/fixtures/fixes.js'
import { statefulSet, stored } from '../../../../test/fixtures/objects.js'
import { nodesAddedBy, objectsDeletedBy, withFix } from '../../../../test/fixtures/patches.js'
import {
  bound,
  CLAIM_SPEC,
  claim,
  HOST,
  mounting,
  node,
  pod,
  storageClass,
  within,
  ZONE,
} from '../../../../test/fixtures/storage.js'
import { plan, simulate, survive, why } from '../../../index.js'

const BASE = [node('a1'), storageClass('fast')]
const selected = (name) => ({ annotations: { 'volume.kubernetes.io/selected-node': name } })
const withTemplate = (spec) =>
  statefulSet('db', 1, {}, { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }] })

test.each([
  [
    'a selected node that is gone',
    [claim('data', {}, selected('b9'))],
    'remove the selected node, which is gone or down, from claim data',
  ],
  [
    'a misspelt class',
    [claim('data', { storageClassName: 'fsat' })],
    'use StorageClass fast for claim data, since there is no fsat',
  ],
  ['no class and no default', [claim('data', { storageClassName: undefined })], 'use StorageClass fast for claim data'],
  ['a misspelt claim', [claim('date')], 'mount claim date, since there is no data'],
  ['a volume in a zone without nodes', bound('data', within(ZONE, 'b')), 'add 1 node like a1, but in zone b'],
])('%s has a fix that places the pod', (_, storage, summary) => {
  const [cluster, changes] = [[...BASE, ...storage], [pod('web', mounting('data'))]]
  for (const { fixes } of [why({ cluster, changes }).pods[0], plan({ cluster, changes }).workloads[0]]) {
    const [fix] = fixes
    expect(fix.summary).toBe(summary)
    const again = plan({
      cluster: [...withFix(cluster, fix), ...nodesAddedBy(fix, cluster)],
      changes: withFix(changes, fix),
    })
    expect(again.pods).toMatchObject([{ node: fix.nodes[0] }])
  }
})

test('a claim keeps a selected node that is there', () => {
  const cluster = [...BASE, { ...node('a2'), spec: { unschedulable: true } }, claim('data', {}, selected('a2'))]
  expect(summariesOf(why({ cluster, changes: [pod('web', mounting('data'))] }).pods[0])).toEqual(['uncordon a2'])
})

test("a new StatefulSet's class is corrected in its template", () => {
  const [fix] = plan({ cluster: BASE, changes: [withTemplate({ ...CLAIM_SPEC, storageClassName: 'fsat' })] })
    .workloads[0].fixes
  expect(fix.patches[0].patch).toEqual([
    { op: 'replace', path: '/spec/volumeClaimTemplates/0/spec/storageClassName', value: 'fast' },
  ])
})

function stuckOn(where, nodeName?) {
  const [set, revision, pending] = stored(withTemplate(CLAIM_SPEC), nodeName)
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data-db-0' } }]
  return [...BASE, set, revision, { ...pending, spec: { ...pending.spec, volumes } }, ...bound('data-db-0', where)]
}

test('a claim whose disk went with its node may be deleted, at the price of its data', () => {
  const cluster = stuckOn(within(HOST, 'gone'))
  const [fix] = why({ cluster }).pods[0].fixes
  expect(fix.actions).toEqual(['kubectl delete -n default pvc/data-db-0 pod/db-0'])
  expect(fix.givesUp[0]).toContain('the data of claim data-db-0')
  expect(simulate({ cluster, steps: [{ delete: objectsDeletedBy(fix) }] }).workloads).toMatchObject([{ placed: 1 }])
})

test('a claim whose disk waits in a zone is not', () => {
  expect(summariesOf(why({ cluster: stuckOn(within(ZONE, 'b')) }).pods[0])).toEqual([
    'add 1 node like a1, but in zone b',
  ])
})

test('nor is one whose node only the question has deleted', () => {
  const cluster = [node('a2'), ...stuckOn(within(HOST, 'a1'), 'a1')]
  const { weakest } = survive({ cluster, each: 'node', deleteDeadNodesAfter: 300 })
  expect(weakest).toMatchObject([{ workload: 'StatefulSet default/db', fixes: [] }])
})

test("a StatefulSet's claims lose their selected nodes together", () => {
  const claims = Array.from({ length: 7 }, (_, ordinal) => claim(`data-db-${ordinal}`, {}, selected(`b${ordinal}`)))
  const { spec, ...set } = withTemplate(CLAIM_SPEC)
  const [fix] = plan({ cluster: [...BASE, ...claims], changes: [{ ...set, spec: { ...spec, replicas: 7 } }] })
    .workloads[0].fixes
  expect(fix.patches.map(({ name }) => name)).toEqual(claims.map(({ metadata }) => metadata.name))
})

test('a class that is like no other is created', () => {
  const changes = [withTemplate({ ...CLAIM_SPEC, storageClassName: 'premium' })]
  expect(summariesOf(plan({ cluster: BASE, changes }).workloads[0])[0]).toBe('create StorageClass premium, like fast')
})
