import type { KubeObject } from '../api.js'
import type { Dice } from './dice.js'
import { DISK_DRIVER, FAST_DRIVER, HOSTNAME, OLD_ZONE, object, REGION, ZONE, ZONES } from './fixtures.js'
import type { Extras } from './scenarios.js'

const STORAGE = 'storage.k8s.io/v1'
const DRIVERS = [DISK_DRIVER, FAST_DRIVER]

const pinnedTo = (key: string, values: string[]) => ({
  required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values }] }] },
})

function volume(name: string, spec: object, labels: object, phase: string): KubeObject {
  const defaults = { accessModes: ['ReadWriteOnce'], csi: { driver: DISK_DRIVER, volumeHandle: name } }
  return object('v1', 'PersistentVolume', name, {
    metadata: { labels },
    spec: { ...defaults, ...spec },
    status: { phase },
  })
}

/** Sizes all differ: among equal volumes the real scheduler takes any. */
function staticVolume(dice: Dice, index: number, nodes: string[]): KubeObject {
  const spec = {
    storageClassName: dice.pick('local', 'local', 'local', 'zonal'),
    capacity: { storage: `${dice.pick(5, 20, 50) * 1024 + index}Mi` },
    accessModes: dice.pick(
      ['ReadWriteOnce'],
      ['ReadWriteOnce'],
      ['ReadWriteOnce', 'ReadWriteMany'],
      ['ReadWriteOncePod'],
    ),
    claimRef: dice.maybe(20, () => ({ namespace: 'default', name: `probe-${index}-0` })),
    volumeAttributesClassName: dice.maybe(5, () => 'gold'),
    volumeMode: dice.maybe(10, () => 'Block'),
    nodeAffinity: dice.maybe(93, () =>
      dice.chance(80) ? pinnedTo(HOSTNAME, [dice.pick(...nodes)]) : pinnedTo(ZONE, [dice.pick(...ZONES)]),
    ),
  }
  return volume(
    `static-${index}`,
    spec,
    { media: dice.pick('ssd', 'hdd'), [ZONE]: dice.maybe(10, () => dice.pick(...ZONES)) },
    dice.chance(90) ? 'Available' : 'Released',
  )
}

function boundClaim(dice: Dice, name: string): KubeObject[] {
  const accessModes = [dice.pick('ReadWriteOnce', 'ReadWriteOnce', 'ReadWriteMany', 'ReadWriteOncePod')]
  const common = { accessModes, storageClassName: 'standard' }
  const zoneLabel = dice.pick(ZONE, ZONE, OLD_ZONE)
  const spec = {
    ...common,
    capacity: { storage: '10Gi' },
    csi: { driver: dice.pick(...DRIVERS), volumeHandle: name },
    claimRef: { namespace: 'default', name, uid: name },
    nodeAffinity: dice.maybe(40, () => pinnedTo(ZONE, dice.some(1, 2, ZONES))),
  }
  const labels = {
    [zoneLabel]: dice.maybe(30, () => dice.some(1, 2, ZONES).join('__')),
    [REGION]: dice.maybe(8, () => 'north'),
  }
  const phase = dice.chance(6) ? dice.pick('Pending', 'Lost') : 'Bound'
  const leaving = dice.maybe(3, () => ({ finalizers: ['example.com/hold'], deletionTimestamp: '2025-01-01T00:00:00Z' }))
  return [
    object('v1', 'PersistentVolumeClaim', `default/${name}`, {
      metadata: {
        uid: name,
        annotations: phase === 'Pending' ? {} : { 'pv.kubernetes.io/bind-completed': 'yes' },
        ...leaving,
      },
      spec: { ...common, volumeName: name, resources: { requests: { storage: '10Gi' } } },
      status: { phase },
    }),
    volume(name, spec, labels, 'Bound'),
  ].slice(0, dice.chance(4) ? 1 : 2)
}

function newClaim(dice: Dice, name: string, nodes: string[]): KubeObject {
  const className = dice.pick('local', 'local', 'local', 'zonal', 'zonal', 'fast', 'fast', 'fast', undefined, undefined)
  const chosen = dice.chance(6) ? dice.pick('immediate', '', 'absent') : className
  const inAnnotation = dice.chance(12)
  const annotations = {
    'volume.beta.kubernetes.io/storage-class': inAnnotation ? chosen : undefined,
    'volume.kubernetes.io/selected-node': dice.maybe(5, () => dice.pick(...nodes)),
  }
  return object('v1', 'PersistentVolumeClaim', `default/${name}`, {
    metadata: { annotations },
    spec: {
      storageClassName: inAnnotation ? dice.pick(undefined, undefined, 'immediate') : chosen,
      volumeAttributesClassName: dice.maybe(4, () => 'gold'),
      accessModes: [dice.chance(80) ? 'ReadWriteOnce' : dice.pick('ReadWriteMany', 'ReadWriteOncePod')],
      volumeMode: dice.maybe(5, () => 'Block'),
      selector: dice.maybe(12, () => ({ matchLabels: { media: 'ssd' } })),
      resources: { requests: { storage: dice.pick('1Gi', '5Gi', '15Gi', '40Gi') } },
    },
  })
}

function drivers(dice: Dice, nodes: string[]): KubeObject[] {
  const installed = (nodeID: string, name: string) => ({
    name,
    nodeID,
    allocatable: dice.maybe(80, () => ({ count: dice.pick(1, 2, 3, 25) })),
  })
  const csiNode = (node: string) =>
    object(STORAGE, 'CSINode', node, {
      spec: { drivers: dice.some(1, 3, [...DRIVERS, 'ebs.csi.aws.com']).map((name) => installed(node, name)) },
    })
  const capacity = (index: number) =>
    object(STORAGE, 'CSIStorageCapacity', `default/capacity-${index}`, {
      storageClassName: dice.pick('fast', 'fast', 'fast', 'standard', 'zonal'),
      capacity: dice.maybe(92, () => dice.pick('0', '10Gi', '30Gi', '1Ti')),
      maximumVolumeSize: dice.maybe(30, () => dice.pick('5Gi', '50Gi')),
      nodeTopology: dice.pick<object | undefined>(
        { matchLabels: { [ZONE]: dice.pick(...ZONES) } },
        { matchLabels: { [HOSTNAME]: dice.pick(...nodes) } },
        dice.pick({}, undefined),
      ),
    })
  const attachment = (index: number) =>
    object(STORAGE, 'VolumeAttachment', `attachment-${index}`, {
      spec: { attacher: DISK_DRIVER, nodeName: dice.pick(...nodes), source: { persistentVolumeName: `data-${index}` } },
    })
  return [
    object(STORAGE, 'CSIDriver', FAST_DRIVER, { spec: { storageCapacity: dice.chance(85) } }),
    object(STORAGE, 'CSIDriver', DISK_DRIVER, { spec: { storageCapacity: dice.chance(15) } }),
    ...nodes.filter(() => dice.chance(85)).map(csiNode),
    ...dice.list(2, 8, capacity),
    ...dice.list(0, 2, attachment),
  ]
}

function inlineDisk(dice: Dice): object {
  const readOnly = dice.chance(50)
  return dice.pick<object>(
    { gcePersistentDisk: { pdName: 'shared', readOnly } },
    { awsElasticBlockStore: { volumeID: dice.pick('vol-1', 'vol-2', 'vol-3'), readOnly } },
    { iscsi: { targetPortal: '192.0.2.1', iqn: 'iqn.2025-01.com.example:disk', lun: dice.int(0, 1), readOnly } },
    { csi: { driver: DISK_DRIVER } },
  )
}

function mounting(dice: Dice, claims: string[]) {
  const sources = claims.map((claimName) => ({ persistentVolumeClaim: { claimName } }))
  const inline = dice.chance(25) ? [inlineDisk(dice)] : []
  return { volumes: [...sources, ...inline].map((source, index) => ({ name: `v${index}`, ...source })) }
}

export function volumes(dice: Dice, nodes: string[]): Extras {
  const bound = dice.list(6, 10, (index) => `data-${index}`)
  return {
    objects: [
      ...bound.flatMap((name) => boundClaim(dice, name)),
      ...dice.list(4, 14, (index) => staticVolume(dice, index, nodes)),
      newClaim(dice, 'unbound', nodes),
      ...drivers(dice, nodes),
    ],
    residents: dice.list(2, 6, () => ({
      nodeName: dice.pick(...nodes),
      ...mounting(dice, dice.some(1, 2, [...bound, 'unbound'])),
    })),
    probe(name) {
      const existing =
        dice.maybe(45, () =>
          dice.list(1, 2, () => (dice.chance(8) ? dice.pick('absent', 'unbound') : dice.pick(...bound))),
        ) ?? []
      const claims = dice.list(existing.length > 0 ? 0 : 1, 2, (index) => newClaim(dice, `${name}-${index}`, nodes))
      return { claims, fields: mounting(dice, [...existing, ...claims.map(({ metadata }) => metadata.name)]) }
    },
  }
}
