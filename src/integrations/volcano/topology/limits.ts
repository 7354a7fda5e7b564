import type { Pod } from '../../../cluster/pod.js'
import type { VolcanoConfig } from '../config/config.js'
import type { NetworkTopology } from '../objects.js'
import type { HyperNode, HyperNodeTree } from './hyper-nodes.js'
import { NETWORK_PLUGIN } from './scores.js'

// Which HyperNodes a `networkTopology` allows.

/** Whether Volcano keeps gangs within HyperNodes. Without this plugin it ignores every `networkTopology`. */
export function heedsTopology(config: VolcanoConfig): boolean {
  return config.plugin(NETWORK_PLUGIN)?.isEnabled('enabledHyperNodeGradient') ?? false
}

/** The tier that a topology names. A name that no HyperNode has sets no limit. */
export function writtenTier(topology: NetworkTopology | undefined, tree: HyperNodeTree): number | undefined {
  return topology?.highestTierAllowed ?? tree.tiersByName.get(topology?.highestTierName ?? '')
}

/** The highest tier to search. A soft topology is a hard one whose limit is `outer`: its gang's, or the top. */
export function tierLimit(topology: NetworkTopology | undefined, tree: HyperNodeTree, outer = tree.top.tier) {
  return topology?.mode === 'soft' ? outer : writtenTier(topology, tree)
}

/**
 * The HyperNodes in `within` that may take more pods of a group. Its placed pods tie it to the highest one around them
 * that the limit allows.
 */
export function allowedIn(within: HyperNode, limit: number, placed: readonly Pod[], tree: HyperNodeTree): HyperNode[] {
  const anchor = tree.around(placed)
  const bound = anchor ? anchor.upwards.findLast(({ tier }) => tier <= limit) : within
  if (!bound) return []
  const root = within.upwards.includes(bound) ? within : bound
  return root.upwards.includes(within)
    ? root.downwards.filter(({ tier, nodes }) => tier <= limit && nodes.length > 0)
    : []
}
