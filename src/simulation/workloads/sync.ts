import type { Pod } from '../../cluster/pod.js'
import { type Entry, type ObjectKey, objectKeyOf } from '../../kube/kinds.js'
import type { OwnerReference } from '../../kube/objects/meta.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { PodObject } from '../../kube/objects/pod.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import type { ControlledKind } from '../integration.js'
import { Operator } from '../operators/operator.js'
import { Owner } from '../operators/owner.js'
import { UndeclaredOwner } from '../operators/undeclared-owner.js'
import type { Schedulers } from '../scheduling/back-end.js'
import { guessOwner, podsByController } from './inferred-owners.js'
import { checkPodLimit, releasePodLimit } from './pod-limit.js'
import type { Workload, WorkloadDeps } from './workload.js'

type Deps = WorkloadDeps &
  Pick<ControlPlane, 'workloads' | 'queues'> & { readonly schedulers: Pick<Schedulers, 'backEndFor'> }

/** Keeps a workload for each stored object whose kind has a controller: makes it, updates it and retires it. */
export class WorkloadSync implements Controller {
  readonly #deps: Deps

  constructor(deps: Deps) {
    this.#deps = deps
  }

  load(): void {
    const { cluster, workloads } = this.#deps
    const kinds: readonly ControlledKind[] = cluster.registry.kinds
    for (const { id, controller } of kinds) {
      // Ownerless pods get their workloads below, once their PodGroups have theirs.
      if (!controller || id === 'Pod') continue
      for (const entry of cluster.objects.entries(id)) {
        const workload = controller(this.#deps, this.#asControlled(entry, false), undefined)
        if (workload) workloads.add(workload)
      }
    }
    for (const workload of workloads.unsorted) this.#offerToOwner(workload)
    for (const pods of podsByController(cluster)) this.#addStoredPods(pods)
    for (const workload of [...workloads.unsorted]) workload.afterLoad()
  }

  #asControlled(entry: Entry, isNew: boolean): Entry {
    return this.#deps.queues.gate?.asControlled(entry, isNew) ?? entry
  }

  #addStoredPods(pods: readonly Pod[]): void {
    const { cluster, workloads } = this.#deps
    const { controller, namespace, isOwnerless } = (pods[0] as Pod).shape
    const owner = controller && !isOwnerless ? this.#ownerOf(controller, namespace, pods) : undefined
    for (const pod of pods) {
      const entry = owner ? undefined : cluster.objects.entry('Pod', pod.name, pod.shape.namespace)
      const barePod = entry && this.build(entry)
      workloads.addPod(owner ?? workloads.add(barePod as Workload), pod)
    }
  }

  /** The workload that owns these pods. An owner whose controller is not modelled is taken to keep the pods that it has. */
  #ownerOf(controller: OwnerReference, namespace: string, pods: readonly Pod[]): Workload {
    const { cluster, workloads } = this.#deps
    const known = workloads.find(cluster.registry.keyOfOwner(controller, namespace))
    if (known?.ownsPods) return known
    // A pod may make pods of its own, as a Spark driver does. The operator of the first answers for them.
    const above =
      controller.kind === 'Pod' ? cluster.podsByKey.get(`${namespace}/${controller.name}`)?.shape.controller : undefined
    const operator = above && workloads.find(cluster.registry.keyOfOwner(above, namespace))
    if (operator instanceof Owner && operator.ownsPods) return operator
    const owner = new UndeclaredOwner(
      this.#deps,
      cluster.registry.entryOf(guessOwner(controller, pods, cluster.registry)),
    )
    cluster.notes.addAll([owner.caveat])
    return workloads.add(owner, 'unmodelled')
  }

  #offerToOwner(workload: Workload): void {
    const { cluster, workloads } = this.#deps
    const { metadata, namespace } = workload
    const find = (owner: OwnerReference) => workloads.findLive(cluster.registry.keyOfOwner(owner, namespace))
    const controller = controllerOf(metadata)
    // Some operators do not mark themselves as the controller of what they make.
    const parent = controller
      ? find(controller)
      : metadata.ownerReferences?.map(find).find((each) => each instanceof Owner)
    // Objects can name each other as owners in a circle.
    if (parent && parent.root !== workload) parent.adopt(workload)
  }

  /**
   * Creates an object's workload, if its kind has a controller. A parent may adopt it, but it is not yet registered.
   */
  build(entry: Entry, before?: Entry): Workload | undefined {
    const { controller }: ControlledKind = entry.definition
    const workload = controller?.(this.#deps, entry, before)
    if (workload && entry.kind === 'Pod') this.#offerToGroup(workload, entry.object)
    else if (workload && !entry.origin) this.#offerToOwner(workload)
    return workload
  }

  /** A pod without an owner is reported as a part of the group that it names. */
  #offerToGroup(barePod: Workload, { metadata: { annotations }, spec }: PodObject): void {
    const { schedulers, workloads } = this.#deps
    const group = schedulers.backEndFor(spec).groupNamedBy({ namespace: barePod.namespace, annotations, spec })
    if (group) workloads.find(group)?.adopt(barePod)
  }

  objectChanged({ key, before, after, isApplied }: ObjectChange): void {
    if (!after) {
      this.#retire(key)
      return
    }
    const { workloads } = this.#deps
    const existing = workloads.findLive(key)
    const entry = this.#asControlled(after, !before)
    const workload = existing ?? this.build(entry, before)
    if (!workload) return
    if (isApplied) workloads.markApplied(workload, after.origin)
    if (existing) {
      workloads.requeue(existing)
      existing.update(entry)
    } else {
      workloads.add(workload)
      const wasRunning = isApplied && workload instanceof Operator && this.#takeOver(workload)
      workload.journal.set(workload, 'isNew', !before && !wasRunning)
    }
    if (isApplied) checkPodLimit(workload)
  }

  /** Gives an applied object the pods and workloads that name it as their owner. Returns whether there are any. */
  #takeOver(operator: Operator): boolean {
    const { cluster, workloads } = this.#deps
    const standIn = workloads.findLive(operator.key, 'unmodelled')
    const children = cluster.objects
      .dependentsOf(operator.key)
      .flatMap((each) => workloads.findLive(objectKeyOf(each)) ?? [])
    if (!standIn && children.length === 0) return false
    for (const child of children) this.#offerToOwner(child)
    if (standIn) {
      for (const pod of [...standIn.allPods]) workloads.movePod(pod, operator)
      for (const field of ['serving', 'baseline', 'baselineDip'] as const)
        operator.journal.set(operator, field, standIn[field])
      standIn.retire()
      workloads.forget(standIn, 'unmodelled')
    }
    operator.afterLoad()
    return true
  }

  /** The workloads that go with an object: its own, or for a Namespace all that are in it. */
  #workloadsOf(key: ObjectKey): (Workload | undefined)[] {
    const { cluster, workloads } = this.#deps
    if (key.kind === 'Namespace') return workloads.all().filter(({ namespace }) => namespace === key.name)
    // An owner without a namespace has a workload in each namespace where it has pods.
    if (key.namespace === undefined && cluster.registry.get(key.kind).isUnknown)
      return workloads.all().filter((each) => each.key.kind === key.kind && each.name === key.name)
    return [workloads.find(key), workloads.find(key, 'unmodelled')]
  }

  #retire(key: ObjectKey): void {
    const { workloads } = this.#deps
    for (const workload of this.#workloadsOf(key)) {
      if (!workload || workload.deleted) continue
      workload.retire()
      releasePodLimit(workload)
      workloads.involve(workload)
      workloads.requeue(workload)
    }
  }
}
