import { sumOf } from '../../kube/collections.js'
import { limitsInPods, type RolloutLimits } from '../../simulation/workloads/rolling-update.js'
import { basicCanaryOf, type Canary, type RolloutSpec } from './objects.js'
import { maxWeightOf, type Step } from './steps.js'

// How many replicas Argo gives the new and the stable set at each step.

export interface Counts {
  readonly canary: number
  readonly stable: number
}

/** The state of a ReplicaSet. No more of its pods are available than it has replicas. */
export interface SetSize {
  readonly replicas: number
  readonly available: number
}

/**
 * Without traffic routing: the counts whose ratio is nearest to a weight out of 100. They add up to the replicas, or to
 * one more if that is nearer and may surge. A weight between 0 and 100 leaves each side a pod where it can.
 */
export function nearestSplit(weight: number, { desired, maxSurge }: RolloutLimits): Counts {
  const exact = (desired * weight) / 100
  const [above, below] = [Math.ceil(exact), Math.floor(exact)]
  const mayEmptyOne = weight === 0 || weight === 100 || (desired === 1 && maxSurge === 0)
  const splitsOf = (total: number): Counts[] => {
    // Half-way between two counts, the larger wins.
    const isHalfWay = (total * (weight / 100)) % 1 === 0.5
    const canaries = [
      ...(above < total || mayEmptyOne ? [above] : []),
      ...(!isHalfWay && (below > 0 || mayEmptyOne) ? [below] : []),
    ]
    return canaries.map((canary) => ({ canary, stable: total - canary }))
  }
  const error = ({ canary, stable }: Counts) => Math.abs((canary * 100) / (canary + stable) - weight)
  const splits = desired === 0 ? [] : [...splitsOf(desired), ...(maxSurge > 0 ? splitsOf(desired + 1) : [])]
  return splits.toSorted((a, b) => error(a) - error(b))[0] ?? { canary: 0, stable: desired }
}

/**
 * Without traffic routing: one move towards the `target`, within `maxSurge` and `maxUnavailable`. The stable set grows
 * first. Neither shrinks while older sets have replicas.
 */
export function moveTowards(
  target: Counts,
  sets: Record<keyof Counts, SetSize>,
  olderReplicas: number,
  { desired, maxSurge, maxUnavailable }: RolloutLimits,
): Counts {
  const [most, fewest] = [desired + maxSurge, desired - maxUnavailable]
  const next = { canary: sets.canary.replicas, stable: sets.stable.replicas }
  for (const side of ['stable', 'canary'] as const) {
    const room = most - olderReplicas - next.canary - next.stable
    next[side] += Math.max(0, Math.min(room, target[side] - next[side]))
  }

  // The pods of the side that shrinks count whether or not they are available, so that broken ones can go.
  const isRetreating = sets.canary.replicas > target.canary
  const [shrinking, other] = isRetreating ? (['canary', 'stable'] as const) : (['stable', 'canary'] as const)
  const spare = sets[shrinking].replicas + sets[other].available - fewest
  if (olderReplicas > 0 || spare <= 0) return next
  if (next[shrinking] > target[shrinking]) next[shrinking] = Math.max(target[shrinking], next[shrinking] - spare)

  // After a scale-down the two may still have too many. The other side gives up what availability allows.
  const surplus = next.canary + next.stable - most
  if (surplus <= 0) return next
  const needed = fewest - Math.min(sets[shrinking].available, next[shrinking])
  next[other] = Math.max(next[other] - surplus, Math.min(needed, sets[other].available))
  next[shrinking] = Math.min(next[shrinking], most - next[other])
  return next
}

/** The counts that a step aims for, while the new set has this weight of the traffic. */
export function targetOf(spec: RolloutSpec, { weight, replicas }: Step, traffic: number): Counts {
  const desired = spec.replicas ?? 1
  const basic = basicCanaryOf(spec)
  if (basic) return nearestSplit(weight, limitsInPods(basic, desired))
  const { dynamicStableScale, minPodsPerReplicaSet = 0 } = spec.strategy?.canary ?? {}
  const maxWeight = maxWeightOf(spec)
  const atLeastMinimum = (count: number) => count && Math.max(count, Math.min(minPodsPerReplicaSet, desired))
  const podsFor = (share: number) => atLeastMinimum(Math.ceil((share * desired) / maxWeight))
  const canary = replicas ?? podsFor(weight)
  if (!dynamicStableScale) return { canary, stable: desired }
  return { canary, stable: podsFor(maxWeight - Math.min(weight, traffic)) }
}

/** The most pods that a step asks for, surge aside. */
export function podsAt(spec: RolloutSpec, step: Step): number {
  const { canary, stable } = targetOf(spec, step, step.trafficBefore)
  return canary + stable + sumOf(step.experiment?.templates ?? [], ({ replicas = 1 }) => replicas)
}

/** Whether enough of the pods that a step wants of the new set are available for the update to go on. */
export function hasEnough(available: number, wanted: number, threshold: Canary['replicaProgressThreshold']): boolean {
  const { type, value = -1 } = threshold ?? {}
  if (value < 0) return available >= wanted
  return type === 'Percent' ? available * 100 >= value * wanted : available >= value
}
