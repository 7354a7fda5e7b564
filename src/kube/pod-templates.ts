import { isRecord } from './collections.js'
import type { ApiKind, Entry, PodSet } from './kinds.js'
import { valueAt } from './shape-check.js'
import type { FieldPath } from './source.js'

/** An object with its kind's definition. */
type Typed = Pick<Entry, 'definition' | 'object'>

/** An object's pod sets, without any whose template is missing. */
export function podSetsOf({ definition, object }: Typed): PodSet[] {
  return definition.podSets?.(object).filter(({ path }) => isRecord(valueAt(object, path))) ?? []
}

export function makesPods(entry: Typed): boolean {
  return podSetsOf(entry).length > 0
}

/** Where an object keeps pod templates, whether or not it makes pods of them. */
export function templatePaths(entry: Typed): FieldPath[] {
  const { recordedTemplate } = entry.definition
  if (recordedTemplate) return isRecord(valueAt(entry.object, recordedTemplate)) ? [recordedTemplate] : []
  return podSetsOf(entry).map(({ path }) => path)
}

/** The part of a definition for a kind that keeps `spec.replicas` pods of `spec.template`. */
export const REPLICATED = {
  scalePath: ['spec', 'replicas'],
  podSets: ({ spec }: { spec: { replicas?: number } }) => [{ path: ['spec', 'template'], count: spec.replicas ?? 1 }],
} satisfies Partial<ApiKind<'ReplicaSet'>>
