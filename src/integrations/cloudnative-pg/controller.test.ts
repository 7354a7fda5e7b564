import { describe, expect, test } from 'vitest'
import {
  changing,
  doubtCodes,
  findingCodes,
  messagesOf,
  nodesOf,
  object,
  ownedBy,
  planned,
  settled,
  simulated,
  snapshotText,
  snapshotted,
  timeline,
  UNREADY,
  withMetadata,
  without,
  ZONE,
} from '../../../test/fixtures/objects.js'
import { clusterAfter, cpus, disk, mount, podOf, podsThatWere, rows, zoned } from '../../../test/fixtures/stateful.js'
import { check, survive } from '../../index.js'

const cluster = (spec = {}, annotations = undefined) =>
  withMetadata(
    object('postgresql.cnpg.io/v1', 'Cluster', 'pg', {
      spec: { instances: 3, storage: { size: '1Gi' }, resources: cpus(1), ...spec },
    }),
    { annotations },
  )

function instance(serial, nodeName, role) {
  const name = `pg-${serial}`
  const labels = { 'cnpg.io/cluster': 'pg', 'cnpg.io/podRole': 'instance', 'cnpg.io/instanceRole': role }
  const spec = {
    initContainers: [{ name: 'bootstrap-controller', image: 'operator:1', resources: cpus(1) }],
    containers: [{ name: 'postgres', image: 'postgres:1', resources: cpus(1) }],
    volumes: [mount('pgdata', name)],
  }
  return [podOf(cluster(), { metadata: { name, labels }, spec }, nodeName), ...disk(name, nodeName)]
}

const budget = (name, role) =>
  ownedBy(
    cluster(),
    object('policy/v1', 'PodDisruptionBudget', name, {
      spec: { minAvailable: 1, selector: { matchLabels: { 'cnpg.io/cluster': 'pg', 'cnpg.io/instanceRole': role } } },
    }),
  )
const BUDGETS = [budget('pg-primary', 'primary'), budget('pg', 'replica')]

/** Six nodes, and instances on these, by serial. */
function running(spec = {}, { on = { 1: 'n1', 2: 'n2', 3: 'n3' }, primary = 1, nodes = 6 } = {}) {
  const instances = Object.entries(on).flatMap(([serial, nodeName]) =>
    instance(serial, nodeName, Number(serial) === primary ? 'primary' : 'replica'),
  )
  return [...zoned(nodes), cluster({ instances: Object.keys(on).length, ...spec }), ...instances]
}

const drain = (...names) => names.map((node) => ({ drain: { node } }))
const namesOf = (end, kind) =>
  end.objects
    .list(kind)
    .map(({ metadata }) => metadata.name)
    .sort()
const primariesOf = (end) =>
  [...end.podsByKey.values()]
    .filter(({ shape }) => shape.labels['cnpg.io/instanceRole'] === 'primary')
    .map(({ name }) => name)

describe('a new Cluster', () => {
  test('gets one instance after another, each on a node of its own', () => {
    const result = planned(zoned(3), cluster())
    expect(timeline(result, 'Scheduled')).toEqual([
      '0 Scheduled pg-1 n1',
      '10 Scheduled pg-2 n2',
      '20 Scheduled pg-3 n3',
    ])
    expect([result.ok, result.warnings]).toEqual([true, []])
  })

  test.each([
    ['prefers other nodes', {}, '3/3 ok'],
    ['can require them', { podAntiAffinityType: 'required' }, '2/3 short'],
    ['or other zones', { podAntiAffinityType: 'required', topologyKey: ZONE }, '1/3 short'],
    ['unless that is off', { podAntiAffinityType: 'required', enablePodAntiAffinity: false }, '3/3 ok'],
    ['follows its node selector', { nodeSelector: { pool: 'db' } }, '0/3 short'],
  ])('%s', (_, affinity, row) => {
    expect(rows(planned(zoned(2, { zones: 'a' }), cluster({ affinity })))).toEqual([`Cluster pg ${row}`])
  })

  test('has claims for data, WAL and each tablespace', () => {
    const storage = { size: '1Gi' }
    const applied = cluster({ instances: 1, walStorage: storage, tablespaces: [{ name: 'Old_Rows', storage }] })
    const claims = namesOf(clusterAfter(zoned(1), [{ apply: [applied] }]), 'PersistentVolumeClaim')
    expect(claims).toEqual(['pg-1', 'pg-1-tbs-old-rows', 'pg-1-wal'])
  })

  test.each([
    [{ instances: 3 }, ['pg', 'pg-primary']],
    [{ instances: 2 }, ['pg-primary']],
    [{ enablePDB: false }, []],
    [{ nodeMaintenanceWindow: { inProgress: true } }, ['pg-primary']],
    [{ instances: 1, nodeMaintenanceWindow: { inProgress: true } }, []],
    [{ nodeMaintenanceWindow: { inProgress: true, reusePVC: false } }, ['pg', 'pg-primary']],
  ])('with %j has the budgets %j', (spec, names) => {
    expect(namesOf(clusterAfter(zoned(3), [{ apply: [cluster(spec)] }]), 'PodDisruptionBudget')).toEqual(names)
  })

  test.each([
    ['one instance', [cluster({ instances: 1 })], [], ['budget-allows-no-eviction']],
    ['one instance and no budget', [cluster({ instances: 1, enablePDB: false })], [], []],
    ['its budgets', [cluster(), ...BUDGETS], [], []],
    ['its budgets, and pods without the Cluster', BUDGETS, without(running(), 'Cluster'), []],
  ])('with %s is checked', (_, changes, objects, codes) => {
    const { findings } = check({ changes, ...(objects.length > 0 && { cluster: objects }) })
    expect(findings.map(({ code }) => code)).toEqual(codes)
  })

  test.each([[{ instances: 0 }], [{ affinity: { podAntiAffinityType: 'hard' } }], [{ storage: { size: 'large' } }]])(
    'with %j is refused',
    (spec) => {
      expect(planned(zoned(3), cluster(spec)).workloads).toMatchObject([{ verdict: 'refused' }])
    },
  )

  test.each([
    ['a plugin', cluster({ plugins: [{ name: 'archiver.example.com' }] })],
    ['a pod patch', cluster({}, { 'cnpg.io/podPatch': '[]' })],
  ])('with %s is in doubt', (_, applied) => {
    expect(doubtCodes(planned(zoned(3), applied))).toEqual(['custom-resource'])
  })
})

describe('a drain', () => {
  test.each([
    ['the Cluster makes the budgets', running()],
    ['the dump has the budgets', [...running(), ...BUDGETS]],
    ['the dump lacks the Cluster', [...without(running(), 'Cluster'), ...BUDGETS]],
    ['it is a snapshot', snapshotted([...running(), ...BUDGETS])],
  ])('moves the primary and then its pod, if %s', (_, objects) => {
    const result = simulated(objects, drain('n1'))
    expect([rows(result), result.blocked, nodesOf(result), result.ok]).toEqual([
      ['Cluster pg 3/3 ok'],
      [],
      ['n4'],
      true,
    ])
  })

  test('of each node in turn leaves one primary', () => {
    const end = clusterAfter(running(), drain('n1', 'n2', 'n3'))
    expect([...end.podsByKey.values()].map(({ node }) => node.name).sort()).toEqual(['n4', 'n5', 'n6'])
    expect(primariesOf(end)).toHaveLength(1)
  })

  test('of a node with the primary and a replica ends too', () => {
    const result = simulated(running({}, { on: { 1: 'n1', 2: 'n1', 3: 'n3' } }), drain('n1'))
    expect([podsThatWere('Evicted', result), result.ok]).toEqual([['pg-2', 'pg-1'], true])
  })

  const unready = (pod) => (pod.kind === 'Pod' ? { ...pod, status: { phase: 'Running', ...UNREADY } } : pod)
  const stopped = (each) => (each.kind === 'Cluster' ? cluster({}, { 'cnpg.io/reconciliationLoop': 'disabled' }) : each)
  test.each([
    ['there is one instance', running({}, { on: { 1: 'n1' } }), []],
    ['the replicas are on cordoned nodes', running(), [{ cordon: { node: 'n2' } }, { cordon: { node: 'n3' } }]],
    ['a replica runs and is not Ready', changing(running(), 'pg-3', unready), []],
    ['the operator is stopped', running().map(stopped), []],
  ])('hangs on the primary if %s', (_, objects, before) => {
    expect(simulated(objects, [...before, ...drain('n1')]).blocked).toEqual(['default/pg-1'])
  })

  test.each([[{ enablePDB: false }], [{ nodeMaintenanceWindow: { inProgress: true } }]])(
    'takes a single instance with %j',
    (spec) => {
      expect(nodesOf(simulated(running(spec, { on: { 1: 'n1' } }), drain('n1')))).toEqual(['n4'])
    },
  )

  test.each([
    [true, '2/3 short'],
    [false, '3/3 ok'],
  ])('of the only node near a disk, with reusePVC %s, leaves %s', (reusePVC, row) => {
    const objects = running({ nodeMaintenanceWindow: { inProgress: true, reusePVC } }, { nodes: 3 })
    expect(rows(simulated(objects, drain('n2')))).toEqual([`Cluster pg ${row}`])
  })

  test('stops at the second replica while the first is Pending', () => {
    expect(simulated(running({}, { nodes: 3 }), drain('n2', 'n3')).blocked).toEqual(['default/pg-3'])
  })
})

describe('a dead node', () => {
  test('keeps its pod Terminating, and another instance becomes the primary', () => {
    const steps = [{ fail: { node: 'n1' } }]
    const [row] = simulated(running(), steps).workloads
    expect([row.placed, ...messagesOf(row)]).toEqual([2, expect.stringContaining('pg-1 stays Terminating')])
    expect(primariesOf(clusterAfter(running(), steps))).toEqual(['pg-2'])
  })

  test.each([
    [0, ['pg-2']],
    [600, ['pg-1']],
  ])('a primary that is back after a minute, with failoverDelay %d, leaves %j', (failoverDelay, primaries) => {
    const steps = [{ fail: { node: 'n1' } }, { at: 100, recover: { node: 'n1' } }]
    expect(primariesOf(clusterAfter(running({ failoverDelay }), steps))).toEqual(primaries)
  })
})

describe('a stored Cluster', () => {
  test.each([
    ['in a dump', running()],
    ['in a snapshot', snapshotted(running())],
  ])('that is applied unchanged stays as it is, %s', (_, objects) => {
    const result = planned(objects, cluster())
    expect([timeline(result), result.ok]).toEqual([[], true])
  })

  test.each([
    ['restart', 'pg-2'],
    ['switchover', 'pg-1'],
  ])('updates its primary last, by %s', (primaryUpdateMethod, primary) => {
    const objects = running({ primaryUpdateMethod }, { primary: 2 })
    const applied = cluster({ primaryUpdateMethod, resources: cpus(2) })
    const result = planned(objects, applied)
    expect([podsThatWere('Deleted', result), rows(result)]).toEqual([
      ['pg-3', 'pg-1', 'pg-2'],
      ['Cluster pg 3/3 ok complete'],
    ])
    const [now, other] = primariesOf(clusterAfter(objects, [{ apply: [applied] }]))
    expect([now === 'pg-2', other]).toEqual([primary === 'pg-2', undefined])
  })

  test('stops an update at the first pod that does not fit, and goes on once it is mended', () => {
    const tooLarge = cluster({ resources: cpus(9) })
    expect(rows(planned(running(), tooLarge))).toEqual(['Cluster pg 2/3 short stalled'])
    const steps = [{ apply: [tooLarge] }, { at: 600, apply: [cluster({ resources: cpus(2) })] }]
    expect(rows(simulated(running(), steps))).toEqual(['Cluster pg 3/3 ok complete'])
  })

  test('gives a new WAL volume to the instances that it has', () => {
    const end = clusterAfter(running(), [{ apply: [cluster({ walStorage: { size: '1Gi' } })] }])
    expect(namesOf(end, 'PersistentVolumeClaim').filter((name) => name.endsWith('-wal'))).toHaveLength(3)
  })

  test('scales down past its primary, and deletes the claims', () => {
    const end = clusterAfter(running({}, { primary: 3 }), [{ apply: [cluster({ instances: 2 })] }])
    expect([namesOf(end, 'PersistentVolumeClaim'), primariesOf(end)]).toEqual([['pg-1', 'pg-3'], ['pg-3']])
  })

  const GAPS = { on: { 1: 'n1', 3: 'n2', 7: 'n3' } }

  test('scales up into the lowest free serials', () => {
    expect(podsThatWere('Scheduled', planned(running({}, GAPS), cluster({ instances: 5 })))).toEqual(['pg-2', 'pg-4'])
  })

  test('makes a missing pod for the claim that is left', () => {
    const objects = running({}, GAPS).filter(({ kind, metadata }) => kind !== 'Pod' || metadata.name !== 'pg-7')
    expect(timeline(settled(objects), 'Scheduled')).toEqual(['0 Scheduled pg-7 n3'])
  })

  test('hibernates without its pods, and wakes on the same disks', () => {
    const [asleep, awake] = ['on', 'off'].map((value) => cluster({}, { 'cnpg.io/hibernation': value }))
    expect(rows(planned(running({}, GAPS), asleep))).toEqual(['Cluster pg 0/0 ok'])
    const result = simulated(running({}, GAPS), [{ apply: [asleep] }, { at: 3600, apply: [awake] }])
    expect([podsThatWere('Scheduled', result), nodesOf(result)]).toEqual([
      ['pg-1', 'pg-3', 'pg-7'],
      ['n1', 'n2', 'n3'],
    ])
  })

  test('takes its pods with it when it is deleted', () => {
    const result = simulated(running(), { delete: [cluster()] })
    expect([podsThatWere('Deleted', result).sort(), findingCodes(result)]).toEqual([['pg-1', 'pg-2', 'pg-3'], []])
  })

  test('leaves its settings out of a snapshot', () => {
    const spec = { env: [{ name: 'TOKEN', value: 'hunter2' }], postgresql: { parameters: { key: 'hunter2' } } }
    expect(snapshotText(running(spec))).not.toContain('hunter2')
  })
})

test.each([['drain'], ['fail']])('each trial of survive by %s ends as its own simulation does', (by) => {
  const objects = running({}, { nodes: 4 })
  const { trials } = survive({ cluster: objects, each: 'node', by, fixes: false })
  const alone = trials.map(({ target }) => simulated(objects, { [by]: { node: target } }).ok)
  expect(trials.map(({ survived }) => survived)).toEqual(alone)
  expect(alone).toEqual(expect.arrayContaining([true, false]))
})

describe("instances that lack the operator's labels", () => {
  const unlabelled = (objects) =>
    objects.map((each) => (each.kind === 'Pod' ? withMetadata(each, { labels: undefined }) : each))

  test("get them, so that a single one's budget holds", () => {
    expect(simulated(unlabelled(running({}, { on: { 1: 'n1' } })), drain('n1')).blocked).toEqual(['default/pg-1'])
  })

  test('get them, so that a further instance avoids their nodes', () => {
    const spec = { affinity: { podAntiAffinityType: 'required' } }
    const result = planned(unlabelled(running(spec, { nodes: 3 })), cluster({ ...spec, instances: 4 }))
    expect(rows(result)).toEqual(['Cluster pg 3/4 short'])
  })
})

describe('an instance of the input is made again with the volumes that it had', () => {
  const withVolumes = (volumesOf) =>
    without(running({}, { nodes: 3 }), 'PersistentVolumeClaim', 'PersistentVolume').map((each) =>
      each.kind === 'Pod' ? { ...each, spec: { ...each.spec, volumes: volumesOf(each.metadata.name) } } : each,
    )

  test('none, in a cluster without storage', () => {
    const objects = without(
      withVolumes(() => []),
      'StorageClass',
    )
    expect(rows(simulated(objects, drain('n1')))).toEqual(['Cluster pg 3/3 ok'])
  })

  test('a claim under another name, whose disk ties it to its zone', () => {
    const disks = [1, 2, 3].flatMap((serial) => disk(`old-pg-${serial}`, `n${serial}`))
    const objects = [...withVolumes((name) => [mount('pgdata', `old-${name}`)]), ...disks]
    expect(rows(simulated(objects, drain('n1')))).toEqual(['Cluster pg 2/3 short'])
  })
})
