import { compareText, own } from '../../kube/collections.js'
import type { ClaimTemplate, Volume } from '../../kube/objects/pod.js'
import type { StorageClassObject, VolumeClaimObject, VolumeObject } from '../../kube/objects/storage.js'
import { toUnits } from '../../kube/quantity.js'
import type { Pod } from '../pod.js'
import type { ObjectStore } from '../store.js'

export const BIND_COMPLETED_ANNOTATION = 'pv.kubernetes.io/bind-completed'
export const SELECTED_NODE_ANNOTATION = 'volume.kubernetes.io/selected-node'
const OLD_CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class'
const DEFAULT_CLASS_ANNOTATIONS = [
  'storageclass.kubernetes.io/is-default-class',
  'storageclass.beta.kubernetes.io/is-default-class',
]

/** The StorageClass's name. `undefined` asks for the default class, and `''` for no class at all. */
export function classNameOf({ metadata, spec }: VolumeClaimObject | VolumeObject): string | undefined {
  return own(metadata.annotations, OLD_CLASS_ANNOTATION) ?? spec?.storageClassName
}

export function isBound({ metadata, spec, status }: VolumeClaimObject): boolean {
  const completed = own(metadata.annotations, BIND_COMPLETED_ANNOTATION) !== undefined || status?.phase === 'Bound'
  return completed && Boolean(spec?.volumeName)
}

/** Whether a claim or volume is meant for several nodes at once. */
export function isShared({ spec }: VolumeClaimObject | VolumeObject): boolean {
  return spec?.accessModes?.some((mode) => mode === 'ReadWriteMany' || mode === 'ReadOnlyMany') ?? false
}

export function requestedBytes({ spec }: VolumeClaimObject): number {
  return toUnits(spec?.resources?.requests?.storage ?? 0)
}

export function capacityBytes({ spec }: VolumeObject): number {
  return toUnits(spec?.capacity?.storage ?? 0)
}

export function waitsForPod(storageClass: StorageClassObject | undefined): boolean {
  return storageClass?.volumeBindingMode === 'WaitForFirstConsumer'
}

export function provisions({ provisioner }: StorageClassObject): boolean {
  return Boolean(provisioner) && provisioner !== 'kubernetes.io/no-provisioner'
}

/** The claim behind an entry of a pod's `volumes`, if it has one. */
export function claimNameOf(volume: Volume, podName: string): string | undefined {
  return volume.ephemeral ? `${podName}-${volume.name}` : volume.persistentVolumeClaim?.claimName
}

export function claimNamesOf({ name, shape }: Pod): string[] {
  return (shape.spec.volumes ?? []).flatMap((volume) => claimNameOf(volume, name) ?? [])
}

/** The default StorageClass; of several, the newest. One that is being applied has no time yet, and is the newest. */
export function defaultClass(objects: ObjectStore): StorageClassObject | undefined {
  const timeOf = ({ metadata }: StorageClassObject) => metadata.creationTimestamp ?? '9999'
  return objects
    .list('StorageClass')
    .filter(({ metadata }) => DEFAULT_CLASS_ANNOTATIONS.some((key) => own(metadata.annotations, key) === 'true'))
    .sort((a, b) => compareText(timeOf(b), timeOf(a)))[0]
}

export function withDefaultClass(claim: VolumeClaimObject, objects: ObjectStore): VolumeClaimObject {
  const storageClassName = classNameOf(claim) === undefined ? defaultClass(objects)?.metadata.name : undefined
  return storageClassName === undefined ? claim : { ...claim, spec: { ...claim.spec, storageClassName } }
}

/** The claim that a controller makes from a template, as the API server admits it. */
export function claimFrom(
  template: ClaimTemplate,
  identity: Pick<VolumeClaimObject['metadata'], 'name' | 'namespace' | 'ownerReferences'>,
  objects: ObjectStore,
): VolumeClaimObject {
  const metadata = { ...template.metadata, ...identity }
  return withDefaultClass({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: template.spec }, objects)
}
