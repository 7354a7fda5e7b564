import { Cell, JournalledSet } from '../../cluster/journalled.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { ControlPlane } from '../control-plane.js'
import { WorkQueue } from '../work-queue.js'
import type { ScaleUpCandidate } from './node-source.js'

type Deps = Pick<ControlPlane, 'cluster' | 'clock'>

/** Seconds between scale-ups, per node in the cluster, since each scale-up rebuilds its index several times. */
const SECONDS_APART_PER_NODE = 0.1

/** Decides when one node source is asked for nodes, and for which candidates. */
export class ScaleUpSchedule {
  readonly #deps: Deps
  readonly #bootTime: number
  readonly #due: WorkQueue<ScaleUpCandidate>
  /** The time of the latest scale-up, which may be yet to come. */
  readonly #latest: Cell<number>
  /** The pod shapes that an earlier scale-up did not help. Their pods trigger no further scale-up. */
  readonly #unhelped: JournalledSet<PodShape | undefined>

  constructor(deps: Deps, bootTime: number) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#bootTime = bootTime
    this.#due = new WorkQueue(journal)
    this.#latest = new Cell(journal, Number.NEGATIVE_INFINITY)
    this.#unhelped = new JournalledSet(journal)
  }

  add(arrivals: readonly ScaleUpCandidate[]): void {
    if (arrivals.length === 0) return
    const { clock, cluster } = this.#deps
    const booted = clock.elapsed + this.#bootTime
    const pause = Math.floor(cluster.nodesByName.size * SECONDS_APART_PER_NODE)
    if (booted > this.#latest.value) this.#latest.set(Math.max(booted, this.#latest.value + pause))
    clock.after(this.#latest.value - clock.elapsed, () => {
      for (const candidate of arrivals) this.#due.add(candidate)
    })
  }

  /** Calls `scaleUp` with the candidates whose nodes would have booted by now, and returns its result. */
  run(scaleUp: (candidates: readonly ScaleUpCandidate[]) => boolean): boolean {
    const due = [...this.#due.take()].filter(({ pod }) => !this.#unhelped.has(pod?.shape))
    const hasGrown = scaleUp(due)
    for (const candidate of due) if (candidate.pod && candidate.lacks() > 0) this.#unhelped.add(candidate.pod.shape)
    return hasGrown
  }

  forgetUnhelped(): void {
    this.#unhelped.clear()
  }
}
