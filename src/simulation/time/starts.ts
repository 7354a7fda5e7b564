import { JournalledMap } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller } from '../controller.js'
import { Stage, stageOf } from '../workloads/stages.js'
import type { Workload } from '../workloads/workload.js'

type Deps = Pick<ControlPlane, 'cluster' | 'clock' | 'loop' | 'workloads'>

/** When a workload's latest pod began to start on a node, and how often one of its pods has done so. */
export interface Start {
  readonly at: number
  readonly pods: number
}

/** Records the `Start` of each top owner, from when it is made. */
export class Starts implements Controller {
  readonly #deps: Deps
  readonly #byWorkload: JournalledMap<Workload, Start>

  constructor(deps: Deps) {
    this.#deps = deps
    this.#byWorkload = new JournalledMap(deps.cluster.journal)
    deps.loop.add(this)
  }

  of(workload: Workload): Start | undefined {
    return this.#byWorkload.get(workload)
  }

  podChanged(pod: Pod): void {
    if (stageOf(pod) !== Stage.starting) return
    const { root } = this.#deps.workloads.ownerOf(pod)
    this.#byWorkload.set(root, { at: this.#deps.clock.elapsed, pods: (this.of(root)?.pods ?? 0) + 1 })
  }
}
