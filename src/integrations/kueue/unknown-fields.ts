import * as z from 'zod/mini'
import { isRecord, own } from '../../kube/collections.js'
import type { FieldPath } from '../../kube/source.js'

// Kueue's API grows with each release. A field that is not known may change who is admitted, so its name is kept.

/** The schema, keeping the fields that it does not name. */
export function keepingUnknown<S extends z.ZodMiniObject>(schema: S): S {
  return z.catchall(schema, z.unknown()) as unknown as S
}

interface UnknownField {
  readonly path: FieldPath
  readonly holder: Record<string, unknown>
}

/** The fields of a value that the `keepingUnknown` parts of its schema do not name. */
export function unknownFields(schema: z.core.$ZodType, value: unknown, path: FieldPath = []): UnknownField[] {
  if (schema instanceof z.ZodMiniOptional) return unknownFields(schema.def.innerType, value, path)
  if (schema instanceof z.ZodMiniArray && Array.isArray(value))
    return value.flatMap((item, index) => unknownFields(schema.def.element, item, [...path, index]))
  if (!(schema instanceof z.ZodMiniObject) || !isRecord(value)) return []
  return Object.entries(value).flatMap(([name, inner]) => {
    const known = own<z.core.$ZodType>(schema.shape, name)
    if (known) return unknownFields(known, inner, [...path, name])
    return schema.def.catchall && inner !== null ? [{ path: [...path, name], holder: value }] : []
  })
}

/** Drops the values of the unknown fields in place, since they may be secret. */
export function blankUnknown(schema: z.core.$ZodType, value: unknown): void {
  for (const { path, holder } of unknownFields(schema, value)) holder[String(path.at(-1))] = {}
}
