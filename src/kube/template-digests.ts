import { digest } from './digest.js'
import type { Labels } from './objects/meta.js'
import type { PodTemplate } from './objects/pod.js'
import { podSpecDigest } from './pod-digest.js'
import { valueAt } from './shape-check.js'
import type { FieldPath } from './source.js'
import { specDigest } from './spec-digest.js'

/**
 * Digests of the parts of a pod template that a stored object loses, since a change to any of them starts a rollout. A
 * digest can confirm a guess at a value, so none may reach an output, or a file unencrypted.
 */
export interface TemplateDigests {
  /** `undefined` after a merge with fields that a snapshot has left out. */
  readonly spec: string | undefined
  /** A digest of each annotation that scheduling does not read. */
  readonly annotations: Labels
  /** In a snapshot: a digest of the spec without what others than its applier have added to it. */
  readonly appliedSpec?: string | undefined
  /** Set on an applied template that lacks a field which the snapshot shows was applied before. */
  readonly removesField?: boolean
}

/** How two pod templates compare. `unknown`: alike in all that was kept, while an env value or the like may differ. */
export type Comparison = 'same' | 'changed' | 'unknown'

// Snapshots of version 1 carry their digests in the annotations of each template.
const V1_SPEC_DIGEST = 'stowage.dev/spec-digest'
const V1_PREFIX = 'stowage-digest:'

function digestsWith(
  { metadata, spec }: PodTemplate,
  read: ReadonlySet<string>,
  digestOf: (key: string, value: string) => string,
) {
  const unread = Object.entries(metadata?.annotations ?? {}).filter(([key, value]) => !read.has(key) && value !== null)
  return {
    spec: specDigest(spec),
    annotations: Object.fromEntries(unread.map(([key, value]) => [key, digestOf(key, value)])),
  }
}

/** The digests of an applied template as written. A version 1 digest that was copied into it is not trusted. */
export function digestsOfApplied(template: PodTemplate, readAnnotations: ReadonlySet<string>): TemplateDigests {
  return digestsWith(template, readAnnotations, (_, value) => digest(value))
}

/**
 * The digests of a stored template. Version 1 digests pass through unchanged, since it may show only at the end of a
 * file whether the file is a snapshot.
 */
export function digestsOfStored(template: PodTemplate, readAnnotations: ReadonlySet<string>): TemplateDigests {
  return digestsWith(template, readAnnotations, (key, value) => {
    if (key === V1_SPEC_DIGEST) return value
    return value.startsWith(V1_PREFIX) ? value.slice(V1_PREFIX.length) : digest(value)
  })
}

/** The digests of a template as it was before a version 1 snapshot stripped it. */
export function digestsFromVersion1(stripped: TemplateDigests): TemplateDigests {
  const { [V1_SPEC_DIGEST]: spec = stripped.spec, ...annotations } = stripped.annotations
  return { spec, annotations }
}

export function digestsOfPod(pod: unknown): TemplateDigests {
  return { spec: specDigestAt(pod, []), annotations: {} }
}

/** The digest of the spec of an object's template. A Pod is its own template, at the empty path. */
export function specDigestAt(object: unknown, path: FieldPath): string {
  return path.length === 0 ? podSpecDigest(valueAt(object, ['spec'])) : specDigest(valueAt(object, [...path, 'spec']))
}
