import { limitsInPods, replicasIn } from '../../simulation/workloads/rolling-update.js'
import { basicCanaryOf, type Canary, type RolloutSpec, strategyOf } from './objects.js'
import { DEFAULT_SCALE_DOWN_DELAY, type OldSets, type Sets } from './old-sets.js'
import { type Counts, hasEnough, moveTowards, targetOf } from './replica-counts.js'
import type { Step } from './steps.js'

// Gives a Rollout's new and stable ReplicaSets their sizes.

const NO_SET = { replicas: 0, available: 0 }

function basicCounts({ newest, stable, old }: Sets, spec: RolloutSpec, canary: Canary, step: Step): Counts {
  const limits = limitsInPods(canary, spec.replicas ?? 1)
  const isPromoted = newest === stable
  const target = isPromoted ? { canary: limits.desired, stable: 0 } : targetOf(spec, step, 0)
  return moveTowards(target, { canary: newest, stable: isPromoted ? NO_SET : stable }, replicasIn(old), limits)
}

/** The weight of the traffic that a router sends to the new set. It follows a step once the step's pods are available. */
function trafficOf({ available }: Sets['newest'], spec: RolloutSpec, step: Step): number {
  if (available === 0) return 0
  const { canary } = targetOf(spec, step, 0)
  return hasEnough(available, canary, spec.strategy?.canary?.replicaProgressThreshold)
    ? step.traffic
    : step.trafficBefore
}

function countsFor(sets: Sets, spec: RolloutSpec, step: Step): Counts {
  const basic = basicCanaryOf(spec)
  if (basic) return basicCounts(sets, spec, basic, step)
  if (sets.newest === sets.stable) return { canary: spec.replicas ?? 1, stable: 0 }
  return targetOf(spec, step, trafficOf(sets.newest, spec, step))
}

/** Scales one set for this step, the stable one first. Returns `false` if both have their sizes. */
export function scaleForStep(sets: Sets, spec: RolloutSpec, step: Step): boolean {
  const { newest, stable } = sets
  const counts = countsFor(sets, spec, step)
  if (stable !== newest && stable.replicas !== counts.stable) stable.scaleTo(counts.stable)
  else if (newest.replicas !== counts.canary) newest.scaleTo(counts.canary)
  else return false
  return true
}

/** Whether sets that have their sizes for a step also have the pods that it waits for. */
export function havePods({ newest, stable, old }: Sets, spec: RolloutSpec, isPromotion: boolean): boolean {
  const { replicaProgressThreshold: threshold, dynamicStableScale } = spec.strategy?.canary ?? {}
  const desired = spec.replicas ?? 1
  if (isPromotion) return newest.available >= desired || hasEnough(newest.available, desired, threshold)
  if (!hasEnough(newest.available, newest.replicas, threshold)) return false
  // The stable pods need only exist.
  if (spec.strategy?.canary && !dynamicStableScale && stable.active < stable.replicas) return false
  return !basicCanaryOf(spec) || old.every(({ available }) => available === 0)
}

/** After an abort, where Services or a router direct the traffic: the stable set is whole again before the new one goes. */
export function scaleForAbort({ newest, stable }: Sets, spec: RolloutSpec, oldSets: OldSets): void {
  const desired = spec.replicas ?? 1
  const delay = strategyOf(spec)?.abortScaleDownDelaySeconds
  stable.scaleTo(desired)
  // A delay of 0 asks Argo to keep the pods.
  if (delay === 0) return
  if (delay === undefined && spec.strategy?.canary?.dynamicStableScale)
    newest.scaleTo(Math.max(0, Math.min(newest.replicas, desired - stable.available)))
  else if (stable.available >= desired) oldSets.setDeadline(newest, delay ?? DEFAULT_SCALE_DOWN_DELAY)
}
