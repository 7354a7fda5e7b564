import { describe, expect, test } from 'vitest'
import {
  budget,
  doubtCodes,
  findingCodes,
  HOST,
  nodes,
  nodesOf,
  noteCodes,
  object,
  ownedBy,
  planned,
  simulated,
  snapshotText,
  snapshotted,
  statefulSet,
  stored,
  timeline,
  without,
} from '../../../test/fixtures/objects.js'
import { clusterAfter, cpus, podsThatWere, rows, zoned } from '../../../test/fixtures/stateful.js'
import { check } from '../../index.js'

const monitoring = (kind, spec) =>
  object(`monitoring.coreos.com/${kind === 'PrometheusAgent' ? 'v1alpha1' : 'v1'}`, kind, 'main', { spec })
const prometheus = (spec = {}) => monitoring('Prometheus', { replicas: 2, resources: cpus(1), ...spec })
const claiming = (storage) => ({ storage: { volumeClaimTemplate: { spec: { resources: { requests: { storage } } } } } })

/** A Prometheus with its StatefulSet, whose pods have a sidecar that the object does not show. */
function running(spec = {}) {
  const containers = [
    { name: 'prometheus', image: 'prometheus:1', resources: cpus(1) },
    { name: 'injected', image: 'proxy:1', resources: cpus(1) },
  ]
  const set = statefulSet('prometheus-main', 2, { containers }, { podManagementPolicy: 'Parallel' })
  return [...zoned(3), prometheus(spec), ...stored(ownedBy(prometheus(), set), 'n1', 'n2')]
}

const endOf = (objects, applied) => clusterAfter(objects, [{ apply: [applied] }])
const firstPodOf = (applied) => [...endOf(zoned(1), applied).podsByKey.values()][0].shape.spec
const requestsOf = (applied) =>
  Object.fromEntries(firstPodOf(applied).containers.map(({ name, resources }) => [name, resources?.requests]))

describe('a new object', () => {
  test.each([
    ['Prometheus', { shards: 2 }, ['prometheus-main-0', 'prometheus-main-shard-1-0']],
    ['PrometheusAgent', { replicas: 2 }, ['prom-agent-main-0', 'prom-agent-main-1']],
    ['Alertmanager', {}, ['alertmanager-main-0']],
    ['ThanosRuler', {}, ['thanos-ruler-main-0']],
    ['Prometheus', { replicas: 0 }, []],
    ['Prometheus', { paused: true }, []],
  ])('%s with %j has the pods %j', (kind, spec, names) => {
    const result = planned(nodes(2), monitoring(kind, spec))
    expect([podsThatWere('Scheduled', result).sort(), rows(result), result.ok]).toEqual([
      names,
      [`${kind} main ${names.length}/${names.length} ok`],
      true,
    ])
  })

  const reloader = { cpu: '10m', memory: '50Mi' }
  test.each([
    ['Alertmanager', {}, { alertmanager: { memory: '200Mi' }, 'config-reloader': reloader }],
    ['Alertmanager', { resources: cpus(1) }, { alertmanager: { cpu: 1, memory: '200Mi' } }],
    ['Alertmanager', { resources: { limits: { memory: '1Gi' } } }, { alertmanager: { memory: '200Mi' } }],
    ['Prometheus', { thanos: { resources: cpus(2) } }, { 'thanos-sidecar': { cpu: 2 } }],
    [
      'Prometheus',
      {
        containers: [
          { name: 'config-reloader', resources: cpus('5m') },
          { name: 'proxy', image: 'p', resources: cpus(1) },
        ],
      },
      { 'config-reloader': { cpu: '5m', memory: '50Mi' }, proxy: { cpu: 1 } },
    ],
  ])('%s with %j requests %j', (kind, spec, requests) => {
    expect(requestsOf(monitoring(kind, spec))).toMatchObject(requests)
  })

  test('gives each pod a claim of its own', () => {
    const claims = endOf(zoned(1), prometheus(claiming('1Gi'))).objects.list('PersistentVolumeClaim')
    expect(claims.map(({ metadata }) => metadata.name).sort()).toEqual([
      'prometheus-main-db-prometheus-main-0',
      'prometheus-main-db-prometheus-main-1',
    ])
  })

  test.each([
    ['OnShard', '4/4 ok'],
    ['OnResource', '2/4 short'],
  ])('spreads %s', (additionalLabelSelectors, row) => {
    const constraint = { maxSkew: 1, minDomains: 3, topologyKey: HOST, whenUnsatisfiable: 'DoNotSchedule' }
    const applied = prometheus({ shards: 2, topologySpreadConstraints: [{ ...constraint, additionalLabelSelectors }] })
    expect(rows(planned(nodes(2), applied))).toEqual([`Prometheus main ${row}`])
  })

  test('keeps each shard in its zone with topology sharding', () => {
    const shardingStrategy = { mode: 'Topology', topology: { values: ['c', 'b'] } }
    const result = planned(zoned(3), prometheus({ replicas: 1, shards: 2, shardingStrategy }))
    expect(Object.fromEntries(result.pods.map(({ name, node }) => [name, node]))).toEqual({
      'prometheus-main-0': 'n3',
      'prometheus-main-shard-1-0': 'n2',
    })
  })

  test('on the host network has one pod on a node', () => {
    expect(rows(planned(nodes(1), prometheus({ hostNetwork: true })))).toEqual(['Prometheus main 1/2 short'])
  })

  test.each([
    [1, ['budget-allows-no-eviction']],
    [2, []],
  ])('with %d replicas under a budget for one gets the warnings %j', (replicas, codes) => {
    const applied = prometheus({ replicas, podMetadata: { labels: { app: 'metrics' } } })
    const { findings } = check({ changes: [applied, budget('metrics', { minAvailable: 1 })] })
    expect(findings.map(({ code }) => code)).toEqual(codes)
  })

  test('that runs as a DaemonSet is in doubt', () => {
    expect(doubtCodes(planned(nodes(1), monitoring('PrometheusAgent', { mode: 'DaemonSet' })))).toContain(
      'custom-resource',
    )
  })
})

describe('a stored Prometheus', () => {
  const INPUTS = [
    ['a dump', running()],
    ['a snapshot', snapshotted(running())],
  ]

  test.each(INPUTS)('in %s stays as it is when it is applied unchanged', (_, objects) => {
    const result = planned(objects, prometheus())
    expect([timeline(result), rows(result), result.ok]).toEqual([[], ['Prometheus main 2/2 ok'], true])
  })

  test.each(INPUTS)('in %s grows without a restart', (_, objects) => {
    const result = planned(objects, prometheus({ replicas: 3 }))
    expect(timeline(result)).toEqual(['0 Scheduled prometheus-main-2 n3'])
  })

  test.each([
    [2, '2/2 ok complete'],
    [4, '1/2 short stalled'],
  ])('keeps the sidecar in an update to %d CPUs', (cpu, row) => {
    expect(rows(planned(running(), prometheus({ resources: cpus(cpu) })))).toEqual([`Prometheus main ${row}`])
  })

  test('rolls out a new version', () => {
    const result = planned(running({ version: 'v3.0.0' }), prometheus({ version: 'v3.1.0' }))
    expect(podsThatWere('Deleted', result)).toEqual(['prometheus-main-1', 'prometheus-main-0'])
  })

  test('loses all pods at once when its storage changes', () => {
    const result = planned(running(), prometheus(claiming('1Gi')))
    expect(timeline(result, 'Deleted').map((line) => line[0])).toEqual(['0', '0'])
    expect([result.workloads[0].placed, findingCodes(result)]).toEqual([2, ['outage']])
  })

  test('ignores a change while it is paused, and follows it afterwards', () => {
    const paused = prometheus({ replicas: 3, paused: true })
    const result = planned(running(), paused)
    expect([timeline(result), noteCodes(result)]).toEqual([[], ['paused']])
    const steps = [{ apply: [paused] }, { at: 60, apply: [prometheus({ replicas: 3 })] }]
    expect(timeline(simulated(running(), steps))).toEqual(['60 Scheduled prometheus-main-2 n3'])
  })

  test('that retains its shards is in doubt when it loses one', () => {
    const spec = { shardRetentionPolicy: { whenScaled: 'Retain' } }
    expect(doubtCodes(planned(running({ ...spec, shards: 2 }), prometheus({ ...spec, shards: 1 })))).toEqual([
      'custom-resource',
    ])
  })

  test('is drained under a budget that counts its replicas', () => {
    const objects = [...running(), budget('prometheus-main', { maxUnavailable: 1 })]
    const result = simulated(objects, { drain: { node: 'n1' } })
    expect([rows(result), nodesOf(result), result.ok]).toEqual([['Prometheus main 2/2 ok'], ['n3'], true])
  })

  test.each([['Prometheus'], ['StatefulSet']])('has one row when it is applied to a dump that lacks the %s', (kind) => {
    const result = planned(without(running(), kind), prometheus({ replicas: 3 }))
    expect(result.workloads).toMatchObject([{ kind: 'Prometheus', desired: 3, placed: 3 }])
  })

  test('leaves env values and its configuration out of a snapshot', () => {
    const containers = [{ name: 'proxy', env: [{ name: 'TOKEN', value: 'hunter2' }], args: ['hunter2'] }]
    const spec = {
      containers,
      remoteWrite: [{ bearerToken: 'hunter2' }],
      podMetadata: { annotations: { a: 'hunter2' } },
    }
    expect(snapshotText(running(spec))).not.toContain('hunter2')
  })
})
