import type { Pod } from '../../cluster/pod.js'
import type { Entry, ObjectKey } from '../../kube/kinds.js'
import type { OwnerReference } from '../../kube/objects/meta.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { PodObject } from '../../kube/objects/pod.js'
import { REPLICATED } from '../../kube/pod-templates.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import type { ControlledKind } from '../integration.js'
import type { Schedulers } from '../scheduling/back-end.js'
import { guessOwner, podsByController } from './inferred-owners.js'
import { checkPodLimit } from './pod-limit.js'
import { ReplicaSet } from './replica-set.js'
import type { Workload, WorkloadDeps } from './workload.js'

type Deps = WorkloadDeps & Pick<ControlPlane, 'workloads'> & { readonly schedulers: Pick<Schedulers, 'backEndFor'> }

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
        const workload = controller(this.#deps, entry, undefined)
        if (workload) workloads.add(workload)
      }
    }
    for (const workload of workloads.unsorted) this.#offerToOwner(workload)
    for (const pods of podsByController(cluster)) this.#addStoredPods(pods)
    for (const workload of workloads.unsorted) workload.afterLoad()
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

  /** The workload that owns these pods. An owner whose controller is not modelled is taken to act as a ReplicaSet. */
  #ownerOf(controller: OwnerReference, namespace: string, pods: readonly Pod[]): Workload {
    const { cluster, workloads } = this.#deps
    const known = workloads.find(cluster.registry.keyOfOwner(controller, namespace))
    if (known?.ownsPods) return known
    const message = `The controller of ${controller.kind} is not modelled. It is taken to replace each pod that it loses with one like it.`
    cluster.notes.add('unknown-controller', message)
    const guess = cluster.registry.entryOf(guessOwner(controller, pods, cluster.registry))
    const definition = { ...guess.definition, ...REPLICATED }
    return workloads.add(new ReplicaSet(this.#deps, { ...guess, definition } as Entry), 'unmodelled')
  }

  #offerToOwner(workload: Workload): void {
    const { cluster, workloads } = this.#deps
    const owner = controllerOf(workload.metadata)
    const parent = owner && workloads.findLive(cluster.registry.keyOfOwner(owner, workload.namespace))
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
    const workload = existing ?? this.build(after, before)
    if (!workload) return
    if (isApplied) workloads.markApplied(workload, after.origin)
    if (existing) existing.update(after)
    else workloads.add(workload).journal.set(workload, 'isNew', !before)
    if (isApplied) checkPodLimit(workload)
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
      workloads.involve(workload)
      workloads.requeue(workload)
    }
  }
}
