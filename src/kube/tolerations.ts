import type { Taint, Toleration } from './objects/pod.js'
import { parseInt64 } from './selectors.js'

/** Parses a value for `Gt` and `Lt`, which take plain decimal integers only: no plus sign, no leading zero. */
export function parseLevel(text: string): bigint | undefined {
  return /^(0|-?[1-9]\d*)$/.test(text) ? parseInt64(text) : undefined
}

/** Whether a toleration matches a taint, on a node or a device. An empty effect or key matches every effect or key. */
export function tolerates(toleration: Toleration, taint: Taint): boolean {
  if (toleration.effect && toleration.effect !== taint.effect) return false
  if (toleration.key && toleration.key !== taint.key) return false
  const operator = toleration.operator || 'Equal'
  if (operator === 'Exists') return true
  if (operator === 'Equal') return (toleration.value ?? '') === (taint.value ?? '')

  const [level, bound] = [parseLevel(taint.value ?? ''), parseLevel(toleration.value ?? '')]
  if (level === undefined || bound === undefined) return false
  return operator === 'Gt' ? level > bound : operator === 'Lt' && level < bound
}

export function isTolerated(taint: Taint, tolerations: readonly Toleration[] = []): boolean {
  return tolerations.some((toleration) => tolerates(toleration, taint))
}

/** The taints that keep a new pod off a node or device. Any other effect stops nothing. */
export function repellingTaints<T extends Taint>(
  taints: readonly T[],
  tolerations: readonly Toleration[] | undefined,
): T[] {
  return taints.filter(
    (taint) => (taint.effect === 'NoSchedule' || taint.effect === 'NoExecute') && !isTolerated(taint, tolerations),
  )
}

/**
 * How many seconds a running pod may stay on a node with these taints: `Infinity` if for ever, `undefined` if one of
 * them is not tolerated at all. For each taint the first matching toleration decides, not the most generous.
 */
export function secondsTolerated(
  taints: readonly Taint[],
  tolerations: readonly Toleration[] = [],
): number | undefined {
  let seconds = Number.POSITIVE_INFINITY
  for (const taint of taints) {
    if (taint.effect !== 'NoExecute') continue
    const first = tolerations.find((toleration) => tolerates(toleration, taint))
    if (!first) return undefined
    seconds = Math.min(seconds, Math.max(0, first.tolerationSeconds ?? seconds))
  }
  return seconds
}

/** A taint as `kubectl taint` spells it. */
export function formatTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`
}
