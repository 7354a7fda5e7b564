import type { Pod } from '../../../cluster/pod.js'
import { addTo, getOrCreate, sumOf } from '../../../kube/collections.js'
import type { Amounts } from '../../../kube/requests.js'
import { type CandidateGroup, MAX_SCORE, type Plugin } from '../../../scheduler/plugin.js'
import type { Arguments } from '../config/config.js'
import { packingWeights } from '../scheduler/binpack.js'
import { type HyperNode, HyperNodes, type HyperNodeTree } from './hyper-nodes.js'

// The scores of Volcano's network-topology-aware plugin.

export const NETWORK_PLUGIN = 'network-topology-aware'

/** How much less each tier counts than the one below it, for a pod that has no network topology. */
const DEFAULT_FADING = 0.8

export function hyperNodeWeights(args: Arguments): ReadonlyMap<string, number> {
  return packingWeights(args, 'hypernode.binpack')
}

/** Scores HyperNodes by how full these requests would leave them, from 0 to 1. One without the room gets 0. */
export function fullnessAfter(
  requests: Amounts,
  weights: ReadonlyMap<string, number>,
): (hyperNode: HyperNode) => number {
  const terms = [...weights]
    .map(([resource, weight]) => ({ resource, weight, amount: requests.get(resource) ?? 0 }))
    .filter(({ amount }) => amount > 0)
  const totalWeight = sumOf(terms, ({ weight }) => weight)
  return (hyperNode) => {
    let sum = 0
    for (const { resource, weight, amount } of terms) {
      const fullness = (hyperNode.used.of(resource) + amount) / hyperNode.allocatable(resource)
      if (fullness > 1) return 0
      sum += weight * fullness
    }
    return totalWeight > 0 ? sum / totalWeight : 0
  }
}

/**
 * Packs the pods that have no network topology into the fullest HyperNodes, which keeps the others free for gangs. At a
 * tier where a node is in no HyperNode it gets the full score. A gang with a topology has `closeness` in its place.
 */
export function networkScores(args: Arguments, stepsPerPoint: number): Plugin {
  const packs = args.flag('hypernode.binpack.normal-pod.enable') ?? true
  const written = args.number('hypernode.binpack.normal-pod.fading') ?? DEFAULT_FADING
  const fading = written < 0 ? DEFAULT_FADING : written
  return {
    name: NETWORK_PLUGIN,
    prepare({ demands }, cluster) {
      const hyperNodes = cluster.part(HyperNodes)
      const { tree } = hyperNodes
      const fullnessOf = fullnessAfter(demands.requests, hyperNodeWeights(args))
      const weightOf = (tier: number) => fading ** (tier - 1)
      const totalWeight = sumOfPowers(fading, tree.lowestTier - 1, tree.top.tier - 1)
      const scores = (groups: readonly CandidateGroup[]) => {
        if (!packs || !Number.isFinite(totalWeight) || totalWeight <= 0) return groups.map(() => 0)
        const lacks = new Map<HyperNode, number>()
        const lackOf = (each: HyperNode) => getOrCreate(lacks, each, () => weightOf(each.tier) * (1 - fullnessOf(each)))
        return groups.map(({ node }) => {
          const lack = sumOf(tree.above(node), (each) => lackOf(each))
          return Math.round(Math.max(0, 1 - lack / totalWeight) * MAX_SCORE * stepsPerPoint)
        })
      }
      return { scorer: { kind: 'relative', dependsOn: [tree.places], scores }, isStale: () => hyperNodes.tree !== tree }
    },
  }
}

/** The sum of `base` to each power from `first` to `last`. */
function sumOfPowers(base: number, first: number, last: number): number {
  return base === 1 ? last - first + 1 : (base ** first - base ** (last + 1)) / (1 - base)
}

/**
 * Scores nodes by how near they are to a group's placed pods, from 0 to 1. The nearest get up to 1 more, by the share
 * of the group that their HyperNode has.
 */
export function closeness(groups: readonly CandidateGroup[], members: readonly Pod[], tree: HyperNodeTree): number[] {
  const placed = members.filter(({ node, terminating }) => node && !terminating)
  const counts = new Map<HyperNode | undefined, number>()
  for (const { node } of placed) addTo(counts, node && tree.leafOf(node), 1)
  const anchor = tree.around(placed)
  const tierScore = (leaf: HyperNode | undefined) => {
    if (!leaf || !anchor) return 0
    return leaf === anchor ? 1 : (tree.top.tier - leaf.commonAncestor(anchor).tier) / (tree.top.tier - tree.lowestTier)
  }
  const byLeaf = new Map<HyperNode | undefined, number>()
  const leaves = groups.map(({ node }) => tree.leafOf(node))
  const scores = leaves.map((leaf) => getOrCreate(byLeaf, leaf, () => tierScore(leaf)))
  const best = Math.max(...byLeaf.values())
  return scores.map((score, row) => {
    const leaf = leaves[row]
    return score + (leaf && score === best ? (counts.get(leaf) ?? 0) / members.length : 0)
  })
}
