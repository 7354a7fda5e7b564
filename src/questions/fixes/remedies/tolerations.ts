import type { Taint, Toleration } from '../../../kube/objects/pod.js'
import { formatTaint } from '../../../kube/tolerations.js'
import { UNSCHEDULABLE_TAINT } from '../../../kube/well-known.js'
import { append } from '../edits.js'
import { COST, type Remedy } from '../remedy.js'
import type { Site } from '../site.js'

const CONTROL_PLANE = /^node-role\.kubernetes\.io\/(control-plane|master|controlplane|etcd)$/
const UNFIT_FOR_PODS =
  /^(node\.(cloudprovider\.)?kubernetes\.io\/|karpenter\.sh\/disrupt|ToBeDeletedByClusterAutoscaler$)/

export function isControlPlaneTaint({ key }: Taint): boolean {
  return CONTROL_PLANE.test(key)
}

export function exactTolerationOf({ key, value, effect }: Taint): Toleration {
  return value ? { key, operator: 'Equal', value, effect } : { key, operator: 'Exists', effect }
}

function dangerOf(taint: Taint): string | undefined {
  if (isControlPlaneTaint(taint)) return 'pods may then run beside the control plane'
  if (taint.key === UNSCHEDULABLE_TAINT)
    return 'pods may then land on any cordoned node, even one that is being drained'
  return UNFIT_FOR_PODS.test(taint.key) ? 'pods may then land on nodes that cannot run them' : undefined
}

export function tolerate({ draft, spec }: Site, taint: Taint): Remedy {
  const summary = `tolerate ${formatTaint(taint)}`
  const danger = dangerOf(taint)
  const givesUp = danger ?? `pods may then use the nodes that ${taint.key} sets aside`
  return draft.remedy(
    { topic: summary, summary, givesUp, cost: danger ? COST.unsafe : COST.toleration },
    append([...spec, 'tolerations'], exactTolerationOf(taint)),
  )
}
