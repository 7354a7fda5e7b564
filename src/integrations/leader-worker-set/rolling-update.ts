import { scaleIntOrPercent } from '../../kube/quantity.js'
import { type LeaderWorkerSetObject, replicasOf } from './objects.js'

// A LeaderWorkerSet updates its groups by moving the replicas and the partition of its leaders' StatefulSet.

export interface GroupState {
  readonly isReady: boolean
  readonly isUpdated: boolean
}

/** The two numbers of the leaders' StatefulSet. */
export interface Position {
  readonly replicas: number
  readonly partition: number
}

export interface Limits extends Position {
  readonly maxSurge: number
  readonly maxUnavailable: number
  /** How many groups may still be out of date or unready when the last surge group goes. */
  readonly surgeEndsAt: number
}

export function limitsOf(object: LeaderWorkerSetObject): Limits {
  const replicas = replicasOf(object)
  const written = object.spec.rolloutStrategy?.rollingUpdateConfiguration
  const maxUnavailable = scaleIntOrPercent(written?.maxUnavailable ?? 1, replicas, 'down')
  const maxSurge = Math.min(replicas, scaleIntOrPercent(written?.maxSurge ?? 0, replicas, 'up'))
  // Release 0.9 made that depend on maxUnavailable, and is the first to write `observedGeneration`.
  const surgeEndsAt = object.status?.observedGeneration === undefined ? 1 : maxUnavailable
  return { replicas, partition: written?.partition ?? 0, maxSurge, maxUnavailable, surgeEndsAt }
}

/** The number of groups to run while `left` of the wanted ones are not yet updated and ready. */
function withSurge({ replicas, maxSurge, surgeEndsAt }: Limits, left: number): number {
  return replicas + (left > maxSurge ? maxSurge : Math.max(0, left - surgeEndsAt))
}

/** Where an update begins: no group that exists is touched yet, and the surge groups are added. */
export function startOfUpdate(limits: Limits, now: Position): Position {
  const partition = Math.max(limits.partition, Math.min(limits.replicas, now.replicas))
  return { partition, replicas: withSurge(limits, limits.replicas) }
}

const isDone = ({ isReady, isUpdated }: GroupState) => isReady && isUpdated

/** The lowest group that may be updated now, with `atOnce` groups under way at a time. */
function lowestToUpdate(groups: readonly GroupState[], atOnce: number): number {
  const floor = Math.max(0, groups.findLastIndex((group) => !isDone(group)) + 1 - atOnce)
  // Each unready group further down uses up one of those that may be under way.
  let lowest = floor + groups.slice(0, floor).filter(({ isReady }) => !isReady).length
  // Nothing is lost by passing a group that is down or updated already.
  for (let index = Math.min(lowest, groups.length - 1); index >= floor; index--) {
    const { isReady, isUpdated } = groups[index] as GroupState
    if (isReady && !isUpdated) break
    lowest = index
  }
  return lowest
}

/** The next position. `groups` has one state for each of the StatefulSet's replicas. */
export function nextPosition(
  limits: Limits,
  now: Position,
  groups: readonly GroupState[],
  wasScaled: boolean,
): Position {
  const { replicas, maxSurge, maxUnavailable } = limits
  if (now.partition === 0 && now.replicas === replicas) return { replicas, partition: limits.partition }
  const left = replicas - groups.slice(0, replicas).filter(isDone).length
  const lowest = wasScaled ? replicas + maxSurge : lowestToUpdate(groups, maxUnavailable + now.replicas - replicas)
  return { replicas: withSurge(limits, left), partition: Math.max(limits.partition, Math.min(now.partition, lowest)) }
}
