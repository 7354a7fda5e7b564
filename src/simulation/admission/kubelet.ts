import type { Cluster } from '../../cluster/cluster.js'
import type { Node } from '../../cluster/node.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { isBestEffort } from '../../kube/requests.js'
import { isTolerated } from '../../kube/tolerations.js'
import { MEMORY_PRESSURE_TAINT, SYSTEM_PRIORITIES } from '../../kube/well-known.js'
import { sameOnEveryNode } from '../../scheduler/plugin.js'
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

const MEMORY_PRESSURE = { key: MEMORY_PRESSURE_TAINT, effect: 'NoSchedule' }

/**
 * Why a kubelet that is short of disk, memory or process ids rejects a pod, whoever placed it. A toleration gets a pod
 * past the scheduler, and helps here only if memory alone is short.
 */
export function pressureBlocker({ spec, priority }: PodShape, { pressures }: Node): PluginBlocker | undefined {
  if (pressures.length === 0 || priority >= SYSTEM_PRIORITIES['system-cluster-critical']) return undefined
  const names = pressures.join(' and ')
  const isOnlyMemory = names === 'MemoryPressure'
  if (isOnlyMemory && (!isBestEffort(spec) || isTolerated(MEMORY_PRESSURE, spec.tolerations))) return undefined
  const reason = `the node has ${names}, and admits ${isOnlyMemory ? 'no BestEffort pod' : 'only critical pods'}`
  return { plugin: 'kubelet', reason, status: 'UnschedulableAndUnresolvable', describe: () => sameOnEveryNode(reason) }
}

/**
 * Why a kubelet would reject a pod that sets `nodeName`. A kubelet ignores cordons, NoSchedule taints and inter-pod
 * rules.
 */
export function kubeletBlockers(shape: PodShape, node: Node, cluster: Cluster): PluginBlocker[] {
  const pressure = pressureBlocker(shape, node)
  const blockers = new PreparedPlugins(shape, KUBELET_CHECKS, cluster)
    .blockers(node)
    .filter(({ cause }) => cause?.type !== 'taint' || cause.taint.effect === 'NoExecute')
  return pressure ? [pressure, ...blockers] : blockers
}
