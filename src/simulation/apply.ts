import type { Cluster } from '../cluster/cluster.js'
import { hookOf } from '../kube/apply/hooks.js'
import { groupBy } from '../kube/collections.js'
import { describesPods } from '../kube/custom-resources.js'
import { type Entry, identityOf, objectKeyOf, titleOf } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import { hasFinished } from '../kube/objects/pod.js'
import { makesPods } from '../kube/pod-templates.js'
import { couldHaveMade } from '../kube/template.js'
import type { Refusal } from '../kube/validation/field.js'
import { formatRefusal, refusals } from '../kube/validation/validate.js'
import { listSome } from '../kube/wording.js'
import type { ControlPlane } from './control-plane.js'
import { UndeclaredOwner } from './operators/undeclared-owner.js'
import { BarePod } from './workloads/bare-pod.js'
import { RefusedObject } from './workloads/refused-object.js'
import type { Workload } from './workloads/workload.js'

// What `kubectl apply` does: it sends each object to the API server, and reports the outcome on its workload.

/** Whether to skip the object because it is a pod that a controller owns, as when a dump is applied to itself. */
function skipsOwnedPod({ cluster, workloads, doubts }: ControlPlane, entry: Entry): boolean {
  if (entry.kind !== 'Pod') return false
  const pod = cluster.podsByKey.get(keyOf(entry.object.metadata))
  const owner = pod && !pod.terminating ? workloads.ownerOf(pod) : undefined
  if (!pod || !owner || owner instanceof BarePod || refusals(entry, cluster.features).length > 0) return false
  const { root } = owner
  workloads.involve(root)
  const message = `Applied pods of ${root.title} stay as they are. To change them, apply their owner.`
  if (couldHaveMade(entry.object, pod.shape.spec)) cluster.notes.add('owned-pod', message)
  else doubts.raise({ code: 'owned-pod', message }, root)
  return true
}

/** Whether the store still has the object of a Pod that was deleted, so that applying it makes a new one. */
function isStalePod({ cluster }: ControlPlane, stored: Entry): boolean {
  if (stored.kind !== 'Pod' || hasFinished(stored.object)) return false
  return cluster.podsByKey.get(keyOf(stored.object.metadata))?.terminating !== false
}

const LEFT_OVER: Refusal = {
  path: ['metadata', 'name'],
  message: 'is taken by the hook of an earlier release; add before-hook-creation to its helm.sh/hook-delete-policy',
}

/** Deletes the stored object that a new one takes the place of. Returns a refusal if it stays in the way. */
function makeWayFor(plane: ControlPlane, entry: Entry): Refusal[] | undefined {
  const key = objectKeyOf(entry)
  const [stored, hook] = [plane.cluster.objects.find(key), hookOf(entry.object)]
  if (!stored) return undefined
  // A hook of this run has ended by now, and stays only so that it is reported.
  if (hook && !hook.replacesEarlier && !stored.origin) return [LEFT_OVER]
  if (hook || isStalePod(plane, stored)) plane.api.delete(key)
  return undefined
}

/** Gives an object of an undeclared kind a row in the results, which its doubt makes "cannot tell". */
function reportUndeclared(plane: ControlPlane, entry: Entry, isNew: boolean): void {
  const { workloads } = plane
  const known = workloads.findLive(objectKeyOf(entry), 'unmodelled')
  const owner = known ?? workloads.add(new UndeclaredOwner(plane, entry), 'unmodelled')
  if (!known) owner.journal.set(owner, 'isNew', isNew)
  workloads.markApplied(owner, entry.origin)
}

/** Applies one object. Returns its workload, if it has one or was refused. */
export function apply(plane: ControlPlane, entry: Entry): Workload | undefined {
  const { api, workloads } = plane
  const key = objectKeyOf(entry)
  const earlierRefusal = workloads.find(key, 'refused')
  if (earlierRefusal) workloads.forget(earlierRefusal, 'refused')
  if (skipsOwnedPod(plane, entry)) return undefined

  const inTheWay = makeWayFor(plane, entry)
  const existing = workloads.findLive(key)
  const isNew = !plane.cluster.objects.find(key)
  const refused = inTheWay ?? api.apply(entry, (comparison) => existing?.isChange(comparison) ?? false)
  if (refused.length === 0 && describesPods(entry)) reportUndeclared(plane, entry, isNew)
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
