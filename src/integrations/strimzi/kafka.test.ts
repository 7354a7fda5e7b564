import { describe, expect, test } from 'vitest'
import { HOST, REQUIRED } from '../../../test/fixtures/fixes.js'
import {
  doubtCodes,
  messagesOf,
  named,
  node,
  nodesOf,
  object,
  planned,
  settled,
  simulated,
  snapshotText,
  snapshotted,
  timeline,
  withMetadata,
  without,
} from '../../../test/fixtures/objects.js'
import { clusterAfter, cpus, disk, mount, podOf, podsThatWere, rows, zoned } from '../../../test/fixtures/stateful.js'
import { check } from '../../index.js'

const OF_BUS = { 'strimzi.io/cluster': 'bus' }
const DISK = { type: 'persistent-claim', size: '1Gi' }
const jbod = (...ids) => ({ type: 'jbod', volumes: ids.map((id) => ({ id, ...DISK })) })

const kafka = (brokers = {}, more = {}, version = 'v1') =>
  object(`kafka.strimzi.io/${version}`, 'Kafka', 'bus', { spec: { kafka: brokers, ...more } })
const pool = (name, replicas, spec = {}) =>
  withMetadata(
    object('kafka.strimzi.io/v1', 'KafkaNodePool', name, {
      spec: {
        replicas,
        roles: [name === 'quorum' ? 'controller' : 'broker'],
        storage: jbod(0),
        resources: cpus(1),
        ...spec,
      },
    }),
    { labels: OF_BUS },
  )
const withZooKeeper = (spec = {}) =>
  kafka(
    { replicas: 2, storage: DISK, resources: cpus(1) },
    { zookeeper: { replicas: 3, storage: DISK, ...spec } },
    'v1beta2',
  )

/** A StrimziPodSet with its pods and disks. `on` has each pod's node, by node id. */
function podSet({ apiVersion, kind, metadata: { name: owner } }, on) {
  const name = `bus-${owner}`
  const labels = { ...OF_BUS, 'strimzi.io/kind': 'Kafka', 'strimzi.io/name': 'bus-kafka' }
  const pods = Object.keys(on).map((id) => ({
    metadata: {
      name: `${name}-${id}`,
      labels: {
        ...labels,
        'strimzi.io/pod-name': `${name}-${id}`,
        'strimzi.io/controller-role': String(owner === 'quorum'),
      },
    },
    spec: {
      containers: [{ name: 'kafka', image: 'kafka:1', resources: cpus(1), env: [{ name: 'KEY', value: 'hunter2' }] }],
      volumes: [mount('data-0', `data-0-${name}-${id}`)],
    },
  }))
  const set = withMetadata(object('core.strimzi.io/v1', 'StrimziPodSet', name, { spec: { pods } }), {
    labels,
    ownerReferences: [{ apiVersion, kind, name: owner, controller: false }],
  })
  const nodeNames = Object.values(on)
  return [
    set,
    ...pods.flatMap((pod, at) => [
      podOf(set, pod, nodeNames[at]),
      ...disk(`data-0-${pod.metadata.name}`, nodeNames[at]),
    ]),
  ]
}

const [DATA, QUORUM] = [pool('data', 2), pool('quorum', 1)]
const running = (count = 6, brokers = {}) => [
  ...zoned(count),
  kafka(brokers),
  ...[DATA, ...podSet(DATA, { 0: 'n1', 2: 'n2' })],
  ...[QUORUM, ...podSet(QUORUM, { 1: 'n3' })],
]

const endOf = (objects, ...applied) => clusterAfter(objects, [{ apply: applied }])
const budgetsOf = (end) =>
  Object.fromEntries(
    end.objects.list('PodDisruptionBudget').map(({ metadata, spec }) => [metadata.name, spec.minAvailable]),
  )
const claimsOf = (end) =>
  end.objects
    .list('PersistentVolumeClaim')
    .map(({ metadata }) => metadata.name)
    .sort()
const onNodes = (...values) => ({
  nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions: [{ key: HOST, operator: 'In', values }] }] } },
})
const drain = (...names) => names.map((node) => ({ drain: { node } }))

describe('a new Kafka', () => {
  test('has a row for its Deployments, and each pool has its own', () => {
    const more = { entityOperator: { topicOperator: {} }, cruiseControl: {}, kafkaExporter: {} }
    const result = planned(zoned(3), [DATA, QUORUM, kafka({}, more)])
    expect([rows(result), result.ok, result.warnings]).toEqual([
      ['Kafka bus 3/3 ok', 'KafkaNodePool data 2/2 ok', 'KafkaNodePool quorum 1/1 ok'],
      true,
      [],
    ])
    expect(podsThatWere('Scheduled', result)).toEqual(
      expect.arrayContaining(['bus-data-0', 'bus-data-1', 'bus-quorum-2']),
    )
  })

  test.each([
    [jbod(0, 3), ['data-0-bus-data-0', 'data-3-bus-data-0']],
    [DISK, ['data-bus-data-0']],
    [{ type: 'ephemeral' }, []],
  ])('with the storage %j has the claims %j', (storage, names) => {
    expect(claimsOf(endOf(zoned(1), kafka(), pool('data', 1, { storage })))).toEqual(names)
  })

  test.each([
    [{}, 2],
    [{ template: { podDisruptionBudget: { maxUnavailable: 0 } } }, 3],
  ])('with %j has one budget over all pools', (brokers, minAvailable) => {
    expect(budgetsOf(endOf(zoned(3), kafka(brokers), DATA, QUORUM))).toEqual({ 'bus-kafka': minAvailable })
  })

  test.each([
    [0, ['budget-allows-no-eviction']],
    [1, []],
  ])('with maxUnavailable %d gets the warnings %j', (maxUnavailable, codes) => {
    const { findings } = check({ changes: [kafka({ template: { podDisruptionBudget: { maxUnavailable } } }), DATA] })
    expect(findings.map(({ code }) => code)).toEqual(codes)
  })

  const tolerant = { template: { pod: { tolerations: [{ key: 'kafka', operator: 'Exists' }] } } }
  test.each([
    ['v1', {}, 'ok'],
    ['v1', { template: { pod: { terminationGracePeriodSeconds: 5 } } }, 'short'],
    ['v1', { template: { kafkaContainer: {} } }, 'ok'],
    ['v1beta2', { template: { kafkaContainer: {} } }, 'short'],
  ])('of %s gives its template to a pool with %j, or not: %s', (version, spec, verdict) => {
    const tainted = zoned(1, { taints: [{ key: 'kafka', effect: 'NoSchedule' }] })
    expect(named(planned(tainted, [pool('data', 1, spec), kafka(tolerant, {}, version)]), 'data').verdict).toBe(verdict)
  })

  test.each([
    [undefined, 'short'],
    [cpus(1), 'ok'],
  ])('gives its resources to a pool with %j, or not: %s', (resources, verdict) => {
    const applied = [pool('data', 1, { resources }), kafka({ resources: cpus(9) }, {}, 'v1beta2')]
    expect(named(planned(zoned(1), applied), 'data').verdict).toBe(verdict)
  })

  test('with a rack keeps brokers off nodes without its label', () => {
    const result = planned(zoned(3), [kafka({ rack: { topologyKey: 'rack' } }), DATA, QUORUM])
    expect(rows(result)).toEqual(['Kafka bus 0/0 ok', 'KafkaNodePool data 0/2 short', 'KafkaNodePool quorum 1/1 ok'])
  })

  test.each([
    ['v1beta2', ['big', 'small']],
    ['v1', ['big', 'big']],
  ])('of %s with a rack puts two brokers on %j', (version, expected) => {
    const racks = [node('big', { cpu: 64, labels: { rack: '1' } }), node('small', { cpu: 2, labels: { rack: '2' } })]
    const applied = [
      kafka({ rack: { topologyKey: 'rack' } }, {}, version),
      pool('data', 2, { storage: { type: 'ephemeral' } }),
    ]
    expect(nodesOf(planned(racks, applied))).toEqual(expected)
  })

  test('with ZooKeeper starts that first, and has a budget for each', () => {
    const result = planned(zoned(3), withZooKeeper())
    expect(rows(result)).toEqual(['Kafka bus 5/5 ok'])
    expect(timeline(result, 'Scheduled').map((line) => line.replace(/ Scheduled|-\d n\d/g, ''))).toEqual([
      ...Array(3).fill('0 bus-zookeeper'),
      ...Array(2).fill('10 bus-kafka'),
    ])
    expect(budgetsOf(endOf(zoned(3), withZooKeeper()))).toEqual({ 'bus-kafka': 1, 'bus-zookeeper': 2 })
  })

  test('gets no broker while ZooKeeper does not fit', () => {
    const [row] = planned(zoned(3), withZooKeeper({ resources: cpus(9) })).workloads
    expect([row.placed, row.pending]).toEqual([0, 3])
    expect(messagesOf(row)).toContain('No Kafka pod is made until bus-zookeeper is Ready.')
  })

  test.each([
    ['a pool without its Kafka', DATA],
    ['a Kafka without pools', kafka()],
  ])('%s is in doubt', (_, applied) => {
    expect(doubtCodes(planned(zoned(3), applied))).toContain('custom-resource')
  })
})

describe.each([
  ['a dump', running()],
  ['a snapshot', snapshotted(running())],
  ['a dump without StrimziPodSets', without(running(), 'StrimziPodSet')],
])('a Kafka in %s', (_, objects) => {
  test('stays as it is, whether or not it is applied again', () => {
    const result = planned(objects, [kafka(), DATA, QUORUM])
    expect([timeline(settled(objects)), timeline(result), result.ok]).toEqual([[], [], true])
  })

  test('gives a pool that grows a free id and a disk of its own, and restarts nothing', () => {
    const result = planned(objects, pool('data', 3))
    expect([timeline(result), named(result, 'data').placed, result.ok]).toEqual([
      ['0 Scheduled bus-data-3 n4'],
      3,
      true,
    ])
  })

  test('takes the highest id from a pool that shrinks', () => {
    const result = planned(objects, pool('data', 1))
    expect([timeline(result), result.warnings]).toEqual([['0 Deleted bus-data-2 n2'], []])
  })

  test('restarts all pools for a change to itself, one pod at a time and controllers first', () => {
    const result = planned(objects, kafka({ version: '9.0.0' }))
    expect(timeline(result, 'Deleted')).toEqual([
      '0 Deleted bus-quorum-1 n3',
      '40 Deleted bus-data-0 n1',
      '80 Deleted bus-data-2 n2',
    ])
    expect([rows(result).slice(1), result.ok]).toEqual([
      ['KafkaNodePool data 2/2 ok complete', 'KafkaNodePool quorum 1/1 ok complete'],
      true,
    ])
  })

  test('stops at the first pod that does not fit', () => {
    expect(rows(planned(objects, pool('data', 2, { resources: cpus(9) })))).toEqual([
      'KafkaNodePool data 1/2 short stalled',
    ])
  })

  test('moves a drained broker to the zone of its disk', () => {
    const result = simulated(objects, drain('n2'))
    expect([timeline(result, 'Scheduled'), result.ok]).toEqual([['30 Scheduled bus-data-2 n5'], true])
  })
})

describe('a stored Kafka', () => {
  test('lets no second node go while one of another pool is Pending', () => {
    expect(simulated(running(3), drain('n1', 'n3')).blocked).toEqual(['default/bus-quorum-1'])
  })

  test('has no outage when the pods of its Deployments move together', () => {
    const pod = { affinity: onNodes('n4', 'n5') }
    const applied = kafka(
      {},
      { entityOperator: { userOperator: {}, template: { pod } }, kafkaExporter: { template: { pod } } },
    )
    const steps = [
      { cordon: { node: 'n5' } },
      { apply: [applied] },
      { at: 60, uncordon: { node: 'n5' } },
      { at: 60, drain: { node: 'n4' } },
    ]
    const result = simulated(running(), steps)
    expect([podsThatWere('Evicted', result).length, result.findings]).toEqual([2, []])
  })

  test('keeps a pod of a dead node Terminating', () => {
    const [row] = simulated(running(), { fail: { node: 'n1' } }).workloads
    expect([row.name, ...messagesOf(row)]).toEqual(['data', expect.stringContaining('bus-data-0 stays Terminating')])
  })

  test('follows a pool that grows with its budget', () => {
    expect(budgetsOf(endOf(running(), pool('data', 4)))).toEqual({ 'bus-kafka': 4 })
  })

  test('gives a new JBOD volume to the nodes that it has', () => {
    const claims = claimsOf(endOf(running(), pool('data', 2, { storage: jbod(0, 1) })))
    expect(claims.filter((name) => name.startsWith('data-1'))).toEqual(['data-1-bus-data-0', 'data-1-bus-data-2'])
  })

  test('changes nothing while it is paused', () => {
    const paused = withMetadata(kafka(), { annotations: { 'strimzi.io/pause-reconciliation': 'true' } })
    expect(timeline(planned(running(), [paused, pool('data', 5)]))).toEqual([])
  })

  test('keeps the nodes that a stored pool has failed to give up', () => {
    const objects = running().map((each) => (each === DATA ? pool('data', 1) : each))
    expect(timeline(settled(objects))).toEqual([])
  })

  test('loses the pods of a deleted pool', () => {
    expect(podsThatWere('Deleted', simulated(running(), { delete: [DATA] })).sort()).toEqual([
      'bus-data-0',
      'bus-data-2',
    ])
  })

  test('takes over the pods of a pool that the dump lacks', () => {
    const result = planned(without(running(), 'KafkaNodePool'), pool('data', 3))
    expect([podsThatWere('Scheduled', result), named(result, 'data').placed]).toEqual([['bus-data-3'], 3])
  })

  test.each([
    ['KafkaNodePool', pool('data', 2, { resources: cpus(9) }), 'data 1/2 short stalled'],
    ['KafkaNodePool', pool('data', 1), 'data 1/1 ok'],
    ['Kafka', kafka({ rack: { topologyKey: 'rack' } }), 'data 1/2 short stalled'],
  ])('follows a change to a %s that the dump lacks', (kind, applied, row) => {
    expect(rows(planned(without(running(), kind), applied))).toContain(`KafkaNodePool ${row}`)
  })

  test('leaves env values and its configuration out of a snapshot', () => {
    expect(snapshotText(running(3, { config: { 'sasl.jaas.config': 'hunter2' } }))).not.toContain('hunter2')
  })
})

test('the StrimziPodSet of an owner that is not modelled brings a pod back as itself', () => {
  const connect = object('kafka.strimzi.io/v1', 'KafkaConnect', 'connect')
  const result = simulated([...zoned(6), connect, ...podSet(connect, { 0: 'n1' })], drain('n1'))
  expect([timeline(result, 'Scheduled'), result.doubts]).toEqual([['30 Scheduled bus-connect-0 n4'], []])
})

test('a StrimziPodSet that lists no pods has those that it owns, and its pool makes no others', () => {
  const objects = running().map((each) => (each.kind === 'StrimziPodSet' ? { ...each, spec: { pods: [] } } : each))
  expect(rows(simulated(objects, drain('n1')))).toEqual(['KafkaNodePool data 2/2 ok'])
})

test("a pool's StrimziPodSet that names the Kafka as its owner grows with the pool", () => {
  const ownerReferences = [{ apiVersion: 'kafka.strimzi.io/v1', kind: 'Kafka', name: 'bus' }]
  const objects = running().map((each) =>
    each.kind === 'StrimziPodSet' ? withMetadata(each, { ownerReferences }) : each,
  )
  expect(rows(planned(objects, pool('data', 3)))).toContain('KafkaNodePool data 3/3 ok')
})

test('a new StrimziPodSet adopts a pod that it lists and that has no owner', () => {
  const [set, pod, ...storage] = podSet(DATA, { 0: 'n1' })
  const objects = [...zoned(4), withMetadata(pod, { ownerReferences: undefined }), ...storage]
  const apply = [withMetadata(set, { ownerReferences: undefined })]
  const result = simulated(objects, [{ apply }, { at: 60, drain: { node: 'n1' } }])
  expect([rows(result), timeline(result, 'Scheduled')]).toEqual([
    ['StrimziPodSet bus-data 1/1 ok'],
    ['90 Scheduled bus-data-0 n4'],
  ])
})

test("a pool's StrimziPodSet under another name counts once in the budget", () => {
  const renamed = JSON.parse(JSON.stringify(running()).replaceAll('bus-data', 'brokers'))
  expect(budgetsOf(endOf(renamed, kafka()))).toEqual({ 'bus-kafka': 2 })
})
