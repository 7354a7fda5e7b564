import type { ObjectStore } from '../cluster/store.js'
import { type Entry, identityOf, objectKeyOf } from '../kube/kinds.js'
import { makesPods, podSetsOf } from '../kube/pod-templates.js'
import { definitionOf, type PodSetElsewhere } from './integration.js'

/** All pod sets of an object, each with the key of the object that its paths lead into. Its own come first. */
export function allPodSetsOf(entry: Entry, objects: ObjectStore): PodSetElsewhere[] {
  const own = podSetsOf(entry).map((podSet) => ({ key: objectKeyOf(entry), podSet }))
  return [...own, ...(definitionOf(entry).podSetsElsewhere?.(entry.object, objects) ?? [])]
}

/** The objects that make pods, without any that only holds the template of another among them. */
export function workloadsAmong(entries: readonly Entry[]): Entry[] {
  const holders = new Set(
    entries.flatMap(({ definition, object }) => definition.templateHolder?.(object) ?? []).map(identityOf),
  )
  return entries.filter((entry) => makesPods(entry) && !holders.has(identityOf(objectKeyOf(entry))))
}
