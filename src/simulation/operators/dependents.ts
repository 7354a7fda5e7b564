import { JournalledMap } from '../../cluster/journalled.js'
import { isInferred } from '../../kube/inferred.js'
import { type Entry, identityOf, type KubeObject, type ObjectKey, objectKeyOf } from '../../kube/kinds.js'
import { controllerOf, type OwnerReference } from '../../kube/objects/meta.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import { areEqual, carryOver } from '../../kube/overlay.js'
import { templatePaths } from '../../kube/pod-templates.js'
import { valueAt, withValueAt } from '../../kube/shape-check.js'
import { Template } from '../../kube/template.js'
import type { Workload, WorkloadDeps } from '../workloads/workload.js'

/**
 * Keeps the objects that an operator makes for one of its own: workloads, budgets and the like. The real operator puts
 * more into them than is modelled, so a stored one only gets the differences from what was wanted before.
 */
export class Dependents {
  readonly #deps: WorkloadDeps
  readonly #owner: Workload
  readonly #reference: OwnerReference
  /** By identity, each object as it was last wanted. */
  readonly #wanted: JournalledMap<string, Entry>
  /** The wanted objects that the input shows the real operator does not make, or makes under other names. */
  readonly #unmade: JournalledMap<string, Entry>

  constructor(deps: WorkloadDeps, owner: Workload, reference: OwnerReference) {
    this.#deps = deps
    this.#owner = owner
    this.#reference = reference
    this.#wanted = new JournalledMap(owner.journal)
    this.#unmade = new JournalledMap(owner.journal)
  }

  #byIdentity(objects: readonly KubeObject[]): Map<string, Entry> {
    const entries = objects.map((object) => {
      const metadata = { namespace: this.#owner.namespace, ownerReferences: [this.#reference], ...object.metadata }
      return this.#deps.cluster.registry.entryOf({ ...object, metadata })
    })
    return new Map(entries.map((entry) => [identityOf(objectKeyOf(entry)), entry]))
  }

  /** Takes the stored objects as those that were made for `objects`. */
  load(objects: readonly KubeObject[]): void {
    const { objects: store, coverage } = this.#deps.cluster
    const wanted = this.#byIdentity(objects)
    const others = wanted.size > 0 ? store.dependentsOf(this.#owner.key) : []
    const otherKinds = others.filter((entry) => !wanted.has(identityOf(objectKeyOf(entry)))).map(({ kind }) => kind)
    for (const [identity, entry] of wanted) {
      const key = objectKeyOf(entry)
      const isDisproved = coverage.provenance.kinds[key.kind] === 'listed' && !entry.definition.podSets
      if (!store.find(key) && (isDisproved || otherKinds.includes(key.kind))) this.#unmade.set(identity, entry)
      this.#wanted.set(identity, entry)
      this.#adopt(key)
    }
  }

  /** An object that was inferred from its pods names no owner. */
  #adopt(key: ObjectKey): void {
    const child = this.#deps.workloads.findLive(key)
    if (child && !child.parent && isInferred(child.metadata) && !controllerOf(child.metadata)) this.#owner.adopt(child)
  }

  /** `after`, with those of the templates of `before` that it spells differently but does not change. */
  #withSameTemplates(before: Entry, after: Entry): { object: KubeObject; isRetemplated: boolean } {
    const { annotations } = this.#deps.cluster.registry
    let [object, isRetemplated]: [KubeObject, boolean] = [after.object, false]
    for (const path of templatePaths(after)) {
      const [was, now] = [before, after].map((entry) => valueAt(entry.object, path) as PodTemplate | undefined)
      const isSame = was && Template.compareAsStored(was, now ?? {}, annotations) !== 'changed'
      if (isSame) object = withValueAt(object, path, was)
      else isRetemplated = true
    }
    return { object, isRetemplated }
  }

  /** Returns whether the object had to change. */
  #update(before: Entry, after: Entry, stored: Entry): boolean {
    const { object, isRetemplated } = this.#withSameTemplates(before, after)
    if (areEqual(before.object, object)) return false
    this.#deps.api.create(
      carryOver(before.object, object, stored.object) as KubeObject,
      isRetemplated ? undefined : stored.digests,
    )
    this.#wanted.set(identityOf(objectKeyOf(after)), { ...after, object } as Entry)
    return true
  }

  /**
   * Creates, changes and deletes objects until they are `objects`, but deletes none that `stays`. Returns whether those
   * differ from the last ones.
   */
  sync(objects: readonly KubeObject[], stays: (key: ObjectKey) => boolean): boolean {
    const { api, cluster } = this.#deps
    const wanted = this.#byIdentity(objects)
    const unwanted = [...this.#wanted.keys()].filter((identity) => !wanted.has(identity)).sort()
    let hasChanged = unwanted.length > 0
    for (const identity of unwanted) {
      const key = objectKeyOf(this.#wanted.get(identity) as Entry)
      if (stays(key)) continue
      if (cluster.objects.find(key)) api.delete(key)
      this.#wanted.delete(identity)
      this.#unmade.delete(identity)
    }
    for (const [identity, entry] of wanted) {
      const [before, stored] = [this.#wanted.get(identity), cluster.objects.find(objectKeyOf(entry))]
      if (before && stored) {
        hasChanged = this.#update(before, entry, stored) || hasChanged
      } else if (!this.#unmade.has(identity)) {
        hasChanged ||= !before
        this.#wanted.set(identity, entry)
        this.#adopt(objectKeyOf(entry))
        api.create(entry.object)
      } else if (
        before &&
        entry.definition.podSets &&
        !areEqual(before.object, this.#withSameTemplates(before, entry).object)
      ) {
        const message = `${this.#owner.title} has no ${entry.object.kind} ${entry.object.metadata.name}, but others that are not modelled, so the change is not carried over to them.`
        this.#deps.doubts.raise({ code: 'custom-resource', message }, this.#owner.root)
      }
    }
    return hasChanged
  }
}
