import { own } from '../../kube/collections.js'
import type { Requirement } from '../../kube/objects/meta.js'
import type { NodeSelector, Volume } from '../../kube/objects/pod.js'
import type { VolumeObject } from '../../kube/objects/storage.js'
import { OLD_REGION_LABEL, OLD_ZONE_LABEL, REGION_LABEL, ZONE_LABEL } from '../../kube/well-known.js'
import type { Node } from '../node.js'
import type { ObjectStore } from '../store.js'

// CSI migration: Kubernetes' in-tree disk plugins have been replaced by CSI drivers, which serve the old volumes too.

type DiskSources = Pick<Volume, 'awsElasticBlockStore' | 'gcePersistentDisk' | 'azureDisk' | 'cinder'>

/** An in-tree plugin, and the CSI driver that replaces it. */
interface Migration {
  readonly plugin: string
  readonly driver: string
  /** The driver's own name for the zone label, where upstream translates a volume's affinity. */
  readonly zoneKey?: string
  handleOf(sources: DiskSources): string | undefined
}

const MIGRATIONS: readonly Migration[] = [
  {
    plugin: 'kubernetes.io/aws-ebs',
    driver: 'ebs.csi.aws.com',
    zoneKey: 'topology.ebs.csi.aws.com/zone',
    handleOf: ({ awsElasticBlockStore }) => awsElasticBlockStore?.volumeID?.split('/').at(-1),
  },
  {
    plugin: 'kubernetes.io/gce-pd',
    driver: 'pd.csi.storage.gke.io',
    zoneKey: 'topology.gke.io/zone',
    handleOf: ({ gcePersistentDisk }) => gcePersistentDisk?.pdName,
  },
  { plugin: 'kubernetes.io/azure-disk', driver: 'disk.csi.azure.com', handleOf: ({ azureDisk }) => azureDisk?.diskURI },
  {
    plugin: 'kubernetes.io/cinder',
    driver: 'cinder.csi.openstack.org',
    zoneKey: 'topology.cinder.csi.openstack.org/zone',
    handleOf: ({ cinder }) => cinder?.volumeID,
  },
]

/** A disk as its CSI driver knows it. */
export interface Disk {
  readonly driver: string
  readonly handle: string
}

export function migratedDisk(sources: DiskSources): Disk | undefined {
  for (const { driver, handleOf } of MIGRATIONS) {
    const handle = handleOf(sources)
    if (handle) return { driver, handle }
  }
  return undefined
}

export function diskOf({ metadata, spec = {} }: VolumeObject): Disk | undefined {
  if (!spec.csi) return migratedDisk(spec)
  return { driver: spec.csi.driver ?? '', handle: spec.csi.volumeHandle ?? metadata.name }
}

export function driverOf(provisioner: string): string {
  return MIGRATIONS.find(({ plugin }) => plugin === provisioner)?.driver ?? provisioner
}

export function hasMigrated(node: Node, plugin: string, objects: ObjectStore): boolean {
  const annotations = objects.get('CSINode', node.name)?.metadata.annotations
  return own(annotations, 'storage.alpha.kubernetes.io/migrated-plugins')?.split(',').includes(plugin) ?? false
}

/** The affinity that an in-tree disk has on nodes where its plugin has migrated. */
export function migratedAffinity({ metadata, spec = {} }: VolumeObject) {
  const { plugin, zoneKey } = MIGRATIONS.find(({ handleOf }) => handleOf(spec)) ?? {}
  if (!plugin || !zoneKey) return undefined
  const terms = spec.nodeAffinity?.required?.nodeSelectorTerms ?? []
  const isRequired = (label: string) => terms.some((term) => term.matchExpressions?.some(({ key }) => key === label))
  const zoneLabels = [ZONE_LABEL, OLD_ZONE_LABEL]
  const zoneLabel = zoneLabels.find(isRequired) ?? zoneLabels.find((label) => own(metadata.labels, label))
  if (!zoneLabel) return undefined

  const renames = new Map([[zoneLabel, zoneKey]])
  if (zoneLabel === OLD_ZONE_LABEL) renames.set(OLD_REGION_LABEL, REGION_LABEL)
  const fromLabel: Requirement[] = isRequired(zoneLabel)
    ? []
    : [{ key: zoneKey, operator: 'In', values: own(metadata.labels, zoneLabel)?.split('__') }]
  const selector: NodeSelector = {
    nodeSelectorTerms: (terms.length > 0 ? terms : [{}]).map(({ matchExpressions = [] }) => ({
      matchExpressions: [
        ...matchExpressions.map((each) => ({ ...each, key: renames.get(each.key) ?? each.key })),
        ...fromLabel,
      ],
    })),
  }
  return { plugin, selector }
}

/** What the node's CSINode says of a driver, if it lists it. */
export function installedDriver(node: Node, driver: string | undefined, objects: ObjectStore) {
  return objects.get('CSINode', node.name)?.spec?.drivers?.find(({ name }) => name === driver)
}
