import type { Plugin } from './plugin.js'
import { dynamicResources } from './plugins/dynamic-resources.js'
import { imageLocality } from './plugins/image-locality.js'
import { type InterPodAffinityArgs, interPodAffinity } from './plugins/inter-pod-affinity.js'
import { type NodeAffinityArgs, nodeAffinity } from './plugins/node-affinity.js'
import { nodePorts } from './plugins/node-ports.js'
import { type BalancedAllocationArgs, balancedAllocation } from './plugins/node-resources-balanced-allocation.js'
import { type NodeResourcesFitArgs, nodeResourcesFit } from './plugins/node-resources-fit.js'
import { nodeUnschedulable } from './plugins/node-unschedulable.js'
import { nodeVolumeLimits } from './plugins/node-volume-limits.js'
import { type PodTopologySpreadArgs, podTopologySpread } from './plugins/pod-topology-spread.js'
import { schedulingGates } from './plugins/scheduling-gates.js'
import { taintToleration } from './plugins/taint-toleration.js'
import { volumeBinding } from './plugins/volume-binding.js'
import { volumeRestrictions } from './plugins/volume-restrictions.js'
import { volumeZone } from './plugins/volume-zone.js'
import type { Profile } from './profile.js'

/** The arguments that a profile's `pluginConfig` gives to plugins, by plugin name. */
export interface PluginArgs {
  readonly NodeAffinity?: NodeAffinityArgs
  readonly NodeResourcesFit?: NodeResourcesFitArgs
  readonly NodeResourcesBalancedAllocation?: BalancedAllocationArgs
  readonly PodTopologySpread?: PodTopologySpreadArgs
  readonly InterPodAffinity?: InterPodAffinityArgs
}

/** kube-scheduler's default plugins, in its order and with its weights. */
export function defaultProfile(args: PluginArgs = {}): Profile {
  const weighted: [Plugin, number][] = [
    [schedulingGates, 0],
    [nodeUnschedulable, 0],
    [taintToleration, 3],
    [nodeAffinity(args.NodeAffinity), 2],
    [nodePorts, 0],
    [nodeResourcesFit(args.NodeResourcesFit), 1],
    [volumeRestrictions, 0],
    [nodeVolumeLimits, 0],
    [volumeBinding, 1],
    [volumeZone, 0],
    [podTopologySpread(args.PodTopologySpread), 2],
    [interPodAffinity(args.InterPodAffinity), 2],
    [dynamicResources, 2],
    [balancedAllocation(args.NodeResourcesBalancedAllocation), 1],
    [imageLocality, 1],
  ]
  return { plugins: weighted.map(([plugin, weight]) => ({ plugin, weight, filters: true })), preempts: true }
}
