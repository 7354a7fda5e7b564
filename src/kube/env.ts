import { withoutNulls } from './collections.js'
import { MASK } from './masking.js'
import { allContainers, type PodTemplate } from './objects/pod.js'
import { valueAt } from './shape-check.js'
import type { FieldPath } from './source.js'

/** A copy of an object with the env values of these templates masked. A pod that never holds one cannot print it. */
export function withEnvMasked<T>(object: T, templates: readonly FieldPath[]): T {
  if (templates.length === 0) return object
  const copy = withoutNulls(object) as T
  for (const { env = [] } of templates.flatMap((path) =>
    allContainers((valueAt(copy, path) as PodTemplate).spec ?? {}),
  )) {
    for (const variable of env) if ('value' in variable && variable.value !== '') variable.value = MASK
  }
  return copy
}
