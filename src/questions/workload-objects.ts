import type { ObjectStore } from '../cluster/store.js'
import { isCustom } from '../kube/apply/strategies.js'
import { type Entry, identityOf, objectKeyOf } from '../kube/kinds.js'
import { makesPods, podSetsOf } from '../kube/pod-templates.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { definitionOf, type PodSetElsewhere } from './integration.js'

/** All pod sets of an object, each with the key of the object that its paths lead into. Its own come first. */
export function allPodSetsOf(entry: Entry, objects: ObjectStore): PodSetElsewhere[] {
  const own = podSetsOf(entry).map((podSet) => ({ key: objectKeyOf(entry), podSet }))
  return [...own, ...(definitionOf(entry).podSetsElsewhere?.(entry.object, objects) ?? [])]
}

/** The others among `entries` that the workload's operator reads, such as the settings that it shares with them. */
export function watchedBy({ key, namespace, watches }: Workload, entries: readonly Entry[]): Entry[] {
  if (watches.length === 0) return []
  return entries.filter(
    (entry) =>
      isCustom(entry.definition) &&
      watches.includes(entry.kind) &&
      (entry.object.metadata.namespace ?? namespace) === namespace &&
      identityOf(objectKeyOf(entry)) !== identityOf(key),
  )
}

/** The objects that make pods, without any that only holds the template of another among them. */
export function workloadsAmong(entries: readonly Entry[]): Entry[] {
  const holders = new Set(
    entries.flatMap(({ definition, object }) => definition.templateHolder?.(object) ?? []).map(identityOf),
  )
  return entries.filter((entry) => makesPods(entry) && !holders.has(identityOf(objectKeyOf(entry))))
}
