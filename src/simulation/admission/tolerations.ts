import type { Node } from '../../cluster/node.js'
import { compareText, distinct } from '../../kube/collections.js'
import { allContainers, type PodSpec, type Toleration } from '../../kube/objects/pod.js'
import { isExtendedResource } from '../../kube/requests.js'
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../../kube/well-known.js'

// The DefaultTolerationSeconds and ExtendedResourceToleration admission plugins.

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

/** The managed service that these nodes belong to, if it is one that runs ExtendedResourceToleration. */
export function managedProvider(nodes: Iterable<Node>): 'EKS' | 'GKE' | undefined {
  for (const { labels, object } of nodes) {
    const version = object.status?.nodeInfo?.kubeletVersion ?? ''
    const hasLabel = (pattern: RegExp) => Object.keys(labels).some((key) => pattern.test(key))
    if (version.includes('-eks') || hasLabel(/^(eks\.amazonaws\.com|alpha\.eksctl\.io)\//)) return 'EKS'
    if (version.includes('-gke') || hasLabel(/^cloud\.google\.com\/gke-/)) return 'GKE'
  }
  return undefined
}
