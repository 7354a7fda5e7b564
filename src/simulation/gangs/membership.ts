import type { Pod } from '../../cluster/pod.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller } from '../controller.js'
import type { Schedulers } from '../scheduling/back-end.js'
import { Gangs } from './gangs.js'

type Deps = Pick<ControlPlane, 'cluster' | 'workloads'> & { readonly schedulers: Pick<Schedulers, 'backEndFor'> }

/** Adds each pod to its gang, if it has one, and marks the gangs as changed after anything that could affect one. */
export class GangMembership implements Controller {
  readonly #deps: Deps
  readonly #gangs: Gangs

  constructor(deps: Deps) {
    this.#deps = deps
    this.#gangs = deps.cluster.part(Gangs)
  }

  load(): void {
    for (const { pods } of this.#deps.cluster.shapes.all) {
      // Pods of one shape are all in a gang, or none is.
      for (const pod of pods) if (!this.#join(pod)) break
    }
  }

  #join(pod: Pod): Gang | undefined {
    const { workloads, schedulers } = this.#deps
    const owner = workloads.ownerOf(pod)
    const gang = owner.gang ?? schedulers.backEndFor(pod.shape).gangFor(pod, owner)
    if (!gang) return undefined
    this.#gangs.addMember(gang, pod)
    this.podChanged(pod)
    return gang
  }

  podCreated(pod: Pod): void {
    this.#join(pod)
  }

  podChanged(pod: Pod): void {
    const gang = this.#gangs.of(pod)
    if (!gang) return
    const { workloads } = this.#deps
    const workload = workloads.ofGang(gang)
    if (workload) workloads.requeue(workload)
    if (workload && !workload.deleted && pod.terminating) workloads.involve(workload)
    // No scheduler reads whether a pod is Ready.
    if (!pod.ready || pod.terminating) this.#gangs.markChanged()
  }

  podUpdated(): void {
    this.#gangs.markChanged()
  }

  podGone(pod: Pod): void {
    const gang = this.#gangs.of(pod)
    this.podChanged(pod)
    if (gang) this.#deps.cluster.journal.remove(gang.members, pod)
    this.#gangs.markChanged()
  }

  podBound(): void {
    this.#gangs.markChanged()
  }

  nodeChanged(): void {
    this.#gangs.markChanged()
  }

  objectChanged(): void {
    this.#gangs.markChanged()
  }
}
