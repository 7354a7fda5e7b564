import { withDefaultClass } from '../cluster/volumes/claims.js'
import type { Volume } from '../kube/objects/pod.js'
import { diskSources } from '../kube/objects/pod.js'
import * as objects from '../kube/objects/storage.js'
import { extended, gated, open, struct } from '../kube/validation/layout.js'
import { withSpecAndStatus } from '../kube/validation/layouts/objects.js'
import { claimSpec, nodeSelector } from '../kube/validation/layouts/pod.js'
import { checkStorageClass, checkVolume, checkVolumeClaim, checkVolumeClaimUpdate } from '../kube/validation/storage.js'
import { anyName } from '../kube/validation/syntax.js'
import type { ForbiddenKindRisk, KindDefinition } from '../questions/integration.js'
import { mountsClaims } from '../scheduler/volumes/pod-claims.js'

// The kinds that say where a pod's volumes are, or can be made.

const isDisk = (volume: Volume) => Object.keys(diskSources).some((source) => source in volume)

const whenForbidden: ForbiddenKindRisk = {
  risk: 'where pods with volumes can run is uncertain',
  concerns: ({ shape }) => mountsClaims(shape) || shape.spec.volumes?.some(isDisk) === true,
}

const attributesClass = { volumeAttributesClassName: gated('VolumeAttributesClass', 'string') }
const claimLayout = withSpecAndStatus(extended(claimSpec, struct({}, attributesClass)))

export const PERSISTENT_VOLUME_CLAIM: KindDefinition<'PersistentVolumeClaim'> = {
  id: 'PersistentVolumeClaim',
  group: '',
  kind: 'PersistentVolumeClaim',
  plural: 'persistentvolumeclaims',
  shortNames: ['pvc'],
  namespaced: true,
  schema: objects.persistentVolumeClaim,
  layout: () => claimLayout,
  validate: checkVolumeClaim,
  validateUpdate: checkVolumeClaimUpdate,
  mutableFields: /^metadata|^spec\.resources/,
  keptWithoutBase: [
    ['spec', 'volumeName'],
    ['spec', 'storageClassName'],
  ],
  mutate: (claim, stored, { objects }) =>
    stored ? { ...claim, status: stored.status } : withDefaultClass({ ...claim, status: undefined }, objects),
  whenForbidden,
}

const volumeLayout = withSpecAndStatus(
  open(struct({}, { ...attributesClass, nodeAffinity: struct({}, { required: nodeSelector }) })),
)

export const PERSISTENT_VOLUME: KindDefinition<'PersistentVolume'> = {
  id: 'PersistentVolume',
  group: '',
  kind: 'PersistentVolume',
  plural: 'persistentvolumes',
  shortNames: ['pv'],
  namespaced: false,
  schema: objects.persistentVolume,
  layout: () => volumeLayout,
  validate: checkVolume,
  keptWithoutBase: [['spec', 'claimRef']],
  mutate: (volume, stored) => ({ ...volume, status: stored?.status }),
  whenForbidden,
}

const group = 'storage.k8s.io'

export const STORAGE_CLASS: KindDefinition<'StorageClass'> = {
  id: 'StorageClass',
  group,
  kind: 'StorageClass',
  plural: 'storageclasses',
  shortNames: ['sc'],
  namespaced: false,
  schema: objects.storageClass,
  validate: checkStorageClass,
  whenForbidden,
}

export const CSI_DRIVER: KindDefinition<'CSIDriver'> = {
  id: 'CSIDriver',
  group,
  kind: 'CSIDriver',
  plural: 'csidrivers',
  namespaced: false,
  schema: objects.csiDriver,
  nameSyntax: anyName,
  whenForbidden,
}

export const CSI_NODE: KindDefinition<'CSINode'> = {
  id: 'CSINode',
  group,
  kind: 'CSINode',
  plural: 'csinodes',
  namespaced: false,
  schema: objects.csiNode,
  whenForbidden,
}

export const CSI_STORAGE_CAPACITY: KindDefinition<'CSIStorageCapacity'> = {
  id: 'CSIStorageCapacity',
  group,
  kind: 'CSIStorageCapacity',
  plural: 'csistoragecapacities',
  namespaced: true,
  schema: objects.csiStorageCapacity,
  whenForbidden,
}

export const VOLUME_ATTACHMENT: KindDefinition<'VolumeAttachment'> = {
  id: 'VolumeAttachment',
  group,
  kind: 'VolumeAttachment',
  plural: 'volumeattachments',
  namespaced: false,
  schema: objects.volumeAttachment,
  nameSyntax: anyName,
  whenForbidden,
}
