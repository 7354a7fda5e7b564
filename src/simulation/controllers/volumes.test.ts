import { describe, expect, it } from 'vitest'
import { decodeApplied, decodeStored, loadCluster } from '../../../test/fixtures/engine.js'
import {
  attachment,
  bound,
  CLAIM_SPEC,
  capacity,
  claim,
  csiDriver,
  csiNode,
  DEFAULT,
  HOST,
  mounting,
  node,
  pod,
  STATIC,
  storageClass,
  volume,
  within,
  ZONE,
} from '../../../test/fixtures/storage.js'
import { applyAll } from '../apply.js'
import { remove } from '../remove.js'
import { Simulation } from '../simulation.js'

const source = { file: 'test' }
const NODES = ['a1', 'b1', 'c1']
const DATA = mounting('data')
const on = (name) => ({ nodeSelector: { [HOST]: name } })

function setUp(...objects) {
  const stored = [...NODES.flatMap((name) => [node(name), csiNode(name)]), ...objects.flat()]
  const cluster = loadCluster(stored.map((value) => decodeStored({ value, source })))
  const sim = new Simulation(cluster)
  sim.start()
  return {
    sim,
    cluster,
    podNamed: (name) => cluster.podsByKey.get(`default/${name}`),
    volumeOf: (name) => cluster.objects.get('PersistentVolumeClaim', name, 'default')?.spec.volumeName,
    notes: () => cluster.notes.list().map(({ code }) => code),
    apply(...values) {
      applyAll(
        sim,
        values.map((value) => decodeApplied({ value, source })),
      )
      sim.loop.settle()
    },
    remove(kind, name) {
      remove(sim, { kind, wireKind: kind, name, namespace: 'default' })
      sim.loop.settle()
    },
  }
}

function statefulSet(replicas, spec = {}) {
  const labels = { app: 'db' }
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name: 'db' },
    spec: {
      replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: pod('db', spec).spec },
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { ...CLAIM_SPEC, storageClassName: undefined } }],
    },
  }
}

describe('claims', () => {
  it("makes a StatefulSet's in the default class, and they hold its pods where they first ran", () => {
    const { apply, podNamed, sim } = setUp(storageClass('fast', {}, DEFAULT))
    apply(statefulSet(1))
    expect([podNamed('db-0').node.name, podNamed('db-0').ready]).toEqual(['a1', true])
    apply(statefulSet(1, on('b1')))
    expect(sim.whyPending(podNamed('db-0')).message).toContain(
      "1 node(s) didn't match PersistentVolume's node affinity",
    )
  })

  it('does not make anew those that the dump has left out', () => {
    const owned = {
      labels: { app: 'db' },
      ownerReferences: [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', controller: true }],
    }
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data-db-0' } }]
    const { remove, podNamed, sim } = setUp(
      storageClass('fast', {}, DEFAULT),
      statefulSet(1),
      pod('db-0', { nodeName: 'a1', volumes }, owned),
    )
    remove('Pod', 'db-0')
    expect(sim.whyPending(podNamed('db-0')).caveat.code).toBe('storage-not-in-dump')
  })

  it('spreads the volumes of an Immediate class, and says that this is a guess', () => {
    const { apply, podNamed, notes } = setUp(storageClass('fast', { volumeBindingMode: 'Immediate' }, DEFAULT))
    apply(statefulSet(3))
    expect(['db-0', 'db-1', 'db-2'].map((name) => podNamed(name).node.name).sort()).toEqual(NODES)
    expect(notes()).toEqual(['immediate-volume'])
  })

  it.each([
    ['by size', {}, 'small'],
    ['by name', { volumeName: 'large' }, 'large'],
  ])('binds an Immediate claim to a volume that comes later, %s', (_how, spec, expected) => {
    const { apply, podNamed, volumeOf } = setUp(storageClass('fast', { ...STATIC, volumeBindingMode: 'Immediate' }))
    apply(claim('data', spec), pod('app', DATA))
    expect(podNamed('app').node).toBeUndefined()
    apply(volume('large', { capacity: { storage: '1Ti' } }), volume('small'))
    expect([volumeOf('data'), podNamed('app').ready]).toEqual([expected, true])
  })

  it('keeps the binding of a claim that is applied again', () => {
    const { apply, podNamed, volumeOf } = setUp(storageClass('fast'), bound('data', within(ZONE, 'c')))
    apply(claim('data'), pod('app', DATA))
    expect([volumeOf('data'), podNamed('app').node.name]).toEqual(['pv-data', 'c1'])
  })

  it("gives an ephemeral volume's room back when its pod goes", () => {
    const room = capacity('room', { [HOST]: 'b1' }, { capacity: '15Gi' })
    const { apply, remove, podNamed, volumeOf } = setUp(
      storageClass('fast'),
      csiDriver({ storageCapacity: true }),
      room,
    )
    const volumes = [{ name: 'tmp', ephemeral: { volumeClaimTemplate: { spec: CLAIM_SPEC } } }]
    apply(pod('first', { volumes }), pod('second', { volumes }))
    expect([podNamed('first').node.name, podNamed('second').node]).toEqual(['b1', undefined])
    remove('Pod', 'first')
    expect([volumeOf('first-tmp'), podNamed('second').node.name]).toEqual([undefined, 'b1'])
  })

  it('keeps a deleted claim until its pod has gone, and then releases the volume', () => {
    const { remove, volumeOf, cluster } = setUp(bound('data'), pod('app', { nodeName: 'a1', ...DATA }))
    remove('PersistentVolumeClaim', 'data')
    expect(volumeOf('data')).toBe('pv-data')
    remove('Pod', 'app')
    expect([volumeOf('data'), cluster.objects.get('PersistentVolume', 'pv-data').status.phase]).toEqual([
      undefined,
      'Released',
    ])
  })

  it('never binds a waiting claim for a pod that names its node', () => {
    const { apply, podNamed } = setUp(storageClass('fast'))
    apply(claim('data'), pod('app', { nodeName: 'a1', ...DATA }))
    expect(podNamed('app').waitingReason).toContain('waits for the scheduler')
  })
})

describe('attachments', () => {
  const old = pod('old', { nodeName: 'a1', ...DATA })

  it('holds a second node back until the first has let go', () => {
    const { apply, remove, podNamed, cluster } = setUp(bound('data'), old, attachment('pv-data', 'a1'))
    apply(pod('new', { ...DATA, ...on('b1') }))
    expect(podNamed('new').waitingReason).toContain('is attached to a1, where default/old uses it')
    remove('Pod', 'old')
    expect([podNamed('new').ready, cluster.objects.count('VolumeAttachment')]).toEqual([true, 0])
  })

  it.each([
    ['the same node', bound('data'), 'a1'],
    ['ReadWriteMany', bound('data', { accessModes: ['ReadWriteMany'] }), 'b1'],
    ['a driver that attaches nothing', [...bound('data'), csiDriver({ attachRequired: false })], 'b1'],
    ['a volume without a driver', bound('data', { csi: undefined }), 'b1'],
  ])('has nothing against %s', (_name, objects, name) => {
    const { apply, podNamed } = setUp(objects, old)
    apply(pod('new', { ...DATA, ...on(name) }))
    expect(podNamed('new').ready).toBe(true)
  })

  it("waits for a dead node's pod to go, and six minutes more", () => {
    const { apply, podNamed, sim, cluster } = setUp(bound('data'), old)
    sim.nodeLifecycle.fail(cluster.nodesByName.get('a1'))
    apply(pod('new', { ...DATA, ...on('b1') }))
    expect(podNamed('new').waitingReason).toContain('attached to dead a1')
    const deletedAt = sim.clock.elapsed
    sim.api.delete({ kind: 'Node', name: 'a1' })
    sim.loop.settle(deletedAt + 359)
    expect(podNamed('new').waitingReason).toContain('attached to dead a1')
    sim.loop.settle()
    expect(podNamed('new').ready).toBe(true)
  })
})

describe('Secrets and ConfigMaps', () => {
  const keyed = (kind, name, metadata = {}) => ({
    apiVersion: 'v1',
    kind,
    metadata: { name, ...metadata },
    data: { password: 'aHVudGVy' },
  })
  const DUMPED = [keyed('Secret', 'db'), keyed('ConfigMap', 'db')]
  const withEnv = (env) => ({ containers: [{ name: 'main', image: 'app', ...env }] })
  const secretKey = (secretKeyRef) => withEnv({ env: [{ name: 'X', valueFrom: { secretKeyRef } }] })
  const mounted = (rest) => ({ volumes: [{ name: 'v', ...rest }] })
  const ABSENT = 'is in neither the cluster nor the files'

  it.each([
    [secretKey({ name: 'db', key: 'password' }), undefined],
    [secretKey({ name: 'db', key: 'pasword' }), 'Secret default/db has no key pasword; did you mean "password"?'],
    [secretKey({ name: 'x', key: 'y', optional: true }), undefined],
    [withEnv({ envFrom: [{ configMapRef: { name: 'x' } }] }), `ConfigMap default/x ${ABSENT}`],
    [mounted({ secret: { secretName: 'x' } }), `Secret default/x ${ABSENT}`],
    [mounted({ configMap: { name: 'kube-root-ca.crt' } }), undefined],
    [
      mounted({ projected: { sources: [{ configMap: { name: 'db', items: [{ key: 'x', path: 'x' }] } }] } }),
      'ConfigMap default/db has no key x',
    ],
  ])('%j', (spec, obstacle) => {
    const { apply, podNamed } = setUp(DUMPED)
    apply(pod('app', spec))
    expect([podNamed('app').waitingReason, podNamed('app').ready]).toEqual([obstacle, !obstacle])
  })

  it('starts the pod once its Secret has come', () => {
    const { apply, podNamed } = setUp(DUMPED)
    apply(pod('app', secretKey({ name: 'late', key: 'password' })))
    apply(keyed('Secret', 'late'))
    expect(podNamed('app').ready).toBe(true)
  })
})
