import type { Node } from '../../../cluster/node.js'
import { own } from '../../../kube/collections.js'
import type { Taint, Toleration } from '../../../kube/objects/pod.js'
import { formatTaint } from '../../../kube/tolerations.js'
import { UNSCHEDULABLE_TAINT } from '../../../kube/well-known.js'
import { PASSING_TAINT } from '../../../simulation/node-copies.js'
import { append } from '../edits.js'
import { COST, type Remedy } from '../remedy.js'
import type { Site } from '../site.js'

const CONTROL_PLANE = /^node-role\.kubernetes\.io\/(control-plane|master|controlplane|etcd)$/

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
  return PASSING_TAINT.test(taint.key) ? 'pods may then land on nodes that cannot run them' : undefined
}

/** A taint that is named after a resource, such as a GPU, keeps its nodes for the pods that use it. */
function guardsUnusedResource({ shape }: Site, { key }: Taint, node: Node): boolean {
  return own(node.object.status?.allocatable, key) !== undefined && !shape.demands.requests.get(key)
}

function priceOf(site: Site, taint: Taint, node: Node): Pick<Remedy, 'givesUp' | 'cost'> {
  const danger = dangerOf(taint)
  if (danger) return { givesUp: danger, cost: COST.unsafe }
  return guardsUnusedResource(site, taint, node)
    ? { givesUp: `pods that use no ${taint.key} may then fill the nodes that have it`, cost: COST.specialNodes }
    : { givesUp: `pods may then use the nodes that ${taint.key} sets aside`, cost: COST.toleration }
}

export function tolerate(site: Site, taint: Taint, node: Node): Remedy {
  const summary = `tolerate ${formatTaint(taint)}`
  return site.draft.remedy(
    { topic: summary, summary, ...priceOf(site, taint, node) },
    append([...site.spec, 'tolerations'], exactTolerationOf(taint)),
  )
}
