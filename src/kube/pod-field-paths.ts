import { isRecord } from './collections.js'
import type { PodSet } from './kinds.js'
import type { PodSpec, PodTemplate } from './objects/pod.js'
import { isAssembled } from './pod-templates.js'
import { valueAt } from './shape-check.js'
import { type FieldPath, isWithin } from './source.js'
import { isPartOf } from './template.js'

// Leads from a field of a pod back to the object that makes the pod. A field's path starts at the pod template, as in
// `spec.containers[1].resources`, and its container's position is that in the pod's `spec`.

/** The steps before a container's position. */
const CONTAINER_DEPTH = 2

function containerOf(spec: PodSpec, [root, list, position]: FieldPath) {
  if (root !== 'spec' || (list !== 'containers' && list !== 'initContainers') || typeof position !== 'number')
    return undefined
  return { position, names: (spec[list] ?? []).map(({ name }) => name) }
}

/** A container's position in the object's list. An operator may add others, and may name one that has no name yet. */
function writtenPosition(list: unknown, { position, names }: { position: number; names: (string | undefined)[] }) {
  const written = Array.isArray(list) ? list.map((each) => valueAt(each, ['name']) as string | undefined) : []
  const found = written[position] === names[position] ? position : written.indexOf(names[position])
  const isRenamed = found < 0 && !names.includes(written[position])
  const at = isRenamed ? position : found
  return at >= 0 && at < written.length ? at : undefined
}

/** The paths at which the object has the field, or could have it. There are none if its kind cannot express it. */
function possiblePaths(object: unknown, podSet: PodSet, spec: PodSpec, field: FieldPath): FieldPath[] {
  const container = containerOf(spec, field)
  const below = (part: FieldPath, path: FieldPath): FieldPath[] => {
    if (!isWithin(field, part)) return []
    const whole = [...path, ...field.slice(part.length)]
    if (!container || part.length > CONTAINER_DEPTH) return [whole]
    const depth = path.length + CONTAINER_DEPTH - part.length
    const position = writtenPosition(valueAt(object, whole.slice(0, depth)), container)
    return position === undefined ? [] : [whole.with(depth, position)]
  }
  const ofFields = (podSet.fields ?? []).flatMap((each) => {
    if (each.container === undefined) return below(each.field, each.path)
    const isOwn = container?.names[container.position] === each.container
    return isOwn ? below([...field.slice(0, CONTAINER_DEPTH + 1), ...each.field], each.path) : []
  })
  return [...ofFields, ...(podSet.path ? below([], podSet.path) : [])]
}

/** Where an object has a field of its pods, or would have it. */
export interface PodFieldPath {
  readonly path: FieldPath
  /** How many of the last steps of `path` the object lacks. */
  readonly missing: number
}

/**
 * Where the object has a field of a pod set's pods. If it has none, the place for one of which most is written already.
 * `undefined` if the kind cannot express the field.
 */
export function pathOfPodField(
  object: unknown,
  podSet: PodSet,
  spec: PodSpec,
  field: FieldPath,
): PodFieldPath | undefined {
  const missingOf = (path: FieldPath) =>
    path.filter((_, depth) => (valueAt(object, path.slice(0, depth + 1)) ?? undefined) === undefined).length
  return possiblePaths(object, podSet, spec, field)
    .map((path) => ({ path, missing: missingOf(path) }))
    .sort((a, b) => a.missing - b.missing)[0]
}

/** The position of the first step that picks a list's item, other than a container. -1 if there is none. */
export function firstItemStep(spec: PodSpec, field: FieldPath): number {
  const isInContainer = containerOf(spec, field) !== undefined
  return field.findIndex((step, depth) => typeof step === 'number' && !(isInContainer && depth === CONTAINER_DEPTH))
}

/** The fields below `root` that have this text, under a key that `isKey` accepts. */
export function pathsOfText(root: unknown, text: string, isKey: (key: string) => boolean): FieldPath[] {
  const children = Array.isArray(root) ? [...root.entries()] : isRecord(root) ? Object.entries(root) : []
  return children.flatMap(([step, child]): FieldPath[] => {
    if (child === text) return isKey(String(step)) ? [[step]] : []
    return pathsOfText(child, text, isKey).map((path) => [step, ...path])
  })
}

/** Where the user has written a field of a pod set's template. `undefined` if it comes from the kind's controller. */
export function writtenPathOf(
  object: unknown,
  podSet: PodSet,
  template: PodTemplate,
  field: FieldPath,
): FieldPath | undefined {
  if (!isAssembled(podSet)) return podSet.path && [...podSet.path, ...field]
  const { spec = {} } = template
  const item = firstItemStep(spec, field)
  const place = pathOfPodField(object, podSet, spec, item < 0 ? field : field.slice(0, item))
  if (place?.missing !== 0) return undefined
  if (item < 0) return place.path
  // The controller may put items of its own before the user's.
  const [list, made] = [valueAt(object, place.path), valueAt(template, field.slice(0, item + 1))]
  const positions = Array.isArray(list) ? [...list.keys()].filter((at) => isPartOf(list[at], made)) : []
  const position = positions.find((at) => at === field[item]) ?? positions[0]
  return position === undefined ? undefined : [...place.path, position, ...field.slice(item + 1)]
}
