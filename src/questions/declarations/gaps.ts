import { distinct } from '../../kube/collections.js'
import type { KubeObject } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import { podSpecsIn } from '../../kube/pod-spec-search.js'
import { valueAt } from '../../kube/shape-check.js'
import { type FieldPath, formatPath, isWithin } from '../../kube/source.js'
import type { KindDeclaration } from './declaration.js'
import { resolve } from './paths.js'
import type { FoundPodSet } from './pod-sets.js'

/** What a declaration expects of an object and does not find, by the position of the set that expects it. */
function absences({ podSets }: KindDeclaration, object: KubeObject, found: readonly FoundPodSet[]) {
  return podSets.flatMap((set, position) => {
    const [written, own] = [set.list ?? set.map, found.filter(({ declared }) => declared === set)]
    const collection = written && !set.optional ? resolve<number>(written) : undefined
    const paths = own.flatMap(({ missing }) => missing.map((path) => `nothing at ${formatPath(path)}`))
    // A path that stops one step short, or goes one too far, still finds a map.
    const hollow = own.flatMap(({ podSet: { path, defaults, fields }, missing }) =>
      path && !defaults && !fields && missing.length === 0 && !valueAt(object, [...path, 'spec'])
        ? `no pod template at ${formatPath(path)}`
        : [],
    )
    const negative = own.flatMap(({ podSet: { countPath } }) =>
      countPath && Number(valueAt(object, countPath)) < 0 ? `a negative count at ${formatPath(countPath)}` : [],
    )
    const lacksItems = collection && valueAt(object, collection) === undefined
    return [...(lacksItems ? [`nothing at ${formatPath(collection)}`] : []), ...paths, ...hollow, ...negative]
      .slice(0, 1)
      .map((what) => ({ what, position }))
  })
}

function isDeclaredAt(spec: FieldPath, { podSet: { path, fields = [] } }: FoundPodSet): boolean {
  const containers = [...spec, 'containers']
  const places = [
    ...(path ? [[...path, 'spec', 'containers']] : []),
    ...fields.flatMap((each) => [each.path, [...each.path, 'containers']]),
  ]
  return places.some((place) => place.length === containers.length && isWithin(containers, place))
}

/** The caveats for an applied object whose pods its kind's declaration does not describe in full. */
export function gapsIn(
  declaration: KindDeclaration,
  object: KubeObject,
  found: readonly FoundPodSet[],
  placeOf: ((field: FieldPath) => string) | undefined,
): Caveat[] {
  const title = `${object.kind} ${keyOf(object.metadata)}`
  const absent = absences(declaration, object, found).map(({ what, position }) => {
    const advice = placeOf ? ` Correct the path in ${placeOf(['podSets', position])}, or give it a default.` : ''
    return `${title} has ${what}, so its pods are unknown.${advice}`
  })
  const stray = placeOf && podSpecsIn(object).find((spec) => !found.some((each) => isDeclaredAt(spec, each)))
  const others = stray
    ? [`${title} has containers at ${formatPath(stray)}, which no pod set reads. Add one in ${placeOf(['podSets'])}.`]
    : found.length === 0 && placeOf && declaration.podSets.every(({ optional }) => optional)
      ? [`${title} has none of the pod sets in ${placeOf(['podSets'])}, so its pods are unknown.`]
      : []
  return distinct(absent.length > 0 ? absent : others).map((message) => ({ code: 'custom-resource', message }))
}
