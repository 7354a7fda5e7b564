import { distinct } from '../kube/collections.js'
import { type ApiKind, type ObjectKey, objectKeyOf } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import { InputError, type Source } from '../kube/source.js'
import type { ControlPlane } from './control-plane.js'
import { deletionCaveats, unreadEntry } from './unmodelled.js'

// What `kubectl delete` does: it works out which object is meant, and asks the API server to delete it.

type Deps = Pick<ControlPlane, 'cluster' | 'api' | 'pods' | 'workloads' | 'doubts'>

/** An object as a `delete` step names it. Without an `apiVersion`, the kind may be of any group. */
export interface Reference {
  readonly apiVersion: string | undefined
  readonly kind: string
  readonly name: string
  readonly namespace: string | undefined
  readonly source: Source
}

/** Whether the cluster has the object, or something that it owns, or has just refused it. */
export function exists({ cluster, workloads }: Deps, key: ObjectKey): boolean {
  const { objects, podsByKey } = cluster
  if (objects.find(key) || unreadEntry(cluster, key) || (key.kind === 'Pod' && podsByKey.has(keyOf(key)))) return true
  const workload = workloads.findLive(key) ?? workloads.findLive(key, 'unmodelled') ?? workloads.find(key, 'refused')
  return workload !== undefined || (key.kind !== 'Node' && objects.dependentsOf(key).length > 0)
}

/** The kinds that a reference could mean, Kubernetes' own first. */
function kindsMeantBy({ cluster, workloads }: Deps, { apiVersion, kind }: Reference): ApiKind[] {
  const { registry, objects } = cluster
  if (apiVersion !== undefined) return [registry.find({ apiVersion, kind })]
  const inUse = distinct([...objects.kinds, ...objects.ownerKinds, ...workloads.all().map(({ key }) => key.kind)])
  const unknown = inUse
    .map((id) => registry.get(registry.definedId(id)))
    .filter((each) => each.isUnknown && each.kind === kind)
  const all = [...registry.speltLike(kind), ...unknown]
  return all.length > 0 ? all : [registry.find({ kind })]
}

/** The key of the object that a reference names. If none exists, the key that it would most likely have. */
export function resolve(deps: Deps, reference: Reference): ObjectKey {
  const { name, namespace, source } = reference
  const keys = kindsMeantBy(deps, reference).map(({ id: kind, namespaced }): ObjectKey => {
    // An unknown kind may turn out to be cluster-scoped.
    const isClusterWide = !namespaced || deps.cluster.objects.entry(kind, name) !== undefined
    return { kind, name, namespace: isClusterWide ? undefined : namespace }
  })
  const [found, other] = keys.filter((key) => exists(deps, key))
  if (found && other) {
    const groups = [found, other].map(({ kind }) => deps.cluster.registry.get(kind).group || 'the core group')
    const problem = `both ${groups.join(' and ')} have a ${reference.kind} ${keyOf(found)}: say which with apiVersion`
    throw new InputError(problem, source)
  }
  return found ?? (keys[0] as ObjectKey)
}

/** Deletes an object and all that it owns. */
export function remove(deps: Deps, key: ObjectKey): void {
  const { cluster, api, pods, doubts } = deps
  const unread = unreadEntry(cluster, key)
  const entry = cluster.objects.find(key) ?? unread
  if (entry?.definition.isUnknown) for (const caveat of deletionCaveats(deps, entry)) doubts.raise(caveat, key)
  const pod = key.kind === 'Pod' ? cluster.podsByKey.get(keyOf(key)) : undefined
  if (unread) api.delete(objectKeyOf(unread), { orphansDependents: true })
  api.delete(key)
  if (pod) pods.terminate(pod, { type: 'Deleted', reason: 'deleted', isByUser: true })
}

/** Deletes what a release no longer has. Nobody has asked to delete the other workloads of a Namespace among them. */
export function prune(deps: Deps, keys: readonly ObjectKey[]): void {
  for (const key of keys) if (key.kind !== 'Namespace') remove(deps, key)
  for (const key of keys.filter(({ kind }) => kind === 'Namespace')) {
    const inside = deps.workloads.all().filter(({ namespace }) => namespace === key.name)
    const lost = inside.filter(({ deleted, parent, origin, desired }) => !deleted && !parent && (origin || desired > 0))
    remove(deps, key)
    const message = `Only the previous render has Namespace ${key.name}, so it is deleted with all that is in it.`
    for (const workload of lost) {
      workload.journal.set(workload, 'ownProblem', { code: 'lost', message })
      workload.journal.set(workload, 'isChanged', true)
    }
  }
}
