import type { Pod } from '../../cluster/pod.js'
import { scaleIntOrPercent } from '../../kube/quantity.js'
import { listSome } from '../../kube/wording.js'
import type { OperatedPodSet, UpdateLimits } from './pod-set.js'

// How fast an operator replaces the pods that have an earlier template.

/** A set's limits as numbers of pods. An update that may not surge takes at least one pod down. */
export function limitsOf({ update }: OperatedPodSet, count: number): Record<keyof UpdateLimits, number> {
  const { maxSurge = 0, maxUnavailable = 1, partition = 0 } = update === 'on-delete' ? {} : (update ?? {})
  const surge = scaleIntOrPercent(maxSurge, count, 'up')
  return {
    maxSurge: surge,
    maxUnavailable: Math.max(surge > 0 ? 0 : 1, scaleIntOrPercent(maxUnavailable, count, 'down')),
    partition: scaleIntOrPercent(partition, count, 'up'),
  }
}

/** The outdated pods that may go now: all that do not serve, and as many others as `maxUnavailable` can spare. */
export function replaceableNow(
  outdated: readonly Pod[],
  { available, desired }: { readonly available: number; readonly desired: number },
  maxUnavailable: number,
): Pod[] {
  const spare = Math.max(0, available - (desired - maxUnavailable))
  return [
    ...outdated.filter((pod) => !pod.available && !pod.terminating),
    ...outdated.filter((pod) => pod.available).slice(0, spare),
  ]
}

/** Such as "until db-1 is Ready", for those of the pods that do not serve. `undefined` if all do. */
export function untilReady(pods: readonly Pod[]): string | undefined {
  const awaited = pods.filter(({ available }) => !available).map(({ name }) => name)
  return awaited.length > 0 ? `until ${listSome(awaited)} ${awaited.length > 1 ? 'are' : 'is'} Ready` : undefined
}
