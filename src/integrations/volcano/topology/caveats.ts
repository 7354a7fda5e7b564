import type { Cluster } from '../../../cluster/cluster.js'
import type { Caveat } from '../../../kube/notes.js'
import { describeValue } from '../../../kube/wording.js'
import type { FoundConfig } from '../config/find-config.js'
import type { VolcanoGang } from '../gang.js'
import { HyperNodes } from './hyper-nodes.js'
import { heedsTopology, writtenTier } from './limits.js'
import { NETWORK_PLUGIN } from './scores.js'

function doubt(message: string): Caveat {
  return { code: 'network-topology', message }
}

/** What is unknown about where a gang may lie. Where Volcano is known to ignore its topology, adds a note instead. */
export function topologyCaveat(
  gang: VolcanoGang,
  cluster: Cluster,
  { config, isAssumed }: FoundConfig,
): Caveat | undefined {
  if (!gang.hasNetworkTopology) return undefined
  const { objects, coverage, notes } = cluster
  const { tree } = cluster.part(HyperNodes)
  if (tree.fault)
    return doubt(`${tree.fault}, so Volcano may place no gang that has a networkTopology. Make the HyperNodes a tree.`)
  const hard = gang.networkTopologies.filter(({ mode }) => mode !== 'soft')
  if (hard.length === 0) return undefined
  const note = (message: string) => void notes.add('network-topology-ignored', message)
  if (isAssumed) {
    return doubt(
      `A hard networkTopology holds only if Volcano runs the plugin ${NETWORK_PLUGIN}, and its configuration is not in the input: the pods are placed on any nodes. Add its ConfigMap, or pass --volcano-config.`,
    )
  }
  if (!heedsTopology(config))
    return note(`Volcano ignores a networkTopology, since it does not run the plugin ${NETWORK_PLUGIN}.`)
  if (objects.count('HyperNode') === 0 && !coverage.isComplete('HyperNode')) {
    return doubt(
      `The input has no HyperNodes, so a gang with a hard networkTopology is placed on any nodes. ${coverage.howToAdd('HyperNode')}`,
    )
  }
  if (objects.count('HyperNode') === 0)
    return note('The cluster has no HyperNodes, so Volcano takes all its nodes for one of tier 1.')
  const unknown = hard.find((topology) => topology.highestTierName && writtenTier(topology, tree) === undefined)
  return (
    unknown &&
    note(`No HyperNode has the tierName ${describeValue(unknown.highestTierName)}, so Volcano sets no limit for it.`)
  )
}
