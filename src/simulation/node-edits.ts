import type { Node } from '../cluster/node.js'
import type { NodeObject } from '../kube/objects/node.js'
import type { Taint } from '../kube/objects/pod.js'
import { CORDON_TAINT } from '../scheduler/plugins/node-unschedulable.js'
import type { ApiServer } from './api-server.js'
import type { ControlPlane } from './control-plane.js'

// What `kubectl taint` and `kubectl cordon` write to a Node.

export function updateNodeSpec(api: ApiServer, node: Node, spec: NodeObject['spec']): void {
  api.update('Node', node, (object) => ({ ...object, spec: { ...object.spec, ...spec } }))
}

/** Adds a taint, in place of one with the same key and effect. */
export function addTaint(api: ApiServer, node: Node, taint: Taint): void {
  const others = node.taints.filter(({ key, effect }) => key !== taint.key || effect !== taint.effect)
  updateNodeSpec(api, node, { taints: [...others, taint] })
}

/** Removes the taints with this key and, if given, this effect. Returns the removed taints. */
export function removeTaints(api: ApiServer, node: Node, key: string, effect?: string): Taint[] {
  const removed = node.taints.filter((taint) => taint.key === key && (!effect || taint.effect === effect))
  if (removed.length > 0) updateNodeSpec(api, node, { taints: node.taints.filter((taint) => !removed.includes(taint)) })
  return removed
}

export function setCordon(
  { api, timeline }: Pick<ControlPlane, 'api' | 'timeline'>,
  node: Node,
  cordoned: boolean,
): void {
  if (node.unschedulable === cordoned) return
  const others = node.taints.filter(({ key }) => key !== CORDON_TAINT.key)
  timeline.record(cordoned ? 'Cordoned' : 'Uncordoned', undefined, node)
  updateNodeSpec(api, node, { taints: cordoned ? [...others, CORDON_TAINT] : others, unschedulable: cordoned })
}
