import { describe, expect, test } from 'vitest'
import { DEFAULT_CLASS, podNames, rowsOf } from '../../../test/fixtures/declared.js'
import {
  node,
  nodes,
  nodesOf,
  noteCodes,
  object,
  ownedBy,
  planned,
  settled,
  simulated,
  snapshotText,
  statefulSet,
  stored,
  timeline,
} from '../../../test/fixtures/objects.js'
import { fit as countFits } from '../../index.js'
import { budgetsOf } from './budget.js'

const search = (nodeSets, spec = {}, status = undefined) =>
  object('elasticsearch.k8s.elastic.co/v1', 'Elasticsearch', 'logs', {
    spec: { version: '8.15.0', nodeSets, ...spec },
    status,
  })
const set = (count, more = {}) => ({ name: 'all', count, ...more })
const withRoles = (name, count, roles) => set(count, { name, config: { 'node.roles': roles } })
const asking = (resources) => ({ podTemplate: { spec: { containers: [{ name: 'elasticsearch', resources }] } } })
const cluster = (count) => [...nodes(count), DEFAULT_CLASS]

test('the pods of each node set start together, apart, and count as its own', () => {
  const result = planned(cluster(3), search([withRoles('master', 1, ['master']), withRoles('hot', 2, ['data_hot'])]))
  expect(podNames(result).sort()).toEqual(['logs-es-hot-0', 'logs-es-hot-1', 'logs-es-master-0'])
  expect([nodesOf(result).sort(), rowsOf(result)]).toEqual([['n1', 'n2', 'n3'], ['Elasticsearch 3/3 ok']])
})

test.each([
  ['2Gi by default', {}, 8],
  ['what its template asks for', asking({ limits: { memory: '8Gi' } }), 2],
  ["no memory beside the cpu that it asks for, but its init container's", asking({ requests: { cpu: '400m' } }), 10],
  ['the resources of its node set', { resources: { requests: { memory: '4Gi' } } }, 4],
])('a pod takes %s', (_, more, fits) => {
  expect(countFits({ cluster: cluster(1), changes: [search([set(1, more)])] }).fits).toBe(fits)
})

test.each([
  ['a claim by default', {}, 0],
  [
    'no claim with a data volume of its own',
    { podTemplate: { spec: { volumes: [{ name: 'elasticsearch-data', emptyDir: {} }] } } },
    1,
  ],
])('without a StorageClass it needs %s', (_, more, placed) => {
  expect(planned(nodes(1), search([set(1, more)])).workloads[0].placed).toBe(placed)
})

test('zone awareness keeps pods to its zones', () => {
  const zoned = [...['a', 'b', 'c'].map((zone) => node(zone, { zone })), DEFAULT_CLASS]
  expect(nodesOf(planned(zoned, search([set(4, { zoneAwareness: { zones: ['b', 'c'] } })]))).sort()).toEqual([
    'b',
    'b',
    'c',
    'c',
  ])
})

test.each([
  ['one node', search([set(1)]), 0],
  ['three nodes', search([set(3)]), 2],
  ['a yellow cluster', search([set(3)], {}, { health: 'yellow' }), 3],
  ['one master', search([withRoles('m', 1, ['master']), withRoles('d', 2, ['data', 'ingest'])]), 3],
  ['one data node', search([withRoles('m', 3, ['master']), withRoles('d', 1, ['data_hot'])]), 4],
  ['one master by the older settings', search([set(1), set(2, { name: 'd', config: { node: { master: false } } })]), 3],
  ['a budget of its own', search([set(3)], { podDisruptionBudget: { spec: { minAvailable: 1 } } }), 1],
  ['an empty budget', search([set(3)], { podDisruptionBudget: {} }), undefined],
])('the budget for %s', (_, elasticsearch, minAvailable) => {
  expect(budgetsOf(elasticsearch)[0]?.spec.minAvailable).toBe(minAvailable)
})

describe('a stored cluster', () => {
  const owner = search([set(3, { config: { 'xpack.token': 'hunter2' } })], {}, { health: 'green' })
  const resources = { requests: { memory: '2Gi' } }
  const child = statefulSet(
    'logs-es-all',
    3,
    { containers: [{ name: 'elasticsearch', image: 'es:8', resources }] },
    { podManagementPolicy: 'Parallel', updateStrategy: { type: 'OnDelete' } },
  )
  const objects = [...cluster(3), owner, ...stored(ownedBy(owner, child), 'n1', 'n2', 'n3')]
  const changed = (nodeSet, spec) => search([{ ...owner.spec.nodeSets[0], ...nodeSet }], spec)

  test('stays as it is, and its settings reach no snapshot', () => {
    expect(settled(objects).events).toEqual([])
    expect(planned(objects, changed()).workloads).toMatchObject([{ change: 'unchanged', rollout: null }])
    expect(snapshotText(objects)).not.toContain('hunter2')
  })

  test('grows without a restart', () => {
    expect(podNames(planned(objects, changed({ count: 4 })))).toEqual(['logs-es-all-3'])
  })

  test.each([
    [undefined, 3],
    [{ changeBudget: { maxUnavailable: 2 } }, 2],
  ])('restarts for a new version, with the strategy %j in %i rounds', (updateStrategy, rounds) => {
    const result = planned(objects, changed({}, { version: '8.16.0', updateStrategy }))
    expect(result.workloads).toMatchObject([{ rollout: 'complete', updated: 3, verdict: 'ok' }])
    expect(new Set(timeline(result, 'Deleted').map((event) => event.split(' ')[0])).size).toBe(rounds)
    expect(noteCodes(result)).not.toContain('on-delete')
  })

  test('stalls at the first pod that no longer fits', () => {
    const result = planned(objects, changed(asking({ requests: { memory: '64Gi' } })))
    expect(result.workloads).toMatchObject([{ rollout: 'stalled', placed: 2, pending: 1, verdict: 'short' }])
  })

  test.each([
    ['once the new one serves', {}, 'Elasticsearch 3/3 ok', ['10', '10', '10']],
    [
      'not if the new one has no room beside it',
      asking({ requests: { memory: '15Gi' } }),
      'Elasticsearch 3/6 short',
      [],
    ],
  ])('removes a renamed node set %s', (_, more, row, deletedAt) => {
    const result = planned(objects, changed({ name: 'next', ...more }))
    expect(rowsOf(result)).toEqual([row])
    expect(timeline(result, 'Deleted').map((event) => event.split(' ')[0])).toEqual(deletedAt)
  })

  test('goes with its pods when it is deleted', () => {
    expect(timeline(simulated(objects, { delete: [owner] }), 'Deleted')).toHaveLength(3)
  })
})
