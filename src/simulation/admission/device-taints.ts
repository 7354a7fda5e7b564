import type { Entry } from '../../kube/kinds.js'
import type { ResourceSliceObject } from '../../kube/objects/devices.js'
import type { Taint } from '../../kube/objects/pod.js'
import { timestampOf } from '../../kube/time.js'
import { formatTaint } from '../../kube/tolerations.js'

function stamped(taint: Taint, earlier: readonly Taint[], now: number): Taint {
  const same = earlier.find((each) => formatTaint(each) === formatTaint(taint))
  return { ...taint, timeAdded: taint.timeAdded ?? same?.timeAdded ?? timestampOf(now) }
}

function stampedSlice(slice: ResourceSliceObject, now: number): ResourceSliceObject {
  const stamp = <T extends { taints?: Taint[] }>(holder: T): T =>
    holder.taints ? { ...holder, taints: holder.taints.map((taint) => stamped(taint, [], now)) } : holder
  const devices = slice.spec.devices?.map((device) =>
    device.basic ? { ...device, basic: stamp(device.basic) } : stamp(device),
  )
  return { ...slice, spec: { ...slice.spec, devices } }
}

/** Dates the device taints of an applied object, as the API server does. A rule that is applied again keeps its time. */
export function withTimeAdded(applied: Entry, stored: Entry | undefined, now: number): Entry | undefined {
  if (applied.kind === 'ResourceSlice') return { ...applied, object: stampedSlice(applied.object, now) }
  if (applied.kind !== 'DeviceTaintRule') return undefined
  const { object } = applied
  const taint = stamped(object.spec.taint, stored?.kind === 'DeviceTaintRule' ? [stored.object.spec.taint] : [], now)
  return { ...applied, object: { ...object, spec: { ...object.spec, taint } } }
}
