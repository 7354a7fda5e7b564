import { compareText, distinct } from '../../kube/collections.js'
import { allContainers, type PodSpec, type Toleration } from '../../kube/objects/pod.js'
import { isExtendedResource } from '../../kube/requests.js'
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../../kube/well-known.js'

// The DefaultTolerationSeconds and ExtendedResourceToleration admission plugins, and how plugins merge tolerations.

const DEFAULT_TOLERATION_SECONDS = 300

/**
 * Adds the 300-second tolerations for not-ready and unreachable nodes. A pod that has a toleration for such a key keeps
 * its own, even one whose value could never match.
 */
export function addDefaultTolerations(spec: PodSpec): void {
  const written = spec.tolerations ?? []
  const missing = [NOT_READY_TAINT, UNREACHABLE_TAINT].filter(
    (taint) => !written.some(({ key, effect }) => (!key || key === taint) && (!effect || effect === 'NoExecute')),
  )
  const forAWhile = { operator: 'Exists', effect: 'NoExecute', tolerationSeconds: DEFAULT_TOLERATION_SECONDS }
  spec.tolerations = [...written, ...missing.map((key) => ({ key, ...forAWhile }))]
}

/** Adds `Exists` tolerations. Each replaces an existing one that differs only in `tolerationSeconds`. */
export function withTolerations(
  written: readonly Toleration[] = [],
  added: readonly { key: string; effect: string }[],
): Toleration[] {
  const isSame = (old: Toleration, { key, effect }: Toleration) =>
    old.key === key && old.effect === effect && old.operator === 'Exists'
  const missing = added.filter((each) => !written.some((old) => isSame(old, each)))
  return [
    ...written.map((old) => (added.some((each) => isSame(old, each)) ? { ...old, tolerationSeconds: undefined } : old)),
    ...missing.map((each) => ({ ...each, operator: 'Exists' })),
  ]
}

/** Adds a toleration for each extended resource that the pod requests. Returns whether it requests any. */
export function addExtendedResourceTolerations(spec: PodSpec): boolean {
  const requested = allContainers(spec).flatMap(({ resources }) => Object.keys(resources?.requests ?? {}))
  const keys = distinct(requested.filter(isExtendedResource)).sort(compareText)
  const added = keys.map((key) => ({ key, effect: 'NoSchedule' }))
  if (keys.length > 0) spec.tolerations = withTolerations(spec.tolerations, added)
  return keys.length > 0
}

function areEqual(a: Toleration, b: Toleration): boolean {
  const texts = ['key', 'operator', 'value', 'effect'] as const
  return texts.every((field) => (a[field] ?? '') === (b[field] ?? '')) && a.tolerationSeconds === b.tolerationSeconds
}

/** Whether `wide` tolerates all that `narrow` does, and for at least as long. */
export function coversToleration(wide: Toleration, narrow: Toleration): boolean {
  const anyValue = wide.operator === 'Exists'
  // Upstream reads an absent operator as Equal only in the wider one.
  const sameValue =
    (wide.operator || 'Equal') === 'Equal' && narrow.operator === 'Equal' && (wide.value ?? '') === (narrow.value ?? '')
  const forEver = Number.POSITIVE_INFINITY
  const isCovered =
    ((wide.key ?? '') === (narrow.key ?? '') || (!wide.key && anyValue)) &&
    (!wide.effect || wide.effect === narrow.effect) &&
    (wide.effect !== 'NoExecute' || (wide.tolerationSeconds ?? forEver) >= (narrow.tolerationSeconds ?? forEver)) &&
    (anyValue || sameValue)
  return isCovered || areEqual(wide, narrow)
}

/**
 * Joins two lists, and drops each toleration that another covers. This affects eviction, where the first matching
 * toleration decides: a wider, later one takes over from a narrower one.
 */
export function mergeTolerations(first: readonly Toleration[] = [], second: readonly Toleration[]): Toleration[] {
  const all = [...first, ...second]
  const merged: Toleration[] = []
  for (const [position, each] of all.entries()) {
    const others = [...merged, ...all.slice(position + 1).filter((later) => !areEqual(later, each))]
    if (!others.some((other) => coversToleration(other, each))) merged.push(each)
  }
  return merged
}
