import type { DeviceTaintRuleObject, ResourceSliceObject } from '../../kube/objects/devices.js'
import type { Taint } from '../../kube/objects/pod.js'
import { timestampOf } from '../../kube/time.js'
import { formatTaint } from '../../kube/tolerations.js'

// The API server sets `timeAdded` on each device taint that has none, since `tolerationSeconds` counts from then.

function stamped(taint: Taint, earlier: readonly Taint[], now: number): Taint {
  const same = earlier.find((each) => formatTaint(each) === formatTaint(taint))
  return { ...taint, timeAdded: taint.timeAdded ?? same?.timeAdded ?? timestampOf(now) }
}

export function stampedSlice(slice: ResourceSliceObject, now: number): ResourceSliceObject {
  const stamp = <T extends { taints?: Taint[] }>(holder: T): T =>
    holder.taints ? { ...holder, taints: holder.taints.map((taint) => stamped(taint, [], now)) } : holder
  const devices = slice.spec.devices?.map((device) =>
    device.basic ? { ...device, basic: stamp(device.basic) } : stamp(device),
  )
  return { ...slice, spec: { ...slice.spec, devices } }
}

/** Sets `timeAdded` on a rule's taint. A rule that is applied again with the same taint keeps its time. */
export function stampedRule(
  rule: DeviceTaintRuleObject,
  stored: DeviceTaintRuleObject | undefined,
  now: number,
): DeviceTaintRuleObject {
  return { ...rule, spec: { ...rule.spec, taint: stamped(rule.spec.taint, stored ? [stored.spec.taint] : [], now) } }
}
