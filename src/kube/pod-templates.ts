import { isRecord } from './collections.js'
import { withEnvMasked } from './env.js'
import type { ApiKind, Entry, FieldSource, PodSet } from './kinds.js'
import type { PodTemplate } from './objects/pod.js'
import { overlay } from './overlay.js'
import { valueAt, withValueAt } from './shape-check.js'
import type { FieldPath } from './source.js'

/** An object with its kind's definition. */
type Typed = Pick<Entry, 'definition' | 'object'>

/** Whether a set's template is made of more than what stands at its `path`. */
export function isAssembled({ fields, defaults, complete }: PodSet): boolean {
  return fields !== undefined || defaults !== undefined || complete !== undefined
}

/** The template that stands at a set's `path`, if one does. */
function writtenTemplate(object: unknown, { path }: PodSet): PodTemplate | undefined {
  const template = path && valueAt(object, path)
  return isRecord(template) ? template : undefined
}

/** Whether an object gives a set all that its template needs. */
export function hasTemplate(object: unknown, podSet: PodSet): boolean {
  return podSet.fields !== undefined || podSet.defaults !== undefined || writtenTemplate(object, podSet) !== undefined
}

/** An object's pod sets, without any whose template is missing. */
export function podSetsOf({ definition, object }: Typed): PodSet[] {
  return definition.podSets?.(object).filter((podSet) => hasTemplate(object, podSet)) ?? []
}

/** The pod sets that are written in an object: its own, and then those that it describes for others. */
export function writtenPodSetsOf(entry: Typed): PodSet[] {
  const shared = entry.definition.sharedPodSets?.(entry.object).filter((podSet) => hasTemplate(entry.object, podSet))
  return shared ? [...podSetsOf(entry), ...shared] : podSetsOf(entry)
}

function withField(template: PodTemplate, { container, field }: FieldSource, value: unknown): PodTemplate {
  if (value === undefined || value === null) return template
  if (container === undefined)
    return withValueAt(template, field, overlay(valueAt(template, field), value, field.at(-1)))
  const { containers = [] } = template.spec ?? {}
  const position = containers.findIndex(({ name }) => name === container)
  const edited = withValueAt(containers[position] ?? { name: container }, field, value)
  return withValueAt(
    template,
    ['spec', 'containers'],
    position < 0 ? [...containers, edited] : containers.with(position, edited),
  )
}

/** The template of a set's pods, without env values. */
export function templateOf(object: unknown, podSet: PodSet): PodTemplate {
  const written = writtenTemplate(object, podSet) ?? {}
  if (!isAssembled(podSet)) return written
  const { defaults, fields = [] } = podSet
  const merged = fields.reduce(
    (template, source) => withField(template, source, valueAt(object, source.path)),
    overlay(defaults, written) as PodTemplate,
  )
  return withEnvMasked(podSet.complete?.(merged) ?? merged, [[]])
}

/** The template of each of an object's pod sets. */
export function templatesOf(entry: Typed): PodTemplate[] {
  return podSetsOf(entry).map((podSet) => templateOf(entry.object, podSet))
}

export function makesPods(entry: Typed): boolean {
  return podSetsOf(entry).length > 0 || entry.definition.templateHolder?.(entry.object) !== undefined
}

/** Where an object keeps whole pod templates, whether or not it makes pods of them. */
export function templatePaths(entry: Typed): FieldPath[] {
  const { recordedTemplate } = entry.definition
  if (recordedTemplate) return isRecord(valueAt(entry.object, recordedTemplate)) ? [recordedTemplate] : []
  return writtenPodSetsOf(entry).flatMap((podSet) =>
    podSet.path && writtenTemplate(entry.object, podSet) ? [podSet.path] : [],
  )
}

/** The part of a definition for a kind that keeps `spec.replicas` pods of `spec.template`. */
export const REPLICATED = {
  scalePath: ['spec', 'replicas'],
  podSets: ({ spec }: { spec: { replicas?: number } }) => [{ path: ['spec', 'template'], count: spec.replicas ?? 1 }],
} satisfies Partial<ApiKind<'ReplicaSet'>>
