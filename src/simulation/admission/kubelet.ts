import type { Cluster } from '../../cluster/cluster.js'
import type { Node } from '../../cluster/node.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { nodeAffinity } from '../../scheduler/plugins/node-affinity.js'
import { nodePorts } from '../../scheduler/plugins/node-ports.js'
import { nodeResourcesFit } from '../../scheduler/plugins/node-resources-fit.js'
import { taintToleration } from '../../scheduler/plugins/taint-toleration.js'
import { type PluginBlocker, PreparedPlugins } from '../../scheduler/prepared-plugins.js'
import type { Profile } from '../../scheduler/profile.js'

const KUBELET_PLUGINS = [taintToleration, nodeAffinity(), nodePorts, nodeResourcesFit()]
const KUBELET_CHECKS: Profile = {
  plugins: KUBELET_PLUGINS.map((plugin) => ({ plugin, filters: true, weight: 0 })),
  preempts: false,
}

/**
 * Why a kubelet would reject a pod that sets `nodeName`. A kubelet ignores cordons, NoSchedule taints and inter-pod
 * rules.
 */
export function kubeletBlockers(shape: PodShape, node: Node, cluster: Cluster): PluginBlocker[] {
  return new PreparedPlugins(shape, KUBELET_CHECKS, cluster)
    .blockers(node)
    .filter(({ cause }) => cause?.type !== 'taint' || cause.taint.effect === 'NoExecute')
}
