import type { Pod } from '../../cluster/pod.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { Simulation } from '../simulation.js'
import { WorkQueue } from '../work-queue.js'
import type { Workload } from '../workloads/workload.js'

/** Something that a new node might help: a Pending pod, or a gang that has no pods until Volcano admits it. */
export interface ScaleUpCandidate {
  readonly workload: Workload
  readonly pod?: Pod
  /** For how many pods it lacks a node. One that has preempted others only waits for them to go. */
  lacks(): number
}

function awaitsAdmission({ isVolcano, terms, phase, members }: Gang): boolean {
  return isVolcano && terms !== undefined && phase === 'Pending' && members.length === 0
}

/** Those who want nodes. They arrive, wait, and are given up on until something changes. */
export class ScaleUpCandidates {
  readonly #sim: Simulation
  readonly #arrivals: WorkQueue<ScaleUpCandidate>
  readonly #waiting: WorkQueue<ScaleUpCandidate>
  readonly #givenUp: WorkQueue<ScaleUpCandidate>
  readonly #unadmitted = new Set<Gang>()

  constructor(sim: Simulation) {
    const { journal } = sim.cluster
    this.#sim = sim
    this.#arrivals = new WorkQueue(journal)
    this.#waiting = new WorkQueue(journal)
    this.#givenUp = new WorkQueue(journal)
  }

  enrol(pod: Pod): void {
    const { spec, isDaemon } = pod.shape
    if (spec.nodeName || spec.schedulingGates?.length || isDaemon) return
    const lacks = () => Number(!pod.node && !pod.gone && !pod.nominatedNode)
    this.#arrivals.add({ workload: this.#sim.workloads.ownerOf(pod).root, pod, lacks })
  }

  #enrolGangs(): void {
    const { gangs, cluster } = this.#sim
    for (const gang of gangs.all) {
      const workload = awaitsAdmission(gang) ? gangs.workloadOf(gang) : undefined
      if (workload && !this.#unadmitted.has(gang)) this.#arrivals.add({ workload, lacks: () => workload.missing })
      cluster.journal.include(this.#unadmitted, gang, workload !== undefined)
    }
  }

  /** Those for whom the schedulers found no node at this instant. They wait from now. */
  takeArrivals(): ScaleUpCandidate[] {
    this.#enrolGangs()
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

  /** Has those who wait arrive again, for a pool that has got room. */
  renew(): void {
    for (const candidate of this.#waiting.take()) this.#arrivals.add(candidate)
  }

  /** Has those who were given up on arrive again. */
  recall(): void {
    for (const candidate of this.#givenUp.take()) {
      const { workload } = candidate
      if (workload.ownProblem?.code === 'no-pool') workload.journal.set(workload, 'ownProblem', undefined)
      this.#arrivals.add(candidate)
    }
  }
}
