import type { Cluster } from '../cluster/cluster.js'
import { isHook } from '../kube/apply/hooks.js'
import { groupBy } from '../kube/collections.js'
import type { ObjectKey } from '../kube/kinds.js'
import { type Entry, identityOf, objectKeyOf, titleOf } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import { makesPods } from '../kube/pod-templates.js'
import { couldHaveMade } from '../kube/template.js'
import { formatRefusal, refusals } from '../kube/validation/validate.js'
import { listSome } from '../kube/wording.js'
import type { ControlPlane } from './control-plane.js'
import { BarePod } from './workloads/bare-pod.js'
import { RefusedObject } from './workloads/refused-object.js'
import type { Workload } from './workloads/workload.js'

// What `kubectl apply` does: it sends each object to the API server, and reports the outcome on its workload.

/** Whether to skip the object because it is a pod that a controller owns, as when a dump is applied to itself. */
function skipsOwnedPod({ cluster, workloads, doubts }: ControlPlane, entry: Entry): boolean {
  if (entry.kind !== 'Pod') return false
  const pod = cluster.podsByKey.get(keyOf(entry.object.metadata))
  const owner = pod && !pod.terminating ? workloads.ownerOf(pod) : undefined
  if (!pod || !owner || owner instanceof BarePod || refusals(entry).length > 0) return false
  const { root } = owner
  workloads.involve(root)
  const message = `Applied pods of ${root.title} stay as they are. To change them, apply their owner.`
  if (couldHaveMade(entry.object, pod.shape.spec)) cluster.notes.add('owned-pod', message)
  else doubts.raise({ code: 'owned-pod', message }, root)
  return true
}

/** Whether the store still has the object of a Pod that has ended, so that applying it makes a new one. */
function isStalePod({ cluster }: ControlPlane, { kind, object }: Entry): boolean {
  return kind === 'Pod' && cluster.podsByKey.get(keyOf(object.metadata))?.terminating !== false
}

function makeWayFor(plane: ControlPlane, key: ObjectKey): void {
  if (plane.cluster.objects.find(key)) plane.api.delete(key)
}

/** Applies one object. Returns its workload, if it has one or was refused. */
export function apply(plane: ControlPlane, entry: Entry): Workload | undefined {
  const { api, workloads } = plane
  const key = objectKeyOf(entry)
  const earlierRefusal = workloads.find(key, 'refused')
  if (earlierRefusal) workloads.forget(earlierRefusal, 'refused')
  if (skipsOwnedPod(plane, entry)) return undefined

  if (isHook(entry) || isStalePod(plane, entry)) makeWayFor(plane, key)
  const existing = workloads.findLive(key)
  const refused = api.apply(entry, (comparison) => existing?.isChange(comparison) ?? false)
  if (refused.length === 0) return workloads.findLive(key)
  const workload = existing ?? workloads.add(new RefusedObject(plane, entry), 'refused')
  workloads.markApplied(workload, entry.origin, refused.map(formatRefusal).join('; '))
  return workload
}

/**
 * An object's rank in the apply order. Namespaces and StorageClasses come first, since admission reads them, and
 * objects that make pods come last.
 */
function orderOf(entry: Entry): number {
  if (entry.kind === 'Namespace' || entry.kind === 'StorageClass') return 0
  return makesPods(entry) ? 2 : 1
}

function noteRepeats({ notes }: Cluster, entries: readonly Entry[]): void {
  const byIdentity = groupBy(entries.filter(makesPods), (entry) => identityOf(objectKeyOf(entry)))
  const titles = [...byIdentity.values()].flatMap(([, repeat]) => (repeat ? titleOf(repeat) : []))
  if (titles.length > 0)
    notes.add('applied-twice', `Written more than once, so the last one counts: ${listSome(titles)}.`)
}

/** Applies a set of objects as if each pod's namespace, classes and claims came before it, whatever their order. */
export function applyAll(plane: ControlPlane, entries: readonly Entry[]): void {
  noteRepeats(plane.cluster, entries)
  const ordered = entries.map((entry) => ({ entry, order: orderOf(entry) })).sort((a, b) => a.order - b.order)
  for (const { entry } of ordered) apply(plane, entry)
}
