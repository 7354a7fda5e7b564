import { distinct, isRecord, own } from '../../kube/collections.js'
import { decodeStored } from '../../kube/decode.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry } from '../../kube/kinds.js'
import { templatePaths } from '../../kube/pod-templates.js'
import { isQuantity, toNanos } from '../../kube/quantity.js'
import type { Registry } from '../../kube/registry.js'
import { valueAt, withValueAt } from '../../kube/shape-check.js'
import { type FieldPath, isSamePath } from '../../kube/source.js'
import { Template } from '../../kube/template.js'
import type { Comparison } from '../../kube/template-digests.js'
import { DEFAULT_PREEMPTION_POLICY, DEFAULT_SCHEDULER } from '../../kube/well-known.js'
import { addDefaultTolerations } from '../../simulation/admission/tolerations.js'
import type { FieldChange } from '../results.js'

// Compares two versions of an object. Both are first stripped as a stored object is, so a field that the input has lost
// never counts as changed, and no env or Secret value can get into the result.

/** What the API server fills in, by the end of the field's path. An absent field means the same. */
const DEFAULTS: readonly [RegExp, ...unknown[]][] = [
  [/\.(replicas|parallelism|completions)$/, 1],
  [/\.backoffLimit$/, 6],
  [/\.podReplacementPolicy$/, 'TerminatingOrFailed'],
  [/\.completionMode$/, 'NonIndexed'],
  [/[sS]trategy\.type$/, 'RollingUpdate'],
  [/\.strategy\.rollingUpdate\.max(Surge|Unavailable)$/, '25%'],
  [/\.updateStrategy\.rollingUpdate\.maxUnavailable$/, 1],
  [/\.(maxSurge|partition|minReadySeconds|hostPort)$/, 0],
  [/\.podManagementPolicy$/, 'OrderedReady'],
  [/\.when(Deleted|Scaled)$/, 'Retain'],
  [/\.volumeMode$/, 'Filesystem'],
  [/^volumeBindingMode$/, 'Immediate'],
  [/^reclaimPolicy$/, 'Delete'],
  [/^preemptionPolicy$/, DEFAULT_PREEMPTION_POLICY],
  [/\.schedulerName$/, DEFAULT_SCHEDULER],
  [/\.restartPolicy$/, 'Always'],
  [/\.terminationGracePeriodSeconds$/, 30],
  [/\.protocol$/, 'TCP'],
  [/\.failurePolicy$/, 'Fail'],
  [/\.scope$/, '*'],
  [/\.port$/, 443],
  [/\.(paused|suspend|manualSelector|hostNetwork|readOnly|unschedulable|optional)$|^globalDefault$/, false],
]

const QUANTITY_PATH = /\.(requests|limits|hard|min|max|default|defaultRequest|capacity|allocatable|podFixed)[.[]/
/** Where values are not shown, although a stored object keeps them. */
const UNSHOWN_PATH = /^data\b|\.env\b|\bannotations\b/

function isScalar(value: unknown): value is string | number | boolean {
  return value !== undefined && typeof value !== 'object'
}

function areAlike(path: string, before: unknown, after: unknown): boolean {
  if (before === after) return true
  if (before === undefined || after === undefined)
    return DEFAULTS.some(([pattern, value]) => value === (before ?? after) && pattern.test(path))
  return QUANTITY_PATH.test(path) && isQuantity(before) && isQuantity(after) && toNanos(before) === toNanos(after)
}

function pathTo(path: string, key: string): string {
  if (!/^\w+$/.test(key)) return `${path}[${key}]`
  return path ? `${path}.${key}` : key
}

/** The items of a list by name if each has its own, and else by position. */
function itemsOf(list: unknown, byName: boolean): Map<string, unknown> {
  const items: unknown[] = Array.isArray(list) ? list : []
  return new Map(items.map((item, position) => [String(byName ? valueAt(item, ['name']) : position), item]))
}

function hasNames(list: unknown): boolean {
  const items: unknown[] = Array.isArray(list) ? list : []
  return items.every((item) => valueAt(item, ['name']) !== undefined) && itemsOf(list, true).size === items.length
}

function listDifferences(path: string, before: unknown, after: unknown): FieldChange[] {
  const byName = hasNames(before) && hasNames(after)
  const [old, fresh] = [itemsOf(before, byName), itemsOf(after, byName)]
  // Without names, an item that is added or removed would make all after it differ.
  if (!byName && old.size !== fresh.size)
    return [{ path, change: old.size === 0 ? 'added' : fresh.size === 0 ? 'removed' : 'changed' }]
  return distinct([...old.keys(), ...fresh.keys()]).flatMap((key): FieldChange[] =>
    old.has(key) && fresh.has(key)
      ? differences(`${path}[${key}]`, old.get(key), fresh.get(key))
      : [{ path: `${path}[${key}]`, change: old.has(key) ? 'removed' : 'added' }],
  )
}

/** The fields under `path` in which two values differ. */
export function differences(path: string, before: unknown, after: unknown): FieldChange[] {
  if (before === after) return []
  if (Array.isArray(before) || Array.isArray(after)) return listDifferences(path, before, after)
  if (isRecord(before) || isRecord(after)) {
    const [old, fresh] = [before, after].map((each) => (isRecord(each) ? each : {}))
    return distinct(Object.keys({ ...old, ...fresh })).flatMap((key) =>
      differences(pathTo(path, key), own(old, key), own(fresh, key)),
    )
  }
  if (areAlike(path, before, after)) return []
  const change = before === undefined ? 'added' : after === undefined ? 'removed' : 'changed'
  if (UNSHOWN_PATH.test(path)) return [{ path, change }]
  return [{ path, change, ...(isScalar(before) && { from: before }), ...(isScalar(after) && { to: after }) }]
}

/** What a user writes of an object, outside its pod templates. */
export function writtenPart(entry: Entry): unknown {
  const { kind, object } = entry
  const { labels, annotations } = object.metadata
  const status = kind === 'Node' ? { allocatable: valueAt(object, ['status', 'allocatable']) } : undefined
  const spec = kind === 'Pod' ? { ...object.spec } : undefined
  // Admission puts these back when an apply replaces the list.
  if (spec) addDefaultTolerations(spec)
  const whole: unknown = {
    ...object,
    ...(spec && { spec }),
    apiVersion: undefined,
    metadata: { labels, annotations },
    status,
  }
  return templatePaths(entry)
    .filter(({ length }) => length > 0)
    .reduce((rest, path) => withValueAt(rest, path, undefined), whole)
}

export const spelt = (path: FieldPath) =>
  path.reduce<string>((text, key) => (typeof key === 'number' ? `${text}[${key}]` : pathTo(text, key)), '')

/** The fields of a template that has changed. Annotations that scheduling does not read are known by their digests. */
function templateDifferences(path: string, before: Template, after: Template, stripped: unknown): FieldChange[] {
  if (before.isFromPod) return [{ path, change: 'changed' }]
  const hasDigests = before.digests && after.digests
  const ofDigests = hasDigests
    ? differences(`${path}.metadata.annotations`, before.digests?.annotations, after.digests?.annotations)
    : []
  const shown = differences(path, before.object, stripped)
  const isHidden =
    before.compareSpec(after) === 'changed' && !shown.some((each) => each.path.startsWith(`${path}.spec`))
  const fields: FieldChange[] = [...shown, ...ofDigests]
  if (isHidden) fields.push({ path: `${path}.spec`, change: 'changed' })
  return fields.length > 0 ? fields : [{ path, change: 'changed' }]
}

/** How two versions of an object differ. */
export interface Difference {
  readonly fields: FieldChange[]
  /** How their pod templates compare. `same` if they have none. */
  readonly templates: Comparison
}

function stripped(entry: Entry, registry: Registry): Entry {
  return decodeStored({ value: entry.object, source: { file: 'cluster' } }, registry) ?? entry
}

export function differenceBetween(before: Entry, after: Entry, registry: Registry): Difference {
  const [old, fresh] = [before.origin ? stripped(before, registry) : before, stripped(after, registry)]
  const { scalePath } = after.definition
  // All that pods show of an absent owner is its size and its template.
  const ofInferred = () =>
    scalePath ? differences(spelt(scalePath), valueAt(old.object, scalePath), valueAt(fresh.object, scalePath)) : []
  const outside = isInferred(before.object.metadata)
    ? ofInferred()
    : differences('', writtenPart(old), writtenPart(fresh))
  // The annotations that are kept are mostly written by controllers, and stay when a file omits them.
  const fields = outside.filter(({ path, change }) => change !== 'removed' || !path.startsWith('metadata.annotations'))
  if (after.kind === 'Pod') return { fields: fields.filter(({ change }) => change !== 'removed'), templates: 'same' }

  const [oldTemplates, oldPaths, paths] = [Template.allOf(before), templatePaths(before), templatePaths(after)]
  const comparisons = Template.allOf(after).map((template, position) => {
    const path = paths[position] ?? []
    const earlier = oldTemplates[oldPaths.findIndex((each) => isSamePath(each, path))]
    // A template that is new as a whole may be all that has changed.
    if (!earlier && fields.length === 0) fields.push({ path: spelt(path), change: 'added' })
    const comparison = earlier?.compare(template) ?? 'changed'
    if (earlier && comparison === 'changed')
      fields.push(...templateDifferences(spelt(path), earlier, template, valueAt(fresh.object, path)))
    return comparison
  })
  return { fields, templates: (['changed', 'unknown'] as const).find((each) => comparisons.includes(each)) ?? 'same' }
}
