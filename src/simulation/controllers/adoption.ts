import { isMirror, type Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { isInferred } from '../../kube/inferred.js'
import { type Entry, objectKeyOf } from '../../kube/kinds.js'
import { keyOf, type LabelSelector } from '../../kube/objects/meta.js'
import { selects } from '../../kube/selectors.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import type { ControlledKind } from '../integration.js'
import { WorkQueue } from '../work-queue.js'
import { RevisedWorkload } from '../workloads/revised-workload.js'

type Deps = Pick<ControlPlane, 'cluster' | 'api' | 'pods' | 'workloads'>

export function selectsPod(selector: LabelSelector | undefined, { shape }: Pod): boolean {
  return selector !== undefined && selects(selector, shape.labels)
}

/** Gives a pod without an owner to the workload that selects it, which then counts it as one of its replicas. */
export class Adoption implements Controller {
  readonly #deps: Deps
  readonly #kinds: readonly ControlledKind[]
  readonly #owners: WorkQueue<Entry>
  readonly #orphans: WorkQueue<PodShape>

  constructor(deps: Deps) {
    const kinds: readonly ControlledKind[] = deps.cluster.registry.kinds
    this.#deps = deps
    this.#kinds = kinds.filter(({ adopts }) => adopts)
    this.#owners = new WorkQueue(deps.cluster.journal)
    this.#orphans = new WorkQueue(deps.cluster.journal)
  }

  objectChanged({ after, isApplied }: ObjectChange): void {
    if (after && isApplied && this.#kinds.includes(after.definition)) this.#owners.add(after)
  }

  podCreated(pod: Pod): void {
    if (!pod.shape.controller) this.#orphans.add(pod.shape)
  }

  podUpdated(pod: Pod): void {
    this.podCreated(pod)
  }

  run(): boolean {
    if (this.#owners.isEmpty && this.#orphans.isEmpty) return false
    const { objects, podsByKey } = this.#deps.cluster
    for (const owner of this.#owners.take()) {
      const stored = objects.list('Pod', owner.object.metadata.namespace)
      for (const pod of stored.flatMap(({ metadata }) => podsByKey.get(keyOf(metadata)) ?? [])) this.#offer(pod, owner)
    }
    for (const { pods, namespace } of this.#orphans.take()) {
      const owners = this.#kinds.flatMap(({ id }) => objects.entries(id, namespace))
      for (const owner of owners) for (const pod of [...pods]) this.#offer(pod, owner)
    }
    return true
  }

  #offer(pod: Pod, entry: Entry): void {
    const { cluster, api, pods, workloads } = this.#deps
    const { adopts }: ControlledKind = entry.definition
    if (pod.shape.controller || pod.terminating || isMirror(pod) || !adopts?.(entry.object, pod)) return
    const owner = workloads.findLive(objectKeyOf(entry))
    if (!owner || owner.isBeingDeleted || isInferred(entry.object.metadata)) return
    const barePod = workloads.ownerOf(pod)
    if (owner instanceof RevisedWorkload) owner.learnRevisionOf(pod)
    pods.adopt(pod, owner)
    // A pod with a controller is not stored as an object, and has no workload of its own.
    api.delete(barePod.key, { orphansDependents: true })
    workloads.forget(barePod, 'stored')
    cluster.notes.add('adopted', `${owner.title} adopts the pods without an owner that it selects, as its replicas.`)
  }
}
