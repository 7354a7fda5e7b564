import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { decodeStored, loadCluster } from '../../../test/fixtures/engine.js'
import { dumpOf } from '../../../test/fixtures/running.js'
import {
  attachment,
  bound,
  CLAIM_SPEC,
  capacity,
  claim,
  csiDriver,
  csiNode,
  HOST,
  mounting,
  node,
  pod,
  STATIC,
  sized,
  storageClass,
  volume,
  within,
  ZONE,
} from '../../../test/fixtures/storage.js'
import { PodShape } from '../../cluster/pod-shape.js'
import { defaultProfile } from '../default-profile.js'
import { scoreFeasibleNodes } from '../feasible-nodes.js'
import { pendingReasonOf } from '../pending-reason.js'
import { Scheduler } from '../scheduler.js'

const NODES = ['a1', 'a2', 'b1']
const decode = (value) => decodeStored({ value, source: { file: 'test' } })
const shapeOf = (spec, rest = {}) =>
  new PodShape({ namespace: 'default', labels: {}, spec: { priority: 9, ...spec }, ...rest })

function setUp(...objects) {
  const all = [...NODES.map((name) => node(name)), ...objects.flat()]
  const cluster = loadCluster(all.map(decode), dumpOf(all))
  const scheduler = new Scheduler(cluster, defaultProfile())
  return {
    cluster,
    scheduler,
    feasible: (spec) =>
      scoreFeasibleNodes(scheduler.pluginsFor(shapeOf(spec)))
        .map((row) => row.node.name)
        .sort()
        .join(' '),
    refusal: (spec) => pendingReasonOf(scheduler.pluginsFor(shapeOf(spec))),
    details: (spec, name) =>
      scheduler
        .pluginsFor(shapeOf(spec))
        .blockers(cluster.nodesByName.get(name))
        .map((each) => each.describe().detail),
    victims: (spec) => scheduler.preemptionFor(shapeOf(spec), () => 0)?.victims.map(({ name }) => name),
    volumeOf: (name) => cluster.objects.get('PersistentVolumeClaim', name, 'default').spec.volumeName,
    place(name, shape) {
      const best = scheduler.bestNode(shape)
      if (best) scheduler.place(cluster.addPod(name, shape), best)
      return best?.name
    },
  }
}

const DATA = mounting('data')
const EPHEMERAL = { volumes: [{ name: 'tmp', ephemeral: { volumeClaimTemplate: { spec: CLAIM_SPEC } } }] }
const onlyIn = (zone) => ({ allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: [zone] }] }] })
const local = (name, host, spec = {}) => volume(name, { ...within(HOST, host), ...spec })
const TRACKED = [storageClass('fast'), csiDriver({ storageCapacity: true })]

describe('where a claim lets its pod go', () => {
  const staticClaim = (spec, metadata) => [storageClass('fast', STATIC), claim('data', spec, metadata)]
  const inTree = { csi: undefined, awsElasticBlockStore: { volumeID: 'vol-1' }, ...within(ZONE, 'a') }
  const migrated = { annotations: { 'storage.alpha.kubernetes.io/migrated-plugins': 'kubernetes.io/aws-ebs' } }

  it.each([
    ['a bound volume without affinity', bound('data'), 'a1 a2 b1'],
    ["a bound volume's affinity", bound('data', within(ZONE, 'a')), 'a1 a2'],
    ['its zone label', bound('data', {}, { labels: { [ZONE]: 'b__c' } }), 'b1'],
    ['the old zone label', bound('data', {}, { labels: { 'failure-domain.beta.kubernetes.io/zone': 'b' } }), 'b1'],
    ['a node without zones', [node('a1', {}), ...bound('data', {}, { labels: { [ZONE]: 'b' } })], 'a1 b1'],
    [
      "an in-tree disk, on a migrated node without the driver's label",
      [...bound('data', inTree), csiNode('a1', {}, migrated)],
      'a2',
    ],
    ['allowed topologies', [storageClass('fast', onlyIn('b')), claim('data')], 'b1'],
    ['a free volume outside them', [storageClass('fast', onlyIn('b')), claim('data'), local('pv', 'a1')], 'a1 b1'],
    [
      'a selected node',
      [storageClass('fast'), claim('data', {}, { annotations: { 'volume.kubernetes.io/selected-node': 'a2' } })],
      'a2',
    ],
    ['a free volume', [...staticClaim(), local('pv', 'a2')], 'a2'],
    ['a small volume', [...staticClaim(sized('11Gi')), local('pv', 'a2')], ''],
    ['a block volume', [...staticClaim(), local('pv', 'a2', { volumeMode: 'Block' })], ''],
    ['other access modes', [...staticClaim({ accessModes: ['ReadWriteMany'] }), local('pv', 'a2')], ''],
    ['a selector', [...staticClaim({ selector: { matchLabels: { tier: 'gold' } } }), local('pv', 'a2')], ''],
    [
      'a released volume',
      [...staticClaim(), local('pv', 'a2', { claimRef: { namespace: 'default', name: 'data', uid: 'old' } })],
      '',
    ],
    [
      'a volume set aside',
      [...staticClaim(), local('pv', 'a1'), local('own', 'b1', { claimRef: { namespace: 'default', name: 'data' } })],
      'b1',
    ],
    [
      'the old class annotation',
      [
        ...staticClaim(
          { storageClassName: 'slow' },
          { annotations: { 'volume.beta.kubernetes.io/storage-class': 'fast' } },
        ),
        local('pv', 'a2'),
      ],
      'a2',
    ],
    [
      'published capacity',
      [
        ...TRACKED,
        claim('data'),
        capacity('a', { [ZONE]: 'a' }, { capacity: '9Gi' }),
        capacity('b', { [ZONE]: 'b' }, { capacity: '10Gi' }),
      ],
      'b1',
    ],
    [
      'the largest volume size',
      [...TRACKED, claim('data'), capacity('all', {}, { capacity: '1Ti', maximumVolumeSize: '1Gi' })],
      '',
    ],
    [
      'an attach limit',
      [
        ...bound('data'),
        ...bound('other'),
        csiNode('a1', { allocatable: { count: 1 } }),
        pod('old', { nodeName: 'a1', ...mounting('other') }),
      ],
      'a2 b1',
    ],
    [
      'a volume that is there already',
      [...bound('data'), csiNode('a1', { allocatable: { count: 1 } }), pod('old', { nodeName: 'a1', ...DATA })],
      'a1 a2 b1',
    ],
    [
      'an attachment without a pod',
      [...bound('data'), ...bound('other'), csiNode('a1', { allocatable: { count: 1 } }), attachment('pv-other', 'a1')],
      'a2 b1',
    ],
  ])('%s', (_name, objects, expected) => {
    expect(setUp(objects).feasible(DATA)).toBe(expected)
  })

  it('needs a volume for each of two claims', () => {
    const { feasible } = setUp(staticClaim(), claim('logs'), local('x', 'a1'), local('y', 'b1'), local('z', 'b1'))
    expect(feasible(mounting('data', 'logs'))).toBe('b1')
  })

  it.each([
    [false, 'a2 b1'],
    [true, 'a1 a2 b1'],
  ])('shares an inline disk only for reading (%s)', (readOnly, expected) => {
    const volumes = [{ name: 'disk', gcePersistentDisk: { pdName: 'disk', readOnly } }]
    expect(setUp(pod('old', { nodeName: 'a1', volumes })).feasible({ volumes })).toBe(expected)
  })
})

describe('a claim that keeps its pod off every node', () => {
  const UNBOUND = 'pod has unbound immediate PersistentVolumeClaims'
  const [orphan] = bound('data')

  it.each([
    [[claim('other')], 'persistentvolumeclaim "data" not found', false, 'in neither the cluster nor the files'],
    [[pod('old', { nodeName: 'a1', ...DATA })], 'persistentvolumeclaim "data" not found', true, 'in neither'],
    [
      [claim('data', {}, { deletionTimestamp: '2025-01-01T00:00:00Z' })],
      'persistentvolumeclaim "data" is being deleted',
      false,
      'being deleted',
    ],
    [
      [claim('data'), storageClass('fast', { volumeBindingMode: 'Immediate' })],
      UNBOUND,
      false,
      'has not made its volume yet',
    ],
    [[claim('data'), storageClass('fasts')], UNBOUND, false, 'does not exist; did you mean "fasts"?'],
    [[claim('data')], UNBOUND, true, 'StorageClass fast is not in the dump'],
    [[orphan, volume('other')], 'persistentvolume "pv-data" not found', false, 'does not exist'],
    [[orphan], 'persistentvolume "pv-data" not found', true, 'is not in the dump'],
  ])('%#: %j', (objects, reason, isDoubted, detail) => {
    const { refusal, details } = setUp(objects)
    const { message, caveat } = refusal(DATA)
    expect(message).toBe(`0/3 nodes are available: ${reason}.`)
    expect(caveat?.code).toBe(isDoubted ? 'storage-not-in-dump' : undefined)
    expect(details(DATA, 'a1')[0]).toContain(detail)
  })
})

describe('preemption', () => {
  it('frees a ReadWriteOncePod claim', () => {
    const { feasible, victims } = setUp(
      bound('data', { accessModes: ['ReadWriteOncePod'] }),
      pod('other', { nodeName: 'a1' }),
      pod('user', { nodeName: 'b1', ...DATA }),
    )
    expect([feasible(DATA), victims(DATA)]).toEqual(['', ['user']])
  })

  it('frees an attachment, but only where the volume can go', () => {
    const full = NODES.flatMap((name) => [
      ...bound(name),
      csiNode(name, { allocatable: { count: 1 } }),
      pod(`on-${name}`, { nodeName: name, ...mounting(name) }),
    ])
    expect(setUp(full, bound('data', within(ZONE, 'b'))).victims(DATA)).toEqual(['on-b1'])
  })
})

describe('placing a pod', () => {
  it('takes the smallest volume that suits, and a trial gives it back', () => {
    const sizes = ['30Gi', '20Gi', '5Gi'].map((size) => volume(size, { capacity: { storage: size } }))
    const { cluster, place, volumeOf } = setUp(storageClass('fast', STATIC), sizes, claim('data'), claim('next'))
    cluster.journal.trial(() => place('trial', shapeOf(mounting('next'))))
    place('first', shapeOf(DATA))
    place('second', shapeOf(mounting('next')))
    expect([volumeOf('data'), volumeOf('next')]).toEqual(['20Gi', '30Gi'])
  })

  it.each([
    ["the driver's topology keys", [storageClass('fast'), csiNode('a1', { topologyKeys: [HOST] })], 'a1', []],
    ['a driver without any', [storageClass('fast'), csiNode('a1', { topologyKeys: [] })], 'a1 a2 b1', []],
    ['an older volume of the class', [storageClass('fast'), ...bound('old', within(HOST, 'b1'))], 'a1', []],
    ['nothing', [storageClass('fast')], 'a1 a2', ['assumed-volume-topology']],
    [
      'a local provisioner',
      [storageClass('fast', { provisioner: 'rancher.io/local-path' })],
      'a1',
      ['assumed-volume-topology'],
    ],
  ])('pins a new volume, going by %s', (_name, objects, expected, notes) => {
    const { cluster, place, feasible } = setUp(objects, claim('data'))
    expect(place('first', shapeOf(DATA))).toBe('a1')
    expect(feasible(DATA)).toBe(expected)
    expect(cluster.notes.list().map(({ code }) => code)).toEqual(notes)
  })

  it.each([
    [HOST, 'a2', ['a2', 'a2', undefined]],
    [ZONE, 'a', ['a1', 'a1', undefined]],
  ])('uses up the capacity of a %s', (key, value, expected) => {
    const { place } = setUp(TRACKED, capacity('room', { [key]: value }, { capacity: '25Gi' }))
    const shape = shapeOf({ ...EPHEMERAL, containers: [] })
    expect(['x', 'y', 'z'].map((name) => place(name, shape))).toEqual(expected)
  })
})

it("gives a StatefulSet's pods, through their shared shape, the nodes that a fresh look gives", () => {
  const place = fc.oneof(
    fc.constantFrom(...NODES).map((name) => [HOST, name]),
    fc.constantFrom([ZONE, 'a'], [ZONE, 'b']),
  )
  const worlds = fc.record({
    provisions: fc.boolean(),
    limit: fc.integer({ min: 1, max: 4 }),
    free: fc.array(place, { maxLength: 4 }),
    rooms: fc.array(place, { maxLength: 3 }),
    claims: fc.array(fc.option(place), { minLength: 4, maxLength: 8 }),
    shunned: fc.nat(8),
  })
  const property = fc.property(worlds, ({ provisions, limit, free, rooms, claims, shunned }) => {
    const ordinal = (index) => ({ 'apps.kubernetes.io/pod-index': `${index}` })
    const term = { topologyKey: ZONE, labelSelector: { matchLabels: ordinal(shunned) } }
    const { cluster, scheduler } = setUp(
      storageClass('fast', provisions ? {} : STATIC),
      csiDriver({ storageCapacity: rooms.length > 0 }),
      NODES.map((name) => csiNode(name, { allocatable: { count: limit } })),
      free.map((at, index) => volume(`free-${index}`, within(...at))),
      rooms.map(([key, value], index) => capacity(`room-${index}`, { [key]: value }, { capacity: '20Gi' })),
      claims.flatMap((at, index) => (at ? bound(`data-${index}`, within(...at)) : claim(`data-${index}`))),
      pod('shy', {
        nodeName: 'a1',
        affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
      }),
    )
    const placeAll = () => {
      for (const index of claims.keys()) {
        const spec = {
          volumes: [{ name: 'data', persistentVolumeClaim: { claimName: `data-${index}` } }],
          containers: [{}],
        }
        const shape = shapeOf(spec, { labels: ordinal(index), controller: { kind: 'StatefulSet', name: 'db' } })
        const added = cluster.addPod(`db-${index}`, shape)
        const best = scheduler.bestNode(shape)
        expect(best?.name).toBe(
          scoreFeasibleNodes(new Scheduler(cluster, defaultProfile()).pluginsFor(shape))[0]?.node.name,
        )
        if (best) scheduler.place(added, best)
      }
    }
    cluster.journal.trial(placeAll)
    placeAll()
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
})
