import type { Node } from '../cluster/node.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { getOrCreate } from '../kube/collections.js'
import { UNREACHABLE_TAINT, UNSCHEDULABLE_TAINT } from '../kube/well-known.js'
import type { PluginBlocker, PreparedPlugins } from '../scheduler/prepared-plugins.js'
import { kubeletBlockers } from '../simulation/admission/kubelet.js'
import type { Simulation } from '../simulation/simulation.js'
import type { CauseGroup } from './results.js'

// Finds what keeps a pod off each node, and groups the nodes by those causes.

/** A node, with every reason for which a pod cannot go on it. */
export interface BlockedNode {
  readonly node: Node
  readonly blockers: readonly PluginBlocker[]
}

export function blockedNodes(plugins: PreparedPlugins, nodes: readonly Node[] = plugins.index.nodes): BlockedNode[] {
  return nodes.map((node) => ({ node, blockers: plugins.blockers(node) })).filter(({ blockers }) => blockers.length > 0)
}

/** What the kubelet rejects in a pod that sets `nodeName`, and so bypasses the scheduler. */
export function blockedOnOwnNode({ cluster }: Simulation, shape: PodShape): BlockedNode[] {
  const node = cluster.nodesByName.get(shape.spec.nodeName ?? '')
  const blockers = node ? kubeletBlockers(shape, node, cluster) : []
  return node && blockers.length > 0 ? [{ node, blockers }] : []
}

/** Drops the unschedulable taint of a cordoned node, which would only repeat the cordon. */
export function withoutCordonTaint(blockers: readonly PluginBlocker[]): readonly PluginBlocker[] {
  if (!blockers.some(({ cause }) => cause?.type === 'cordon')) return blockers
  return blockers.filter(({ cause }) => cause?.type !== 'taint' || cause.taint.key !== UNSCHEDULABLE_TAINT)
}

/** The blockers to show for a node. A dead node shows only its unreachable taint. */
function blockersToReport({ node, blockers }: BlockedNode): readonly PluginBlocker[] {
  const isUnreachable = ({ cause }: PluginBlocker) => cause?.type === 'taint' && cause.taint.key === UNREACHABLE_TAINT
  const unreachable = node.alive ? undefined : blockers.find(isUnreachable)
  return unreachable ? [unreachable] : withoutCordonTaint(blockers)
}

/** Groups nodes with the same causes. Groups with the fewest causes come first, and among those the largest. */
export function groupByCause(blocked: readonly BlockedNode[]): CauseGroup[] {
  const groups = new Map<string, CauseGroup>()
  for (const each of blocked) {
    const described = new Map(
      blockersToReport(each)
        .map((blocker) => blocker.describe())
        .map(({ summary, detail }) => [summary, detail]),
    )
    const causes = [...described.keys()]
    getOrCreate(groups, causes.join('\n'), () => ({ nodes: [], causes, details: [...described.values()] })).nodes.push(
      each.node.name,
    )
  }
  return [...groups.values()].sort((a, b) => a.causes.length - b.causes.length || b.nodes.length - a.nodes.length)
}

/** The nodes to explain for a pod: its own node for a DaemonSet's pod, and otherwise all. */
export function nodesOfInterest(plugins: PreparedPlugins): readonly Node[] {
  return plugins.shape.isDaemon && plugins.preFilterResult ? plugins.candidates : plugins.index.nodes
}
