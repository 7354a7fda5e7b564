import { sumOf } from '../../kube/collections.js'
import type { DeploymentObject } from '../../kube/objects/workloads.js'
import { scaleIntOrPercent } from '../../kube/quantity.js'
import { isZero } from '../../kube/validation/strategies.js'
import type { ReplicaSet } from './replica-set.js'

// The arithmetic of a Deployment's rolling update.

/** A Deployment's replicas, `maxSurge` and `maxUnavailable`, as numbers of pods. */
export interface RolloutLimits {
  readonly desired: number
  readonly maxSurge: number
  readonly maxUnavailable: number
}

export const DEFAULT_ROLLOUT_LIMIT = '25%'

/** `maxSurge` and `maxUnavailable` as the user wrote them. */
export interface WrittenLimits {
  readonly maxSurge?: number | string | undefined
  readonly maxUnavailable?: number | string | undefined
}

/** `maxSurge` rounds up and `maxUnavailable` rounds down. If both come to 0, one pod may be unavailable. */
export function limitsInPods(written: WrittenLimits | undefined, desired: number): RolloutLimits {
  const maxSurge = scaleIntOrPercent(written?.maxSurge ?? DEFAULT_ROLLOUT_LIMIT, desired, 'up')
  const unavailable = scaleIntOrPercent(written?.maxUnavailable ?? DEFAULT_ROLLOUT_LIMIT, desired, 'down')
  return { desired, maxSurge, maxUnavailable: Math.min(desired, maxSurge === 0 && unavailable === 0 ? 1 : unavailable) }
}

export function rolloutLimitsOf({ spec }: DeploymentObject, desired: number): RolloutLimits {
  if (spec.strategy?.type === 'Recreate') return { desired, maxSurge: 0, maxUnavailable: 0 }
  return limitsInPods(spec.strategy?.rollingUpdate, desired)
}

/** Why a rolling update whose new pods do not come up keeps its old ones. */
export function whyNoOldPodLeaves(limits: WrittenLimits | undefined, desired: number): string {
  const { maxUnavailable } = limitsInPods(limits, desired)
  const written = limits?.maxUnavailable ?? DEFAULT_ROLLOUT_LIMIT
  if (maxUnavailable > 0) return `maxUnavailable (${maxUnavailable}) is used up, so no more old pods may leave.`
  const zero = typeof written === 'number' ? 'is 0' : `(${written} of ${desired}) rounds down to 0`
  return `maxUnavailable ${zero}, so no old pod may leave.`
}

/** Why a rolling update can remove no old pod before a new one is available, and what to set, if that is so. */
export function whyOnlySurges(
  { maxSurge = DEFAULT_ROLLOUT_LIMIT, maxUnavailable = DEFAULT_ROLLOUT_LIMIT }: WrittenLimits,
  replicas: number | undefined,
): { reason: string; advice: string } | undefined {
  const advice = 'set maxUnavailable: 1'
  // If maxSurge and maxUnavailable both round to 0, the controller lets one pod be unavailable.
  if (replicas === 0 || isZero(maxSurge)) return undefined
  if (isZero(maxUnavailable)) return { reason: 'maxUnavailable is 0', advice }
  if (replicas === undefined || scaleIntOrPercent(maxUnavailable, replicas, 'down') !== 0) return undefined
  return { reason: `maxUnavailable (${maxUnavailable} of ${replicas}) rounds down to 0`, advice }
}

export function replicasIn(sets: readonly Pick<ReplicaSet, 'replicas'>[]): number {
  return sumOf(sets, (set) => set.replicas)
}

/** Takes up to `most` replicas from the sets in their order, and no more from each than `spare` allows. */
export function shrink(sets: readonly ReplicaSet[], most: number, spare: (set: ReplicaSet) => number): void {
  let left = most
  for (const set of sets) {
    const taken = Math.max(0, Math.min(left, spare(set)))
    set.scaleTo(set.replicas - taken)
    left -= taken
  }
}

/** One step of the Deployment controller. It is called again when the sets have acted on it. */
export function stepRollout(
  newest: ReplicaSet,
  old: readonly ReplicaSet[],
  { desired, maxSurge, maxUnavailable }: RolloutLimits,
): void {
  const total = newest.replicas + replicasIn(old)
  const grown = Math.min(desired, newest.replicas + Math.max(0, desired + maxSurge - total))
  if (grown !== newest.replicas) {
    newest.scaleTo(grown)
    return
  }

  // Unavailable new pods count against `maxUnavailable`, so that a broken template cannot remove all old pods.
  const minAvailable = desired - maxUnavailable
  const mayGo = total - minAvailable - (newest.replicas - newest.available)
  if (mayGo <= 0) return
  shrink(old, mayGo, (set) => set.replicas - set.available)
  shrink(old, sumOf([newest, ...old], (set) => set.available) - minAvailable, (set) => set.replicas)
}

/** A change of `replicas` in the middle of a rollout is shared out among the sets by their size. */
export function scaleInProportion(sets: readonly ReplicaSet[], { desired, maxSurge }: RolloutLimits): void {
  const [before, after] = [replicasIn(sets), desired > 0 ? desired + maxSurge : 0]
  const largestFirst = (after > before ? sets.toReversed() : sets).toSorted((a, b) => b.replicas - a.replicas)
  let left = after - before
  const changes = largestFirst.map(({ replicas }) => {
    const share = Math.round((replicas * after) / before) - replicas
    const change = after > before ? Math.min(share, left) : Math.max(share, left)
    left -= change
    return change
  })
  for (const [position, set] of largestFirst.entries()) {
    set.scaleTo(Math.max(0, set.replicas + (changes[position] ?? 0) + (position === 0 ? left : 0)))
  }
}
