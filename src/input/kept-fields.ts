import * as z from 'zod/mini'
import { getOrCreate } from '../kube/collections.js'
import type { ApiKind } from '../kube/kinds.js'
import { header } from '../kube/objects/meta.js'
import { pod } from '../kube/objects/pod.js'

/** Parts that many kinds have, and whose fields are listed once. */
const SHARED_PARTS = new Map<z.core.$ZodType, string>([
  [header.metadata, 'ObjectMeta'],
  [pod.shape.spec, 'PodSpec'],
])

function pathsIn(schema: z.core.$ZodType, path: string): string[] {
  const shared = path && SHARED_PARTS.get(schema)
  if (shared) return [`${path}: ${shared}`]
  if (schema instanceof z.ZodMiniOptional) return pathsIn(schema.def.innerType, path)
  if (schema instanceof z.ZodMiniLazy) return pathsIn(schema._zod.innerType, path)
  if (schema instanceof z.ZodMiniRecord) return pathsIn(schema.def.valueType, `${path}.*`)
  if (schema instanceof z.ZodMiniArray) return pathsIn(schema.def.element, path)
  const fields = schema instanceof z.ZodMiniObject ? Object.entries<z.core.$ZodType>(schema.shape) : []
  if (fields.length === 0) return [path]
  return fields.flatMap(([name, field]) => pathsIn(field, path ? `${path}.${name}` : name))
}

const known = new WeakMap<z.core.$ZodType, string[]>()

function fieldsOf(schema: z.core.$ZodType): string[] {
  return getOrCreate(known, schema, () => pathsIn(schema, '').sort())
}

/** The fields that stored objects of these kinds keep, by kind. A later release tells from it what a snapshot lacks. */
export function keptFields(kinds: readonly ApiKind[]): Record<string, string[]> {
  return Object.fromEntries([
    ...[...SHARED_PARTS].map(([schema, name]) => [name, fieldsOf(schema)]),
    ...kinds.map(({ id, schema }) => [id, fieldsOf(schema)]),
  ])
}
