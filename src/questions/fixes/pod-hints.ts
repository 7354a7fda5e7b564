import type { Node } from '../../cluster/node.js'
import { sumOf } from '../../kube/collections.js'
import { formatRequirements } from '../../kube/selectors.js'
import { formatTaint } from '../../kube/tolerations.js'
import type { Cause } from '../../scheduler/causes.js'
import { isDeviceCause } from '../../scheduler/causes.js'
import type { PluginBlocker } from '../../scheduler/prepared-plugins.js'
import { type BlockedNode, withoutCordonTaint } from '../causes.js'
import { definitionOf } from '../integration.js'
import { deviceGroupKeyOf, deviceHints } from './changes/devices.js'
import { NEW_NODE_PREFIX, newNodeOptions } from './changes/new-nodes.js'
import { nodeSelectorChanges, preferNodeAffinity, requirementChanges } from './changes/node-rules.js'
import { removeGates, removeHostPort, removeNodeName } from './changes/pod-fields.js'
import { affinityTermChanges, removeLabel } from './changes/pod-rules.js'
import { raisePriority } from './changes/priority.js'
import { resourceRequestChanges } from './changes/requests.js'
import { spreadChanges } from './changes/spread.js'
import { restoreDevices, uncordon } from './changes/stored-nodes.js'
import { tolerate } from './changes/tolerations.js'
import { combinations, eachAlone, type FixHint } from './fix-change.js'
import type { PatchTarget, PendingPodContext } from './trial-context.js'

const MAX_NODES = 40

function podSpecHints(target: PatchTarget, node: Node, { cause, plugin }: PluginBlocker): FixHint[] {
  switch (cause?.type) {
    case 'taint':
      return node.alive ? [[tolerate(target, cause.taint, node)]] : []
    case 'node-selector':
      return eachAlone(nodeSelectorChanges(target, node, cause.key, cause.value))
    case 'node-affinity': {
      const singly = cause.unmet.map((unmet) => eachAlone(requirementChanges(target, node, cause.position, unmet)))
      return [...combinations(singly), ...eachAlone(preferNodeAffinity(target))]
    }
    case 'host-port':
      return eachAlone(removeHostPort(target, cause.port))
    case 'shortage':
      return eachAlone([...raisePriority(target, cause), ...resourceRequestChanges(target, cause)])
    case 'spread':
    case 'spread-label':
      return eachAlone(spreadChanges(target, node, cause))
    case 'pod-affinity':
    case 'pod-anti-affinity':
      return eachAlone(affinityTermChanges(target, cause.position, cause.term))
    case 'others-anti-affinity': {
      // The other pod may be a replica of this one. The change to this pod's own term then removes both blockers.
      const mayBeSibling = target.template.at('spec', 'affinity', 'podAntiAffinity') !== undefined
      return [...(mayBeSibling ? [[]] : []), ...eachAlone(removeLabel(target, cause.term))]
    }
    case 'scheduling-gates':
      return eachAlone(removeGates(target))
    default:
      return plugin === 'NodeAffinity' ? eachAlone(preferNodeAffinity(target)) : []
  }
}

/** Each way to remove one blocker. */
function hintsForBlocker(pending: PendingPodContext | PatchTarget, node: Node, blocker: PluginBlocker): FixHint[] {
  const { cause } = blocker
  if (cause && isDeviceCause(cause)) return deviceHints(pending, cause)
  const onCluster =
    cause?.type === 'cordon'
      ? uncordon(pending, node)
      : cause?.type === 'shortage'
        ? restoreDevices(pending, node, cause.resource)
        : []
  if (!('template' in pending)) return eachAlone(onCluster)
  const { owner } = pending
  const ofSettings = (cause && definitionOf(owner.original.entry).settingChanges?.(owner, cause)) ?? []
  return [...eachAlone([...onCluster, ...ofSettings]), ...podSpecHints(pending, node, blocker)]
}

/** Ways to remove all of one node's blockers, on that node or on new nodes like it. */
function hintsForNode(
  pending: PendingPodContext | PatchTarget,
  { node, blockers }: BlockedNode,
  all: readonly BlockedNode[],
): FixHint[] {
  const hintsByBlocker = new Map(
    withoutCordonTaint(blockers).map((blocker) => [blocker, hintsForBlocker(pending, node, blocker)]),
  )
  const onNewNodes = newNodeOptions(pending, node, [...hintsByBlocker.keys()], all).flatMap(({ changes, remaining }) =>
    combinations([eachAlone(changes), ...remaining.map((blocker) => hintsByBlocker.get(blocker) ?? [])]),
  )
  return [...combinations([...hintsByBlocker.values()]), ...onNewNodes]
}

/** A key that is equal for two nodes if the same changes, amounts aside, remove the cause on both. */
function groupKeyOf(cause: Cause, node: Node): unknown {
  if (isDeviceCause(cause)) return deviceGroupKeyOf(cause)
  switch (cause.type) {
    case 'taint':
      return formatTaint(cause.taint)
    case 'node-selector':
      return [cause.key, node.label(cause.key)]
    case 'node-affinity':
      return [formatRequirements(cause.unmet), cause.unmet.map(({ key }) => node.label(key))]
    case 'shortage':
      return [cause.resource, cause.free > 0, cause.requested > cause.allocatable]
    default:
      return 'position' in cause ? cause.position : undefined
  }
}

/** How far the pod is from fitting the node. Each blocker counts about 1, and a near miss counts less. */
function distanceOf({ blockers }: BlockedNode): number {
  return sumOf(blockers, ({ cause }) => {
    if (cause?.type === 'shortage') return 1 - cause.free / cause.requested / 2
    return cause?.type === 'spread' ? 2 - 1 / cause.skew : 1
  })
}

/**
 * Groups the nodes that are blocked alike, and picks from each group the one closest to fitting. The closest come
 * first.
 */
function closestOfEachGroup({ changes }: PendingPodContext, blocked: readonly BlockedNode[]): BlockedNode[] {
  const hasAddedNodes = changes.some(({ adds }) => adds)
  const closest = new Map<string, { each: BlockedNode; distance: number }>()
  for (const each of blocked) {
    const { node, blockers } = each
    // A blocker without a cause, such as one about volumes, has its text as the key.
    const key = blockers
      .map(({ cause, describe }) => (cause ? `${cause.type} ${groupKeyOf(cause, node)}` : describe().summary))
      .join()
    // A node that a fix has added cannot be the model for more.
    const isAdded = hasAddedNodes && node.name.startsWith(NEW_NODE_PREFIX)
    const distance = distanceOf(each) + Number(isAdded)
    if (distance < (closest.get(key)?.distance ?? Infinity)) closest.set(key, { each, distance })
  }
  const ranked = [...closest.values()].sort((a, b) => a.distance - b.distance)
  return ranked.slice(0, MAX_NODES).map(({ each }) => each)
}

/**
 * Hints that might let the pod onto one of the blocked nodes. Without a `PatchTarget`, they change only the cluster.
 */
export function hintsForPod(pending: PendingPodContext | PatchTarget, blocked: readonly BlockedNode[]): FixHint[] {
  const withoutNodeName = 'template' in pending ? eachAlone(removeNodeName(pending)) : []
  return [
    ...closestOfEachGroup(pending, blocked).flatMap((each) => hintsForNode(pending, each, blocked)),
    ...withoutNodeName,
  ]
}
