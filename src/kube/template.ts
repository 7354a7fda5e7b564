import { compareText, isRecord, own } from './collections.js'
import { isInferred } from './inferred.js'
import type { Entry } from './kinds.js'
import type { Labels } from './objects/meta.js'
import type { PodSpec, PodTemplate } from './objects/pod.js'
import { templatePaths } from './pod-templates.js'
import { isQuantity, toMillis } from './quantity.js'
import { restarted, restartsOf } from './restarts.js'
import { valueAt } from './shape-check.js'
import { storedSpecOf } from './slim.js'
import { specDigest } from './spec-digest.js'
import type { Comparison, TemplateDigests } from './template-digests.js'
import { TEMPLATE_HASH_LABEL } from './well-known.js'

/** Whether a value means the same as an absent one. */
function isBlank(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.values(value).every(isBlank) : !value
}

/** Whether `whole` contains everything in `part`. Admission adds to a pod, and removes nothing. */
export function isPartOf(part: unknown, whole: unknown): boolean {
  if (isBlank(part) || part === whole) return true
  if (Array.isArray(part))
    return Array.isArray(whole) && part.every((item) => whole.some((each) => isPartOf(item, each)))
  if (isRecord(part))
    return isRecord(whole) && Object.entries(part).every(([key, value]) => isPartOf(value, own(whole, key)))
  return isQuantity(part) && isQuantity(whole) && toMillis(part) === toMillis(whole)
}

/** Whether a running pod with this spec could have been made from the template. */
export function couldHaveMade(template: PodTemplate, pod: PodSpec, isDaemon = false): boolean {
  // A pod's shape has no node, its gates have been lifted, and a daemon's node affinity was replaced.
  const { nodeName: _node, schedulingGates: _gates, affinity, ...spec } = storedSpecOf(template)
  return isPartOf({ ...spec, affinity: isDaemon ? { ...affinity, nodeAffinity: undefined } : affinity }, pod)
}

function haveEqualStoredSpecs(a: PodTemplate, b: PodTemplate): boolean {
  // A Deployment and its current ReplicaSet are spelt alike, and digests are slow.
  if (JSON.stringify(a.spec) === JSON.stringify(b.spec)) return true
  return specDigest(storedSpecOf(a)) === specDigest(storedSpecOf(b))
}

function sortedEntries(map: Labels = {}): [string, string][] {
  return Object.entries(map).sort(([a], [b]) => compareText(a, b))
}

/** A pod template, with what is known of the fields that a stored one has lost. */
export class Template {
  readonly object: PodTemplate
  readonly digests: TemplateDigests | undefined
  /** The kind of the template's owner, if the owner was inferred: the template is then a running pod's spec. */
  readonly #inferredFor: string | undefined

  constructor(object: PodTemplate, digests?: TemplateDigests, inferredFor?: string) {
    this.object = object
    this.digests = digests
    this.#inferredFor = digests ? undefined : inferredFor
  }

  /** An entry's templates, in the order of `templatePaths`. */
  static allOf(entry: Entry): Template[] {
    const { kind, object, digests } = entry
    const inferredFor = isInferred(object.metadata) ? kind : undefined
    return templatePaths(entry).map(
      (path, position) => new Template(valueAt(object, path) as PodTemplate, digests?.[position], inferredFor),
    )
  }

  static of(entry: Entry): Template {
    return Template.allOf(entry)[0] ?? new Template({})
  }

  /** Compares two templates by what a stored object keeps of them, whether they were stored or applied. */
  static compareAsStored(before: PodTemplate, after: PodTemplate, readAnnotations: ReadonlySet<string>): Comparison {
    const asStored = ({ metadata, spec }: PodTemplate) => {
      const read = Object.entries(metadata?.annotations ?? {}).filter(([key]) => readAnnotations.has(key))
      const kept = { metadata: { ...metadata, annotations: Object.fromEntries(read) }, spec }
      return new Template(restarted(kept, restartsOf({ metadata })))
    }
    return asStored(before).compare(asStored(after))
  }

  get isFromPod(): boolean {
    return this.#inferredFor !== undefined
  }

  compareSpec(other: Template): Comparison {
    if (other.digests?.removesField && other.digests !== this.digests) return 'changed'
    if (this.digests?.spec && other.digests?.spec) return this.digests.spec === other.digests.spec ? 'same' : 'changed'
    const isAlike = this.isFromPod
      ? couldHaveMade(other.object, this.object.spec ?? {}, this.#inferredFor === 'DaemonSet')
      : haveEqualStoredSpecs(this.object, other.object)
    return isAlike ? 'unknown' : 'changed'
  }

  #metadata(withDigests: boolean): string {
    const { labels, annotations = {} } = this.object.metadata ?? {}
    // The annotations that nothing reads have digests, and only those can be compared with a stored template's.
    const read = Object.entries(annotations).filter(([key]) => own(this.digests?.annotations, key) === undefined)
    const maps = [labels, Object.fromEntries(read), withDigests ? this.digests?.annotations : undefined]
    return JSON.stringify(maps.map((map) => sortedEntries(map).filter(([key]) => key !== TEMPLATE_HASH_LABEL)))
  }

  /** Whether going from this template to the other is a rollout. */
  compare(other: Template): Comparison {
    if (restartsOf(this.object) !== restartsOf(other.object)) return 'changed'
    const withDigests = Boolean(this.digests && other.digests)
    const isAlike = this.isFromPod
      ? isPartOf(other.object.metadata?.labels, this.object.metadata?.labels)
      : this.#metadata(withDigests) === other.#metadata(withDigests)
    return isAlike ? this.compareSpec(other) : 'changed'
  }
}
