import { JournalledSet } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { ControlPlane } from '../control-plane.js'
import { Gangs } from '../gangs/gangs.js'
import { WorkQueue } from '../work-queue.js'
import type { ScaleUpCandidate } from './node-source.js'

type Deps = Pick<ControlPlane, 'cluster' | 'workloads'>

/**
 * Tracks the pods and gangs that need a new node. A candidate starts as an arrival, waits for a scale-up, and is then
 * given up on until the cluster changes.
 */
export class ScaleUpCandidates {
  readonly #deps: Deps
  readonly #arrivals: WorkQueue<ScaleUpCandidate>
  readonly #waiting: WorkQueue<ScaleUpCandidate>
  readonly #givenUp: WorkQueue<ScaleUpCandidate>
  readonly #unadmitted: JournalledSet<Gang>

  constructor(deps: Deps) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#unadmitted = new JournalledSet(deps.cluster.journal)
    this.#arrivals = new WorkQueue(journal)
    this.#waiting = new WorkQueue(journal)
    this.#givenUp = new WorkQueue(journal)
  }

  add(pod: Pod): void {
    const { spec, isDaemon } = pod.shape
    if (spec.nodeName || spec.schedulingGates?.length || isDaemon) return
    const lacks = () => Number(!pod.node && !pod.gone && !pod.nominatedNode)
    this.#arrivals.add({ workload: this.#deps.workloads.ownerOf(pod).root, pod, lacks })
  }

  #addGangs(): void {
    const { workloads, cluster } = this.#deps
    for (const gang of cluster.part(Gangs).all) {
      const caveat = gang.whileUnadmitted
      const workload = caveat && workloads.ofGang(gang)
      if (workload && !this.#unadmitted.has(gang))
        this.#arrivals.add({ workload, caveat, lacks: () => workload.missing })
      this.#unadmitted.include(gang, workload !== undefined)
    }
  }

  /** Returns the new candidates that the schedulers could not place at this instant, and marks them as waiting. */
  takeArrivals(): ScaleUpCandidate[] {
    this.#addGangs()
    const arrivals = [...this.#arrivals.take()].filter((each) => each.lacks() > 0 || each.pod?.nominatedNode)
    for (const candidate of arrivals) this.#waiting.add(candidate)
    return arrivals
  }

  get waiting(): ScaleUpCandidate[] {
    const waiting = [...this.#waiting.take()].filter((candidate) => candidate.lacks() > 0)
    for (const candidate of waiting) this.#waiting.add(candidate)
    return waiting
  }

  giveUp(): void {
    for (const candidate of this.#waiting.take()) this.#givenUp.add(candidate)
  }

  /** Turns the waiting candidates into arrivals again, for when a pool has room for more nodes. */
  retryWaiting(): void {
    for (const candidate of this.#waiting.take()) this.#arrivals.add(candidate)
  }

  /** Turns the candidates that were given up on into arrivals again. */
  retryGivenUp(): void {
    for (const candidate of this.#givenUp.take()) {
      const { workload } = candidate
      if (workload.ownProblem?.code === 'no-pool') workload.journal.set(workload, 'ownProblem', undefined)
      this.#arrivals.add(candidate)
    }
  }
}
