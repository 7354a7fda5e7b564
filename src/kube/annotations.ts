import type { Labels } from './objects/meta.js'
import { KEYS_UNKNOWN_ANNOTATION, MIRROR_POD_ANNOTATION } from './well-known.js'

/** The annotations that scheduling reads. Any other may hold anything, secrets included, and is not kept. */
export const READ_ANNOTATIONS: readonly string[] = [
  'batch.kubernetes.io/job-completion-index',
  'controller.kubernetes.io/pod-deletion-cost',
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
  MIRROR_POD_ANNOTATION,
  'pv.kubernetes.io/bind-completed',
  ...['k8s.io', 'volcano.sh'].flatMap((domain) =>
    ['group-name', 'queue-name', 'group-min-member'].map((name) => `scheduling.${domain}/${name}`),
  ),
  'storage.alpha.kubernetes.io/migrated-plugins',
  ...['kubernetes.io', 'beta.kubernetes.io'].flatMap((domain) => [
    `storageclass.${domain}/is-default-class`,
    `volume.${domain}/storage-class`,
    `volume.${domain}/selected-node`,
  ]),
  KEYS_UNKNOWN_ANNOTATION,
  ...['task-spec', 'task-priority', 'job-name', 'queue-name'].map((name) => `volcano.sh/${name}`),
]
const READ = new Set(READ_ANNOTATIONS)

export function isRead(annotation: string): boolean {
  return READ.has(annotation)
}

export function readAnnotations(annotations: Labels): Record<string, string> | undefined {
  const kept = Object.entries(annotations)
    .filter(([key]) => READ.has(key))
    // Its value is a hash of the whole pod, env values included, and only its presence counts.
    .map(([key, value]) => [key, key === MIRROR_POD_ANNOTATION ? '' : value])
  return kept.length > 0 ? Object.fromEntries(kept) : undefined
}
