import { isRecord } from './collections.js'
import { valueAt } from './shape-check.js'
import type { FieldPath } from './source.js'

/** The paths of the outermost maps in a value that pass a test. */
export function mapsIn(
  value: unknown,
  passes: (map: Record<string, unknown>) => boolean,
  path: FieldPath,
): FieldPath[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => mapsIn(item, passes, [...path, index]))
  if (!isRecord(value)) return []
  if (passes(value)) return [path]
  return Object.entries(value).flatMap(([name, field]) => mapsIn(field, passes, [...path, name]))
}

/** Where the `spec` of a custom resource has something like a pod's spec: a map with a list of containers. */
export function podSpecsIn(object: unknown): FieldPath[] {
  const hasContainers = ({ containers }: Record<string, unknown>) =>
    Array.isArray(containers) && containers.some(isRecord)
  return mapsIn(valueAt(object, ['spec']), hasContainers, ['spec'])
}
