import type { Cluster } from '../cluster/cluster.js'
import type { Node } from '../cluster/node.js'
import { type Merged, merged } from '../kube/apply/merged-entry.js'
import { withEnvMasked } from '../kube/env.js'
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
import { templatePaths } from '../kube/pod-templates.js'
import type { Comparison } from '../kube/template-digests.js'
import { timestampOf } from '../kube/time.js'
import { immutableTemplates } from '../kube/validation/updates.js'
import { type Refusal, updateRefusals, validateMerged } from '../kube/validation/validate.js'
import { objectRefusals } from './admission/object-policy.js'
import { conflictCaveat, conflictRefusal, repeatRefusals } from './conflicts.js'
import type { ControlLoop } from './control-loop.js'
import type { ObjectChange } from './controller.js'
import type { Doubts } from './doubts.js'
import { noteTooNew, receive } from './release-fields.js'
import type { Settings } from './settings.js'
import type { Timeline } from './timeline.js'

/** The part of a kind's definition that admits an applied object. Its hooks may read the cluster. */
export interface AdmittedKind<K extends Kind = Kind> extends ApiKind<K> {
  /** Returns the object to store: the merged object with its defaults, and any fields kept from the stored one. */
  mutate?(object: ObjectOf<K>, stored: ObjectOf<K> | undefined, cluster: Cluster): ObjectOf<K>
  /** What a validating webhook refuses in a new object. */
  validateCreate?(object: ObjectOf<K>, cluster: Cluster): Refusal[]
}

/** What a gate does to an update of an object that it manages. */
export interface UpdateGuard {
  /** The applied object with what the gate has added to the stored one, so that the apply does not take that away. */
  keepingEdits(applied: Entry, stored: Entry): Entry
  /** Why the gate's webhook refuses the update. `merged` is the object after it. */
  updateRefusals(stored: Entry, merged: Entry): Refusal[]
}

interface Deps {
  readonly cluster: Cluster
  readonly settings: Settings
  readonly loop: Pick<ControlLoop, 'listeningTo'>
  readonly timeline: Timeline
  readonly doubts: Doubts
  readonly queues: { readonly gate: UpdateGuard | undefined }
}

/** Whether a change to a node could let more pods onto it. */
function mayFitMorePods(before: NodeObject | undefined, after: NodeObject | undefined): boolean {
  if (!before || !after || before.metadata !== after.metadata) return true
  const losesTaint = before.spec?.taints?.some((taint) => !after.spec?.taints?.includes(taint))
  return Boolean(losesTaint || (before.spec?.unschedulable && !after.spec?.unschedulable))
}

/**
 * The write path for objects, used by `-f`, scenario steps, fixes and controllers. It stores each write, and then
 * notifies the controllers. Pods that have a controller are too many to store as objects, and use `PodLifecycle`.
 */
export class ApiServer {
  readonly #deps: Deps

  constructor(deps: Deps) {
    this.#deps = deps
  }

  /** The object's present state, with all the fields that were kept from the input, but no env values. */
  get(key: ObjectKey): KubeObject | undefined {
    const entry = this.#deps.cluster.objects.find(key)
    return entry?.document ? withEnvMasked(entry.document(), templatePaths(entry)) : entry?.object
  }

  /**
   * Validates a user's object, merges it with the stored one, admits it and stores it. Returns the refusals, if any.
   * `isChange` says whether an immutable template counts as changed, also when it cannot be compared.
   */
  apply(sent: Entry, isChange: (comparison: Comparison) => boolean): Refusal[] {
    const { cluster, settings, doubts, queues } = this.#deps
    const stored = cluster.objects.find(objectKeyOf(sent))
    const { applied, refusals } = receive(this.#deps, sent)
    const malformed = [...refusals, ...repeatRefusals(sent, settings.serverSide)]
    if (malformed.length > 0) return malformed
    const kept = (stored && queues.gate?.keepingEdits(applied, stored)) ?? applied
    const result = merged(kept, stored, settings.serverSide, cluster.registry.templateAnnotations)
    const { entry, conflicts } = result
    const certain = conflicts.filter(({ isUncertain }) => !isUncertain)
    const refused =
      certain.length > 0 ? certain.map(conflictRefusal) : this.#refusalsOf(applied, result, stored, isChange)
    if (refused.length > 0) return refused
    const { mutate }: AdmittedKind = entry.definition
    const admitted = { ...entry, object: mutate?.(entry.object, stored?.object, cluster) ?? entry.object } as Entry
    const objections = objectRefusals(admitted, stored, cluster)
    if (objections.length > 0) return objections
    const caveat = stored && conflictCaveat(stored, conflicts, settings.serverSide, cluster)
    if (caveat) doubts.raise(caveat, applied.object.metadata)
    this.#put([admitted], true)
    return []
  }

  #refusalsOf(
    applied: Entry,
    { entry, interim }: Merged,
    stored: Entry | undefined,
    isChange: (comparison: Comparison) => boolean,
  ): Refusal[] {
    const isUpdate = stored && !isInferred(stored.object.metadata)
    const { features } = this.#deps.cluster
    const rules = validateMerged(applied, entry, stored, features)
    noteTooNew(this.#deps.cluster, applied, rules)
    const invalid = [...rules.refusals, ...(isUpdate ? updateRefusals(stored, entry) : [])]
    if (invalid.length > 0) return invalid
    const onTheWay = interim ? validateMerged(applied, interim, stored, features).refusals : []
    if (onTheWay.length > 0) return onTheWay
    const ofGate = isUpdate ? (this.#deps.queues.gate?.updateRefusals(stored, entry) ?? []) : []
    if (ofGate.length > 0) return ofGate
    if (stored) return immutableTemplates(stored, entry).filter(({ comparison }) => isChange(comparison))
    const { validateCreate }: AdmittedKind = entry.definition
    return validateCreate?.(entry.object, this.#deps.cluster) ?? []
  }

  /** Stores an object that a controller has made, which needs no validation. `digests` are those of its templates. */
  create<T extends KubeObject>(object: T, digests?: Entry['digests']): void {
    this.#put([this.#deps.cluster.registry.entryOf(object, digests)], false)
  }

  /** Stores all objects before notifying controllers, so that the cluster's index is built once for many new nodes. */
  createAll(objects: readonly KubeObject[]): void {
    this.#put(
      objects.map((object) => this.#deps.cluster.registry.entryOf(object)),
      false,
    )
  }

  /** Replaces a stored object with what `edit` makes of it. Does nothing if there is none. */
  update<K extends Kind>(kind: K, { name, namespace }: Named, edit: (object: ObjectOf<K>) => ObjectOf<K>): void {
    const stored = this.#deps.cluster.objects.find({ kind, name, namespace })
    if (!stored) return
    const edited = (object: KubeObject) => edit(object as ObjectOf<K>)
    const whole = stored.document
    const document = whole && (() => edited(whole()))
    this.#put([{ ...stored, object: edited(stored.object), document } as Entry], false)
  }

  /** Deletes an object and, as the garbage collector would, all that it owns or contains, at any depth. */
  delete(key: ObjectKey, { orphansDependents = false } = {}): void {
    const toDelete = [key]
    for (const each of toDelete) {
      // An object with several owners may be listed again after it was deleted.
      if (each !== key && !this.#deps.cluster.objects.find(each)) continue
      if (!this.#deleteOne(each) || orphansDependents) continue
      // The pods of an object of which only the metadata was read know it by its kind's own id.
      const kind = this.#deps.cluster.registry.definedId(each.kind)
      if (kind !== each.kind) this.#deleteOne({ ...each, kind })
      for (const entry of this.#garbageOf(each)) toDelete.push(objectKeyOf(entry))
    }
  }

  /** Returns whether the object was removed. One that is in use only gets a `deletionTimestamp`. */
  #deleteOne(key: ObjectKey): boolean {
    const cluster = this.#deps.cluster
    const before = cluster.objects.find(key)
    if (before && this.#deps.loop.listeningTo('isInUse').some((controller) => controller.isInUse?.(before))) {
      const metadata = { deletionTimestamp: timestampOf(cluster.now), ...before.object.metadata }
      this.update(key.kind, key, (object) => ({ ...object, metadata }))
      return false
    }
    const node = this.#nodeOf(key)
    cluster.delete(key)
    this.#notify({ key, before, after: undefined, isApplied: false }, node)
    return true
  }

  /** The objects that a deleted object leaves without an owner. For a Namespace, all objects in it. */
  #garbageOf(key: ObjectKey): Entry[] {
    const { objects, registry, podsByKey } = this.#deps.cluster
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
      const before = this.#deps.cluster.objects.find(key)
      this.#deps.cluster.put(after)
      return { key, before, after, isApplied }
    })
    for (const change of changes) this.#notify(change, this.#nodeOf(change.key))
  }

  #nodeOf({ kind, name }: ObjectKey): Node | undefined {
    return kind === 'Node' ? this.#deps.cluster.nodesByName.get(name) : undefined
  }

  #notify(change: ObjectChange, node: Node | undefined): void {
    if (!node) {
      for (const controller of this.#deps.loop.listeningTo('objectChanged')) controller.objectChanged?.(change)
      return
    }
    const [before, after] = [change.before, change.after].map((entry) =>
      entry?.kind === 'Node' ? entry.object : undefined,
    )
    if (!before || !after) this.#deps.timeline.record(after ? 'NodeAdded' : 'NodeDeleted', undefined, node)
    const opened = mayFitMorePods(before, after)
    for (const controller of this.#deps.loop.listeningTo('nodeChanged')) controller.nodeChanged?.(node, opened)
  }
}
