import type { Cluster } from '../cluster/cluster.js'
import type { Node } from '../cluster/node.js'
import { isInferred } from '../kube/inferred.js'
import {
  type ApiKind,
  type Entry,
  type Kind,
  type KubeObject,
  type ObjectKey,
  type ObjectOf,
  objectKeyOf,
} from '../kube/kinds.js'
import { keyOf, type Named } from '../kube/objects/meta.js'
import type { NodeObject } from '../kube/objects/node.js'
import type { Comparison } from '../kube/template-digests.js'
import { timestampOf } from '../kube/time.js'
import { immutableTemplates } from '../kube/validation/updates.js'
import { type Refusal, refusals, updateRefusals } from '../kube/validation/validate.js'
import type { ControlLoop } from './control-loop.js'
import type { ObjectChange } from './controller.js'
import { merged } from './merge.js'
import type { Timeline } from './timeline.js'

/** The part of a kind's definition that the API server runs on an applied object, with the cluster at hand. */
export interface AdmittedKind<K extends Kind = Kind> extends ApiKind<K> {
  /** Gives what is stored in place of the merged object: its defaults, and what else it keeps of the stored one. */
  mutate?(object: ObjectOf<K>, stored: ObjectOf<K> | undefined, cluster: Cluster): ObjectOf<K>
  /** What a validating webhook refuses in a new object. */
  validateCreate?(object: ObjectOf<K>, cluster: Cluster): Refusal[]
}

/** Whether a change to a node could let more pods onto it. */
function mayFitMorePods(before: NodeObject | undefined, after: NodeObject | undefined): boolean {
  if (!before || !after || before.metadata !== after.metadata) return true
  const losesTaint = before.spec?.taints?.some((taint) => !after.spec?.taints?.includes(taint))
  return Boolean(losesTaint || (before.spec?.unschedulable && !after.spec?.unschedulable))
}

/**
 * The one way to write an object, for `-f`, scenario steps, fixes and controllers alike. Every write is stored, and then
 * the controllers are told. The pods of controllers are too many to be objects, and go through `PodLifecycle`.
 */
export class ApiServer {
  readonly #cluster: Cluster
  readonly #loop: Pick<ControlLoop, 'listeningTo'>
  readonly #timeline: Timeline

  constructor(cluster: Cluster, loop: Pick<ControlLoop, 'listeningTo'>, timeline: Timeline) {
    this.#cluster = cluster
    this.#loop = loop
    this.#timeline = timeline
  }

  /** The object as it is now, as whole as the input had it. */
  get(key: ObjectKey): KubeObject | undefined {
    const entry = this.#cluster.objects.find(key)
    return entry?.document ?? entry?.object
  }

  /**
   * Validates a user's object, merges it with the stored one, admits it and stores it. Gives the refusals, if it does not.
   * `isChange` decides about an immutable template that cannot be compared with the stored one.
   */
  apply(applied: Entry, isChange: (comparison: Comparison) => boolean): Refusal[] {
    const stored = this.#cluster.objects.find(objectKeyOf(applied))
    const refused = this.#refusalsOf(applied, stored, isChange)
    if (refused.length > 0) return refused
    const entry = merged(applied, stored)
    const { mutate }: AdmittedKind = entry.definition
    const object = mutate?.(entry.object, stored?.object, this.#cluster) ?? entry.object
    this.#put([{ ...entry, object } as Entry], true)
    return []
  }

  #refusalsOf(applied: Entry, stored: Entry | undefined, isChange: (comparison: Comparison) => boolean): Refusal[] {
    const isUpdate = stored && !isInferred(stored.object.metadata)
    const invalid = [...refusals(applied), ...(isUpdate ? updateRefusals(stored, applied) : [])]
    if (invalid.length > 0) return invalid
    if (stored) return immutableTemplates(stored, applied).filter(({ comparison }) => isChange(comparison))
    const { validateCreate }: AdmittedKind = applied.definition
    return validateCreate?.(applied.object, this.#cluster) ?? []
  }

  /** Stores an object that a controller has made, which needs no validation. `digests` are those of its templates. */
  create<T extends KubeObject>(object: T, digests?: Entry['digests']): void {
    this.#put([this.#cluster.registry.entryOf(object, digests)], false)
  }

  /** Stores all before any controller hears of one, so that the cluster's index is built once for many new nodes. */
  createAll(objects: readonly KubeObject[]): void {
    this.#put(
      objects.map((object) => this.#cluster.registry.entryOf(object)),
      false,
    )
  }

  /** Replaces a stored object with what `edit` makes of it. Does nothing if there is none. */
  update<K extends Kind>(kind: K, { name, namespace }: Named, edit: (object: ObjectOf<K>) => ObjectOf<K>): void {
    const stored = this.#cluster.objects.find({ kind, name, namespace })
    if (!stored) return
    const edited = (object: KubeObject) => edit(object as ObjectOf<K>)
    const document = stored.document && edited(stored.document)
    this.#put([{ ...stored, object: edited(stored.object), document } as Entry], false)
  }

  /** Deletes an object and, as the garbage collector would, all that it owns or contains, at any depth. */
  delete(key: ObjectKey, { orphansDependents = false } = {}): void {
    const toDelete = [key]
    for (const each of toDelete) {
      // Something with several owners may come up again after it has gone.
      if (each !== key && !this.#cluster.objects.find(each)) continue
      if (!this.#deleteOne(each) || orphansDependents) continue
      for (const entry of this.#garbageOf(each)) toDelete.push(objectKeyOf(entry))
    }
  }

  /** Says whether the object has gone. One that is in use is only marked. */
  #deleteOne(key: ObjectKey): boolean {
    const cluster = this.#cluster
    const before = cluster.objects.find(key)
    if (before && this.#loop.listeningTo('isInUse').some((controller) => controller.isInUse?.(before))) {
      const metadata = { deletionTimestamp: timestampOf(cluster.now), ...before.object.metadata }
      this.update(key.kind, key, (object) => ({ ...object, metadata }))
      return false
    }
    const node = this.#nodeOf(key)
    cluster.delete(key)
    this.#notify({ key, before, after: undefined, isApplied: false }, node)
    return true
  }

  /** What a deleted object leaves without any owner. For a Namespace, that is all that is in it. */
  #garbageOf(key: ObjectKey): Entry[] {
    const { objects, registry, podsByKey } = this.#cluster
    if (key.kind === 'Namespace') return objects.kinds.flatMap((kind) => objects.entries(kind, key.name))
    const exists = (owner: ObjectKey) =>
      objects.find(owner) ??
      objects.entry(owner.kind, owner.name) ??
      (owner.kind === 'Pod' && owner.name !== key.name && podsByKey.has(keyOf(owner)))
    return objects
      .dependentsOf(key)
      .filter(({ object: { metadata } }) =>
        metadata.ownerReferences?.every((owner) => !exists(registry.keyOfOwner(owner, metadata.namespace))),
      )
  }

  #put(entries: readonly Entry[], isApplied: boolean): void {
    const changes = entries.map((after) => {
      const key = objectKeyOf(after)
      const before = this.#cluster.objects.find(key)
      this.#cluster.put(after)
      return { key, before, after, isApplied }
    })
    for (const change of changes) this.#notify(change, this.#nodeOf(change.key))
  }

  #nodeOf({ kind, name }: ObjectKey): Node | undefined {
    return kind === 'Node' ? this.#cluster.nodesByName.get(name) : undefined
  }

  #notify(change: ObjectChange, node: Node | undefined): void {
    if (!node) {
      for (const controller of this.#loop.listeningTo('objectChanged')) controller.objectChanged?.(change)
      return
    }
    const [before, after] = [change.before, change.after].map((entry) =>
      entry?.kind === 'Node' ? entry.object : undefined,
    )
    if (!before || !after) this.#timeline.record(after ? 'NodeAdded' : 'NodeDeleted', undefined, node)
    const opened = mayFitMorePods(before, after)
    for (const controller of this.#loop.listeningTo('nodeChanged')) controller.nodeChanged?.(node, opened)
  }
}
