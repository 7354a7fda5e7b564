import type { Cluster } from '../../../cluster/cluster.js'
import type { FieldPath } from '../../../kube/source.js'
import { remove, set } from '../../../questions/fixes/edits.js'
import { COST, type FixChange } from '../../../questions/fixes/fix-change.js'
import type { PatchedObject } from '../../../questions/fixes/patched-object.js'
import type { NetworkTopology } from '../objects.js'
import { HyperNodes } from './hyper-nodes.js'
import { writtenTier } from './limits.js'

/** Ways to loosen the hard topology under `parent`: a higher tier, or the soft mode. `whose` names the pods. */
export function softerTopology(
  patched: PatchedObject,
  parent: FieldPath,
  whose: string,
  cluster: Cluster,
): FixChange[] {
  const at = (...fields: string[]) => [...parent, 'networkTopology', ...fields]
  const topology = patched.at<NetworkTopology>(...at())
  if (!topology) return []
  const { tree } = cluster.part(HyperNodes)
  const now = writtenTier(topology, tree)
  if (now === undefined || topology.mode === 'soft') return []
  const topic = `topology of ${whose}`
  const higher = tree.tiers.filter((tier) => tier > now)
  const raiseTo = (tier: number, position: number) => {
    const name = topology.highestTierName && tree.nameOf(tier)
    const [field, value] = name ? ['highestTierName', name] : ['highestTierAllowed', tier]
    const summary = `set networkTopology.${field}: ${value} for ${whose}`
    const givesUp = `its pods may then talk across a HyperNode of tier ${tier}, which is slower`
    const edits = [set(at(field), value), ...(topology.highestTierName && !name ? [remove(at('highestTierName'))] : [])]
    return patched.propose({ topic, summary, givesUp, cost: COST.softerTopology + position / higher.length }, ...edits)
  }
  const soft = {
    topic,
    summary: `set networkTopology.mode: soft for ${whose}`,
    givesUp: 'its pods are then as close as there is room for, and may be anywhere',
    cost: COST.softerTopology + 1,
  }
  return [...higher.map(raiseTo), patched.propose(soft, set(at('mode'), 'soft'))]
}

/** The same for a PodGroup and each of its sub-groups. */
export function looserPodGroup(patched: PatchedObject, cluster: Cluster): FixChange[] {
  const ofSubGroups = patched
    .itemsOf('spec', 'subGroupPolicy')
    .flatMap((path) =>
      softerTopology(patched, path, `the sub-groups of ${patched.at<string>(...path, 'name')}`, cluster),
    )
  return [...softerTopology(patched, ['spec'], 'the gang', cluster), ...ofSubGroups]
}
