import type { Taint, Toleration } from '../objects/pod.js'
import { tolerates } from '../tolerations.js'

/**
 * How many seconds after its `timeAdded` a device's taint evicts a pod: `Infinity` if never. Unlike on a node, order
 * does not matter: among the matching tolerations "for ever" wins, and otherwise the shortest.
 */
export function secondsUntilDeviceEviction(taint: Taint, tolerations: readonly Toleration[] = []): number {
  if (taint.effect !== 'NoExecute') return Number.POSITIVE_INFINITY
  const limits = tolerations
    .filter((toleration) => tolerates(toleration, taint))
    .map(({ effect, tolerationSeconds }) => (effect === 'NoExecute' ? tolerationSeconds : undefined))
  if (limits.length === 0) return 0
  return limits.every((limit) => limit !== undefined) ? Math.max(0, Math.min(...limits)) : Number.POSITIVE_INFINITY
}

/** When a device's taint evicts a pod, or `undefined` if never. A taint with no `timeAdded` counts as added `now`. */
export function deviceEvictionTime(taint: Taint, tolerations: readonly Toleration[], now: Date): Date | undefined {
  const seconds = secondsUntilDeviceEviction(taint, tolerations)
  const time = new Date(new Date(taint.timeAdded ?? now).getTime() + seconds * 1000)
  return Number.isNaN(time.getTime()) ? undefined : time
}
