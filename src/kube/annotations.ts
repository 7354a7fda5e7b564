import { digest } from './digest.js'
import type { Labels } from './objects/meta.js'

/** The annotations that scheduling reads. Any other may hold anything, secrets included, and is not kept. */
const READ = new RegExp(
  `^(${[
    'stowage\\.dev/.*',
    'kubernetes\\.io/config\\.mirror',
    'controller\\.kubernetes\\.io/pod-deletion-cost',
    'deployment\\.kubernetes\\.io/revision',
    'deprecated\\.daemonset\\.template\\.generation',
    'batch\\.kubernetes\\.io/job-completion-index',
    'storageclass\\.(beta\\.)?kubernetes\\.io/is-default-class',
    'volume\\.(beta\\.)?kubernetes\\.io/(storage-class|selected-node)',
    'pv\\.kubernetes\\.io/bind-completed',
    'storage\\.alpha\\.kubernetes\\.io/migrated-plugins',
    'scheduling\\.(k8s\\.io|volcano\\.sh)/(group-name|queue-name|group-min-member)',
    'volcano\\.sh/(task-spec|task-priority|job-name|queue-name)',
  ].join('|')})$`,
)

/** Ours: marks a Secret that was listed as metadata only, which is not the same as one with no keys. */
export const KEYS_UNKNOWN_ANNOTATION = 'stowage.dev/keys-unknown'

const DIGEST_PREFIX = 'stowage-digest:'

export function readAnnotations(annotations: Labels): Record<string, string> | undefined {
  const kept = Object.entries(annotations).filter(([key]) => READ.test(key))
  return kept.length > 0 ? Object.fromEntries(kept) : undefined
}

/** A changed annotation on a pod template starts a rollout, so there the unread ones stay, as digests. */
export function digestedAnnotations(annotations: Labels): Record<string, string> {
  return Object.fromEntries(
    Object.entries(annotations).map(([key, value]) => [
      key,
      READ.test(key) || value.startsWith(DIGEST_PREFIX) ? value : `${DIGEST_PREFIX}${digest(value)}`,
    ]),
  )
}

/** Whether the annotation is a digest or a mark of ours, which no real object has. */
export function isOurs(key: string, value: string): boolean {
  return key.startsWith('stowage.dev/') || value.startsWith(DIGEST_PREFIX)
}
