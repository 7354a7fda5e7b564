import type { Node } from '../../../cluster/node.js'
import { own } from '../../../kube/collections.js'
import type { Taint, Toleration } from '../../../kube/objects/pod.js'
import { formatTaint } from '../../../kube/tolerations.js'
import { isHealthTaint } from '../../health.js'
import { append } from '../edits.js'
import { COST, type FixChange, type Tradeoff } from '../fix-change.js'
import type { PatchTarget } from '../trial-context.js'
import { OTHER_PLATFORM } from './node-rules.js'

const CONTROL_PLANE = /^node-role\.kubernetes\.io\/(control-plane|master|controlplane|etcd)$/

export function isControlPlaneTaint({ key }: Taint): boolean {
  return CONTROL_PLANE.test(key)
}

export function exactTolerationOf({ key, value, effect }: Taint): Toleration {
  return value ? { key, operator: 'Equal', value, effect } : { key, operator: 'Exists', effect }
}

/**
 * Whether the taint reserves the node for a resource that the pod does not use. Such a taint has the resource's name,
 * as for GPUs.
 */
function guardsUnusedResource({ shape }: PatchTarget, { key }: Taint, node: Node): boolean {
  return own(node.object.status?.allocatable, key) !== undefined && !shape.demands.requests.get(key)
}

/** Whether the taint keeps pods off an operating system or a processor that this one does not ask for. */
function guardsOtherPlatform({ shape: { spec } }: PatchTarget, { key = '' }: Taint): boolean {
  const [, platform] = /(?:^|\/)(os|arch)$/.exec(key) ?? []
  return (
    platform !== undefined &&
    !JSON.stringify([spec.nodeSelector, spec.affinity?.nodeAffinity]).includes(`kubernetes.io/${platform}`)
  )
}

function tradeoffOf(target: PatchTarget, taint: Taint, node: Node): Tradeoff {
  if (isHealthTaint(taint)) return { givesUp: 'that taint marks a node as unfit for pods', cost: COST.never }
  if (guardsOtherPlatform(target, taint)) return { givesUp: OTHER_PLATFORM, cost: COST.never }
  if (isControlPlaneTaint(taint)) return { givesUp: 'pods may then run beside the control plane', cost: COST.drastic }
  return guardsUnusedResource(target, taint, node)
    ? { givesUp: `pods that use no ${taint.key} may then fill the nodes that have it`, cost: COST.specialNodes }
    : { givesUp: `pods may then use the nodes that ${taint.key} sets aside`, cost: COST.toleration }
}

export function tolerate(target: PatchTarget, taint: Taint, node: Node): FixChange {
  const summary = `tolerate ${formatTaint(taint)}`
  return target.template.propose(
    { topic: summary, summary, ...tradeoffOf(target, taint, node) },
    append(['spec', 'tolerations'], exactTolerationOf(taint)),
  )
}
