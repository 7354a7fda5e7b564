import { NEVER_PRUNED } from './apply/pruning.js'
import type { Labels } from './objects/meta.js'
import {
  COMPLETION_INDEX,
  DELETION_COST_ANNOTATION,
  DURATION_ANNOTATION,
  EXTENDED_RESOURCE_CLAIM_ANNOTATION,
  INDEX_FAILURES_ANNOTATION,
  KEYS_UNKNOWN_ANNOTATION,
  MIRROR_POD_ANNOTATION,
} from './well-known.js'

/** The annotations of a Namespace that configure PodNodeSelector and PodTolerationRestriction. */
export const NAMESPACE_ANNOTATIONS = {
  nodeSelector: 'scheduler.alpha.kubernetes.io/node-selector',
  defaultTolerations: 'scheduler.alpha.kubernetes.io/defaultTolerations',
  whitelist: 'scheduler.alpha.kubernetes.io/tolerationsWhitelist',
}

/**
 * The annotations that Kubernetes' own components read, and those that stop pruning. An annotation that nothing reads
 * may hold a secret, and is dropped.
 */
export const KUBERNETES_ANNOTATIONS: readonly string[] = [
  COMPLETION_INDEX,
  INDEX_FAILURES_ANNOTATION,
  DELETION_COST_ANNOTATION,
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
  EXTENDED_RESOURCE_CLAIM_ANNOTATION,
  MIRROR_POD_ANNOTATION,
  'pv.kubernetes.io/bind-completed',
  ...Object.values(NAMESPACE_ANNOTATIONS),
  'storage.alpha.kubernetes.io/migrated-plugins',
  ...['kubernetes.io', 'beta.kubernetes.io'].flatMap((domain) => [
    `storageclass.${domain}/is-default-class`,
    `volume.${domain}/storage-class`,
    `volume.${domain}/selected-node`,
  ]),
  KEYS_UNKNOWN_ANNOTATION,
  DURATION_ANNOTATION,
  ...Object.keys(NEVER_PRUNED),
]

/** Keeps only the annotations whose keys are in `read`; `undefined` if none is left. */
export function keptAnnotations(annotations: Labels, read: ReadonlySet<string>): Record<string, string> | undefined {
  const kept = Object.entries(annotations)
    .filter(([key]) => read.has(key))
    // The mirror annotation's value is a hash of the whole pod, env values included, and only its presence counts.
    .map(([key, value]) => [key, key === MIRROR_POD_ANNOTATION ? '' : value])
  return kept.length > 0 ? Object.fromEntries(kept) : undefined
}
