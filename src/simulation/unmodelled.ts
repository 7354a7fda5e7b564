import type { Cluster } from '../cluster/cluster.js'
import { JournalledSet } from '../cluster/journalled.js'
import { mayMakePodsUnseen, undeclaredCaveat, unrenderedCaveat } from '../kube/custom-resources.js'
import { isInferred } from '../kube/inferred.js'
import type { Entry, Kind, ObjectKey } from '../kube/kinds.js'
import { objectKeyOf, titleOf } from '../kube/kinds.js'
import type { Caveat } from '../kube/notes.js'
import { controllerOf, keyOf } from '../kube/objects/meta.js'
import type { DeploymentObject } from '../kube/objects/workloads.js'
import { selects } from '../kube/selectors.js'
import { listSome } from '../kube/wording.js'
import { objectCaveats } from './admission/object-policy.js'
import type { ControlPlane } from './control-plane.js'
import type { Controller, ObjectChange } from './controller.js'
import type { ControlledKind } from './integration.js'
import type { Workload } from './workloads/workload.js'

type Deps = Pick<ControlPlane, 'cluster' | 'doubts' | 'workloads'>

/** Raises a doubt where the real cluster would do something with an applied object that the simulation does not. */
export class UnmodelledEffects implements Controller {
  readonly #deps: Deps
  /** The undeclared kinds that own a pod or a workload of the input. */
  readonly #podOwners: JournalledSet<Kind>

  constructor(deps: Deps) {
    this.#deps = deps
    this.#podOwners = new JournalledSet(deps.cluster.journal)
  }

  load(): void {
    const { cluster, workloads } = this.#deps
    for (const { parent, definition, metadata } of workloads.unsorted) {
      const owner = parent ? undefined : controllerOf(metadata)
      const { id, isUnknown } = owner ? cluster.registry.find(owner) : definition
      if (isUnknown) this.#podOwners.add(id)
    }
  }

  objectChanged({ before, after, isApplied }: ObjectChange): void {
    if (!after || !isApplied) return
    const { cluster, doubts } = this.#deps
    const { caveats }: ControlledKind = after.definition
    const all = [
      ...unknownControllerCaveats(after, this.#podOwners.has(after.kind)),
      ...(before ? [] : unreadCaveats(after, cluster)),
      ...objectCaveats(after, before, cluster),
      ...(caveats?.(after.object, before?.object, cluster) ?? []),
    ]
    for (const caveat of all) doubts.raise(caveat, after.object.metadata)
  }
}

function unknownControllerCaveats(entry: Entry, ownsPods: boolean): Caveat[] {
  const unrendered = unrenderedCaveat(entry)
  if (unrendered) return [unrendered]
  if (!ownsPods && !mayMakePodsUnseen(entry)) return []
  const unknown = `${titleOf(entry)} would make pods through its own controller, which is not modelled.`
  return [undeclaredCaveat(entry, unknown, 'plan a Deployment or Job with pods like those in its place')]
}

/** The stored object with this key, if the input has only its metadata. */
export function unreadEntry({ objects, registry }: Cluster, key: ObjectKey): Entry | undefined {
  return objects.entry(registry.unread(registry.get(key.kind)).id, key.name, key.namespace)
}

function unreadCaveats(entry: Entry, cluster: Cluster): Caveat[] {
  if (!unreadEntry(cluster, objectKeyOf(entry))) return []
  const flag = cluster.registry.declared.some(({ id }) => id === entry.kind) ? ', with the same --kinds' : ''
  const message = `Only the metadata of the stored ${titleOf(entry)} was read, so what the apply changes is unknown. Take the snapshot again${flag}.`
  return [{ code: 'custom-resource', message }]
}

/** A caveat if a Deployment selects ReplicaSets without an owner, since their adoption is not modelled. */
export function orphanedSetCaveats({ metadata, spec }: DeploymentObject, { objects }: Cluster): Caveat[] {
  const orphans = objects
    .list('ReplicaSet', metadata.namespace)
    .filter((set) => !controllerOf(set.metadata) && spec.selector && selects(spec.selector, set.metadata.labels))
  if (orphans.length === 0) return []
  const names = listSome(orphans.map((set) => set.metadata.name))
  const message = `Deployment ${keyOf(metadata)} would adopt the ReplicaSet ${names}, which is not modelled. Its pods are counted beside the new ones.`
  return [{ code: 'orphans', message }]
}

/** For deleting an object of an unknown kind, which may take more with it than the input's owner references show. */
export function deletionCaveats(
  { cluster, workloads }: Pick<ControlPlane, 'cluster' | 'workloads'>,
  entry: Entry,
): Caveat[] {
  const { objects, coverage } = cluster
  const key = { ...objectKeyOf(entry), kind: cluster.registry.definedId(entry.kind) }
  const { finalizers = [] } = entry.object.metadata
  const caveats: Caveat[] = []
  if (finalizers.length > 0 && objects.dependentsOf(key).length === 0 && !workloads.find(key, 'unmodelled')) {
    const message = `${titleOf(entry)} owns nothing, but has a finalizer (${listSome(finalizers)}), so its controller may delete what it manages. Add that to the step.`
    caveats.push({ code: 'custom-resource', message })
  }
  const isAbsent = (each: Workload) => isInferred(objects.find(each.key)?.object.metadata ?? each.metadata)
  const absent = workloads
    .all()
    .filter((each) => !each.deleted && (key.namespace ?? each.namespace) === each.namespace && isAbsent(each))
  if (absent.length > 0 && coverage.provenance.source !== 'hand') {
    const message = `The input lacks ${listSome(absent.map(({ title }) => title))}, which ${titleOf(entry)} may own. Add the owners of all pods to the dump.`
    caveats.push({ code: 'inferred-owner', message })
  }
  return caveats
}
