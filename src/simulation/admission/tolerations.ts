import type { Node } from '../../cluster/node.js'
import { compareText, distinct } from '../../kube/collections.js'
import { allContainers, type PodSpec, type Toleration } from '../../kube/objects/pod.js'
import { isExtendedResource } from '../../kube/requests.js'
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../../kube/well-known.js'

const DEFAULT_TOLERATION_SECONDS = 300

/** Any toleration of the key counts as the pod's own choice, even one whose value could never match. */
export function addDefaultTolerations(spec: PodSpec): void {
  const written = spec.tolerations ?? []
  const missing = [NOT_READY_TAINT, UNREACHABLE_TAINT].filter(
    (taint) => !written.some(({ key, effect }) => (!key || key === taint) && (!effect || effect === 'NoExecute')),
  )
  const forAWhile = { operator: 'Exists', effect: 'NoExecute', tolerationSeconds: DEFAULT_TOLERATION_SECONDS }
  spec.tolerations = [...written, ...missing.map((key) => ({ key, ...forAWhile }))]
}

/** Adds tolerations of any value, each in place of one that differs in `tolerationSeconds` alone. */
export function withTolerations(
  written: readonly Toleration[] = [],
  added: readonly { key: string; effect: string }[],
): Toleration[] {
  const isTwin = (old: Toleration, { key, effect }: Toleration) =>
    old.key === key && old.effect === effect && old.operator === 'Exists'
  const missing = added.filter((each) => !written.some((old) => isTwin(old, each)))
  return [
    ...written.map((old) => (added.some((each) => isTwin(old, each)) ? { ...old, tolerationSeconds: undefined } : old)),
    ...missing.map((each) => ({ ...each, operator: 'Exists' })),
  ]
}

/** Returns whether the pod asks for any extended resource. */
export function addExtendedResourceTolerations(spec: PodSpec): boolean {
  const requested = allContainers(spec).flatMap(({ resources }) => Object.keys(resources?.requests ?? {}))
  const keys = distinct(requested.filter(isExtendedResource)).sort(compareText)
  const added = keys.map((key) => ({ key, effect: 'NoSchedule' }))
  if (keys.length > 0) spec.tolerations = withTolerations(spec.tolerations, added)
  return keys.length > 0
}

/** The managed Kubernetes, of those that run ExtendedResourceToleration, that these nodes belong to. */
export function managedProvider(nodes: Iterable<Node>): 'EKS' | 'GKE' | undefined {
  for (const { labels, object } of nodes) {
    const version = object.status?.nodeInfo?.kubeletVersion ?? ''
    const hasLabel = (pattern: RegExp) => Object.keys(labels).some((key) => pattern.test(key))
    if (version.includes('-eks') || hasLabel(/^(eks\.amazonaws\.com|alpha\.eksctl\.io)\//)) return 'EKS'
    if (version.includes('-gke') || hasLabel(/^cloud\.google\.com\/gke-/)) return 'GKE'
  }
  return undefined
}
