import { withoutNulls } from '../collections.js'
import { withEnvMasked } from '../env.js'
import { isInferred } from '../inferred.js'
import type { Entry, KubeObject } from '../kinds.js'
import { templatePaths } from '../pod-templates.js'
import { valueAt, withValueAt } from '../shape-check.js'
import type { FieldPath } from '../source.js'
import { KEYS_UNKNOWN_ANNOTATION } from '../well-known.js'
import { baseOf, type ServerSide } from './base.js'
import { fieldsAt, pick } from './field-set.js'
import { isHook } from './hooks.js'
import { type Conflict, merge } from './merge.js'
import { mergedDigests } from './merged-digests.js'

/** What an apply makes of a stored object. */
export interface Merged {
  readonly entry: Entry
  readonly conflicts: readonly Conflict[]
  /** Taking over from a client-side apply starts with one that removes nothing, whose result must be valid too. */
  readonly interim?: Entry | undefined
}

/** The fields that stay when an apply omits them, if nothing says what was applied before. All others are replaced. */
function keptWithoutBase(entry: Entry): FieldPath[] {
  const { scalePath, keptWithoutBase = [] } = entry.definition
  const templates = templatePaths(entry).filter(
    (path) => path.length > 0 && path.every((step) => typeof step === 'string'),
  )
  const annotations = templates.map((path) => [...path, 'metadata', 'annotations'])
  return [['metadata'], ...(scalePath ? [scalePath] : []), ...annotations, ...keptWithoutBase]
}

/** The object as kubectl sends it: with its namespace, and with annotations, since kubectl adds one of its own. */
function asSent({ object, origin }: Entry): object {
  const written = origin?.written ?? object
  const { name, namespace } = object.metadata
  const annotations = valueAt(written, ['metadata', 'annotations']) ?? {}
  const metadata = { ...(written.metadata as object), name, namespace, annotations, creationTimestamp: undefined }
  return { ...written, metadata, status: undefined }
}

/** A stored object without the annotations that say how it was read, which do not hold for an applied one. */
function withoutMarks(stored: KubeObject): KubeObject {
  const { metadata } = stored
  const isMarked = isInferred(metadata) || metadata.annotations?.[KEYS_UNKNOWN_ANNOTATION]
  return isMarked ? withValueAt(stored, ['metadata', 'annotations'], undefined) : stored
}

/** Merges an applied object with the stored one, as `kubectl apply` does. */
export function merged(applied: Entry, stored: Entry | undefined, serverSide?: ServerSide): Merged {
  const { definition, origin } = applied
  // A fix for a stored object is a patch, which has no conflicts.
  const isServerSide = serverSide !== undefined && !origin?.isStripped
  const base = baseOf(applied, stored, isServerSide ? serverSide : undefined)
  const managedFields = base.managersAfter
  if (!stored || isHook(applied)) return { entry: { ...applied, managedFields }, conflicts: [] }

  const sent = asSent(applied)
  const kept = fieldsAt(keptWithoutBase(applied))
  const mergeInto = (into: KubeObject) =>
    base.fields
      ? merge(into, sent, base, definition, isServerSide)
      : merge(pick(into, kept, definition) as KubeObject, withoutNulls(sent) as object, base, definition, false)
  // `object` comes from the stripped object, so that what a stored one hides can reach no output.
  const stripped = mergeInto(withoutMarks(stored.object))
  const whole = stored.document && !origin?.isStripped ? mergeInto(stored.document()) : undefined
  const status = valueAt(applied.object, ['status']) ?? valueAt(stored.object, ['status'])
  const withStatus = status === undefined ? stripped.object : withValueAt(stripped.object, ['status'], status)
  const object = withEnvMasked(withStatus, templatePaths({ definition, object: withStatus }))
  const digests = mergedDigests({ applied, stored, base, object, document: whole?.object })
  const document = whole ? () => whole.object : undefined
  const entry = { ...applied, object, document, digests, managedFields } as Entry
  const interim =
    base.defaults.length > 0
      ? ({ ...applied, object: merge(stored.object, sent, { ...base, fields: {} }, definition, true).object } as Entry)
      : undefined
  return { entry, interim, conflicts: serverSide?.forceConflicts ? [] : (whole ?? stripped).conflicts }
}
