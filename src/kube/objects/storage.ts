import { fields, fieldsWith, flag, type Infer, integer, list, quantity, quantityMap, text, texts } from './fields.js'
import { header, labelSelector } from './meta.js'
import { claimSpec, diskSources, nodeSelector } from './pod.js'

export const persistentVolumeClaim = fieldsWith(header, {
  spec: claimSpec,
  status: fields({ phase: text, capacity: quantityMap }),
})
export type VolumeClaimObject = Infer<typeof persistentVolumeClaim>

export const persistentVolume = fieldsWith(header, {
  spec: fields({
    capacity: quantityMap,
    accessModes: texts,
    storageClassName: text,
    volumeMode: text,
    volumeAttributesClassName: text,
    persistentVolumeReclaimPolicy: text,
    claimRef: fields({ namespace: text, name: text, uid: text }),
    nodeAffinity: fields({ required: nodeSelector }),
    csi: fields({ driver: text, volumeHandle: text }),
    ...diskSources,
  }),
  status: fields({ phase: text }),
})
export type VolumeObject = Infer<typeof persistentVolume>

export const storageClass = fieldsWith(header, {
  provisioner: text,
  reclaimPolicy: text,
  volumeBindingMode: text,
  allowVolumeExpansion: flag,
  allowedTopologies: list(fields({ matchLabelExpressions: list(fieldsWith({ key: text }, { values: texts })) })),
})
export type StorageClassObject = Infer<typeof storageClass>

export const csiDriver = fieldsWith(header, { spec: fields({ attachRequired: flag, storageCapacity: flag }) })

export const csiNode = fieldsWith(header, {
  spec: fields({
    drivers: list(fieldsWith({ name: text }, { topologyKeys: texts, allocatable: fields({ count: integer }) })),
  }),
})

export const csiStorageCapacity = fieldsWith(header, {
  storageClassName: text,
  nodeTopology: labelSelector,
  capacity: quantity,
  maximumVolumeSize: quantity,
})
export type StorageCapacityObject = Infer<typeof csiStorageCapacity>

export const volumeAttachment = fieldsWith(header, {
  spec: fields({ attacher: text, nodeName: text, source: fields({ persistentVolumeName: text }) }),
})
export type AttachmentObject = Infer<typeof volumeAttachment>
