import { isRecord } from '../collections.js'
import type { ApiKind } from '../kinds.js'
import { valueAt } from '../shape-check.js'
import { LAST_APPLIED_ANNOTATION } from '../well-known.js'
import { type FieldSet, fieldSetOf, parseFieldSet, union } from './field-set.js'

// Who has set which fields of a stored object. Only the names of fields are kept, never their values.

/** One item of `metadata.managedFields`. */
export interface Manager {
  readonly manager: string
  readonly operation: 'Apply' | 'Update'
  readonly fieldsV1: FieldSet
}

/** Gives an object's managers. It is a function because few objects are ever asked, and parsing takes time. */
export type ManagedFields = () => readonly Manager[]

/** The manager that stands for kubectl's annotation. That lets a snapshot keep the annotation's keys without it. */
export const LAST_APPLIED = LAST_APPLIED_ANNOTATION

/** The fields that an apply sets. It cannot set `status`. */
export function appliedFields(object: object, kind: ApiKind): FieldSet {
  return withoutStatus(fieldSetOf(object, kind))
}

function withoutStatus({ 'f:status': _status, ...fields }: FieldSet): FieldSet {
  return fields
}

export function lastApplied(object: object, kind: ApiKind): Manager {
  return { manager: LAST_APPLIED, operation: 'Update', fieldsV1: appliedFields(object, kind) }
}

function parseLastApplied(annotation: unknown, kind: ApiKind): Manager[] {
  try {
    const object: unknown = JSON.parse(String(annotation))
    return isRecord(object) ? [lastApplied(object, kind)] : []
  } catch {
    // The parser's message would quote the annotation, which holds env values. A damaged record is no base.
    return []
  }
}

function parseManager({ manager, operation, fieldsV1 }: Record<string, unknown>): Manager {
  return {
    manager: String(manager),
    operation: operation === 'Apply' ? operation : 'Update',
    fieldsV1: withoutStatus(parseFieldSet(fieldsV1)),
  }
}

/** Reads the managers from a stored object's metadata, if it names any that an apply could meet. */
export function managedFieldsOf(metadata: unknown, kind: ApiKind): ManagedFields | undefined {
  const annotation = valueAt(metadata, ['annotations', LAST_APPLIED_ANNOTATION])
  const written = valueAt(metadata, ['managedFields'])
  const items = (Array.isArray(written) ? written : []).filter(isRecord).filter((each) => each.subresource !== 'status')
  const wasApplied =
    annotation !== undefined || items.some((each) => each.operation === 'Apply' || each.manager === LAST_APPLIED)
  // Nodes, volumes and pods are many, and programs make nearly all of them.
  if (!wasApplied && (items.length === 0 || !kind.namespaced || kind.id === 'Pod')) return undefined
  // As text, the fields take a fraction of the memory.
  return lazily(JSON.stringify(items), annotation, kind)
}

function lazily(items: string, annotation: unknown, kind: ApiKind): ManagedFields {
  const ownsAny = ({ fieldsV1 }: Manager) => Object.keys(fieldsV1).length > 0
  const parse = () => [...JSON.parse(items).map(parseManager), ...parseLastApplied(annotation, kind)].filter(ownsAny)
  return kind.hidesValues ? constant(parse().map(withBinaryDataAsData)) : parse
}

/** Keeps the managers alone, and so lets go of the annotation with a Secret's values. */
function constant(managers: readonly Manager[]): ManagedFields {
  return () => managers
}

/** Decoding puts all keys of a ConfigMap under `data`. */
function withBinaryDataAsData({ fieldsV1: { 'f:binaryData': binary, ...fields }, ...manager }: Manager): Manager {
  return { ...manager, fieldsV1: binary ? union([fields, { 'f:data': binary }]) : fields }
}
