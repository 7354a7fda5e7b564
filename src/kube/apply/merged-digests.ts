import { own } from '../collections.js'
import type { Entry, KubeObject } from '../kinds.js'
import type { PodTemplate } from '../objects/pod.js'
import { templatePaths } from '../pod-templates.js'
import { valueAt } from '../shape-check.js'
import { type FieldPath, isSamePath } from '../source.js'
import { Template } from '../template.js'
import { specDigestAt, type TemplateDigests } from '../template-digests.js'
import type { Base } from './base.js'
import { type FieldSet, pick, subsetAt } from './field-set.js'
import { appliedFields, LAST_APPLIED } from './managed-fields.js'

// The digests of a merged object's templates, which tell whether the apply starts a rollout.

/** One merge, as far as its templates are concerned. */
interface Merging {
  readonly applied: Entry
  readonly stored: Entry
  readonly base: Base
  readonly object: KubeObject
  /** The whole merged object, if the whole stored one is known. */
  readonly document: KubeObject | undefined
}

/** The digests of the template at a path. Two versions of an object may have their templates in different orders. */
export function digestsAt(entry: Entry | undefined, path: FieldPath): TemplateDigests | undefined {
  return entry?.digests?.[templatePaths(entry).findIndex((other) => isSamePath(other, path))]
}

const isInList = (path: FieldPath) => path.some((step) => typeof step === 'number')

/** Whether the base has an annotation or a list's item that none of the `kept` sets has. No default brings it back. */
function losesAny(base: FieldSet, kept: readonly FieldSet[], isAnnotations = false): boolean {
  return Object.entries(base).some(([step, inner]) => {
    const keptInner = kept.flatMap((set) => set[step] ?? [])
    const isLost = keptInner.length === 0 && (step.startsWith('k:') || (isAnnotations && step !== '.'))
    return isLost || losesAny(inner, keptInner, step === 'f:annotations')
  })
}

function removesField({ applied, base }: Merging, path: FieldPath): boolean {
  const before = subsetAt(base.fields, path)
  if (!before || path.length === 0) return false
  const sets = [appliedFields(applied.object, applied.definition), ...base.others.map(({ fieldsV1 }) => fieldsV1)]
  return losesAny(
    before,
    sets.flatMap((set) => subsetAt(set, path) ?? []),
  )
}

/** The digest of the merged spec where only the digests of the stored one are known. `undefined` if they do not tell. */
function specWithoutDocument(
  { applied, stored, base, object }: Merging,
  path: FieldPath,
  was: TemplateDigests,
  now: TemplateDigests,
) {
  if (now.spec === was.spec) return was.spec
  const visible = (of: object) => new Template(valueAt(of, path) as PodTemplate)
  const looksChanged = path.length > 0 && visible(stored.object).compareSpec(visible(object)) === 'changed'
  if (now.spec === was.appliedSpec && !looksChanged) return was.spec
  // The difference may be all in what others have added, which stays.
  const hasNoAdditions = was.spec !== undefined && digestsAt(applied.origin?.previous, path)?.spec === was.spec
  const isShared = base.others.some(({ fieldsV1 }) => subsetAt(fieldsV1, [...path, 'spec']))
  const isReplaced = !base.fields && path.length > 0
  return looksChanged || isReplaced || hasNoAdditions || (was.appliedSpec !== undefined && !isShared)
    ? now.spec
    : undefined
}

function mergedDigestsAt(merging: Merging, path: FieldPath): TemplateDigests | undefined {
  const { applied, stored, document } = merging
  const [was, now] = [digestsAt(stored, path), digestsAt(applied, path)]
  // A template that the apply omits stays as it is, and a list is replaced.
  if (!now) return valueAt(applied.object, path) === undefined ? was : undefined
  if (isInList(path)) return now
  const annotations = { ...was?.annotations, ...now.annotations }
  if (document) {
    const written = (valueAt(document, path) as PodTemplate).metadata?.annotations
    const kept = Object.entries(annotations).filter(([key]) => own(written, key) !== undefined)
    return { spec: specDigestAt(document, path), annotations: Object.fromEntries(kept) }
  }
  if (removesField(merging, path)) return { ...now, removesField: true }
  const spec = was && !applied.origin?.isStripped ? specWithoutDocument(merging, path, was, now) : now.spec
  return { spec, annotations }
}

export function mergedDigests(merging: Merging): Entry['digests'] {
  const paths = templatePaths({ definition: merging.applied.definition, object: merging.object })
  const digests = paths.map((path) => mergedDigestsAt(merging, path))
  return paths.length > 0 && digests.every((each) => each !== undefined) ? digests : undefined
}

/** An entry's digests with `appliedSpec`, which a snapshot needs in place of the whole object. */
export function digestsWithApplied(entry: Entry): Entry['digests'] {
  const { definition, digests, document, managedFields } = entry
  const paths = templatePaths(entry)
  const managers = document && !paths.every(isInList) ? (managedFields?.() ?? []) : []
  const applier =
    managers.find(({ manager }) => manager === LAST_APPLIED) ?? managers.find(({ operation }) => operation === 'Apply')
  if (!applier || !document) return digests
  const applied = pick(document(), applier.fieldsV1, definition)
  return digests?.map((each, position) => {
    const path = paths[position]
    return path && !isInList(path) ? { ...each, appliedSpec: specDigestAt(applied, path) } : each
  })
}
