import type { PodShape } from '../../cluster/pod-shape.js'
import type { Simulation } from '../simulation.js'
import { WorkQueue } from '../work-queue.js'
import type { ScaleUpCandidate } from './candidates.js'

/** Each wave has the whole cluster indexed several times, so the larger it is, the fewer there may be. */
const SECONDS_APART_PER_NODE = 0.1

/** When one pool is asked for nodes, and for whom. */
export class Waves {
  readonly #sim: Simulation
  readonly #bootTime: number
  readonly #overdue: WorkQueue<ScaleUpCandidate>
  /** The time of the latest wave, which may be yet to come. */
  latest = Number.NEGATIVE_INFINITY
  /** Pods like these were left out by an earlier wave, and start no other. */
  unhelped: ReadonlySet<PodShape | undefined> = new Set()

  constructor(sim: Simulation, bootTime: number) {
    this.#sim = sim
    this.#bootTime = bootTime
    this.#overdue = new WorkQueue(sim.cluster.journal)
  }

  schedule(arrivals: readonly ScaleUpCandidate[]): void {
    if (arrivals.length === 0) return
    const { clock, cluster } = this.#sim
    const booted = clock.elapsed + this.#bootTime
    const pause = Math.floor(cluster.nodesByName.size * SECONDS_APART_PER_NODE)
    if (booted > this.latest)
      cluster.journal.set<Waves, 'latest'>(this, 'latest', Math.max(booted, this.latest + pause))
    clock.after(this.latest - clock.elapsed, () => {
      for (const candidate of arrivals) this.#overdue.add(candidate)
    })
  }

  /** Has `serve` deal with those whose nodes would have booted by now. */
  run(serve: (candidates: readonly ScaleUpCandidate[]) => boolean): boolean {
    const due = [...this.#overdue.take()].filter(({ pod }) => !this.unhelped.has(pod?.shape))
    const hasGrown = serve(due)
    const left = due.flatMap((candidate) => (candidate.pod && candidate.lacks() > 0 ? candidate.pod.shape : []))
    if (left.length > 0) this.#setUnhelped([...this.unhelped, ...left])
    return hasGrown
  }

  forgive(): void {
    if (this.unhelped.size > 0) this.#setUnhelped([])
  }

  #setUnhelped(shapes: readonly (PodShape | undefined)[]): void {
    this.#sim.cluster.journal.set<Waves, 'unhelped'>(this, 'unhelped', new Set(shapes))
  }
}
