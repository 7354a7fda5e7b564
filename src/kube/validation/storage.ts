import type { StorageClassObject, VolumeClaimObject, VolumeObject } from '../objects/storage.js'
import { type Quantity, toMillis, toUnits } from '../quantity.js'
import { formatRequirements, requirementsOf } from '../selectors.js'
import type { Field } from './field.js'
import { checkLabelSelector, checkNodeSelector } from './selectors.js'
import { checkKept } from './updates.js'

function checkAccessModes(modes: readonly string[] = [], field: Field): void {
  if (modes.length === 0) field.refuse('needs at least one access mode')
  field.each(modes, (mode, at) =>
    at.oneOf(mode, ['ReadWriteOnce', 'ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOncePod']),
  )
  if (modes.includes('ReadWriteOncePod') && new Set(modes).size > 1) field.refuse('ReadWriteOncePod must stand alone')
}

export function checkVolumeClaim({ spec = {} }: Pick<VolumeClaimObject, 'spec'>, root: Field): void {
  const field = root.at('spec')
  checkAccessModes(spec.accessModes, field.at('accessModes'))
  checkLabelSelector(spec.selector, field.at('selector'))
  field.at('volumeMode').oneOf(spec.volumeMode, ['Filesystem', 'Block'])
  if (toMillis(spec.resources?.requests?.storage ?? 0) <= 0) {
    field.at('resources', 'requests', 'storage').refuse('must be an amount above 0')
  }
}

function checkResize({ status }: VolumeClaimObject, from: Quantity, to: Quantity, field: Field): void {
  // After a failed expansion the request may come down again, as long as it stays above what the volume has.
  const capacity = status?.capacity?.storage ?? from
  if (toUnits(to) < toUnits(from) && toUnits(to) <= toUnits(capacity))
    field.refuse(`cannot shrink from ${from} to ${to}`)
}

/** Refuses what may not change in a claim. `merged` is the claim as it would be stored. */
export function checkVolumeClaimUpdate(stored: VolumeClaimObject, merged: VolumeClaimObject, root: Field): void {
  const [before, after, field] = [stored.spec ?? {}, merged.spec ?? {}, root.at('spec')]
  const keep = (read: (spec: typeof before) => string | number | undefined, ...path: string[]) =>
    checkKept(read(before) ?? '', read(after) ?? '', field.at(...path))
  keep(({ accessModes }) => accessModes?.join(', '), 'accessModes')
  keep(({ volumeMode = 'Filesystem' }) => volumeMode, 'volumeMode')
  keep(({ selector }) => selector && formatRequirements(requirementsOf(selector)), 'selector')
  keep(({ resources }) => toUnits(resources?.limits?.storage ?? 0), 'resources', 'limits', 'storage')
  // These two may be set once.
  if (before.storageClassName !== undefined) keep(({ storageClassName }) => storageClassName, 'storageClassName')
  if (before.volumeName) checkKept(before.volumeName, after.volumeName, field.at('volumeName'))

  const [from = 0, to = 0] = [before, after].map(({ resources }) => resources?.requests?.storage)
  const size = field.at('resources', 'requests', 'storage')
  if (before.volumeName && (stored.status?.phase ?? 'Bound') === 'Bound') {
    checkResize(stored, from, to, size)
    return
  }
  if (toUnits(from) !== toUnits(to)) size.refuse(`cannot change from ${from} to ${to} while the claim is not bound`)
  keep(({ volumeAttributesClassName }) => volumeAttributesClassName, 'volumeAttributesClassName')
}

export function checkVolume({ spec = {} }: VolumeObject, root: Field): void {
  const affinity = root.at('spec', 'nodeAffinity')
  checkAccessModes(spec.accessModes, root.at('spec', 'accessModes'))
  if (spec.nodeAffinity ? !spec.nodeAffinity.required : 'local' in spec) {
    affinity.at('required').refuse('must say on which nodes the volume is')
  }
  checkNodeSelector(spec.nodeAffinity?.required, affinity.at('required'))
}

export function checkStorageClass({ volumeBindingMode }: StorageClassObject, root: Field): void {
  root.at('volumeBindingMode').oneOf(volumeBindingMode, ['Immediate', 'WaitForFirstConsumer'])
}
