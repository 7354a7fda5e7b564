import type { StorageClassObject, VolumeClaimObject, VolumeObject } from '../objects/storage.js'
import { toMillis } from '../quantity.js'
import type { Field } from './field.js'
import { checkLabelSelector, checkNodeSelector } from './selectors.js'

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
