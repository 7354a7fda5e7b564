import { Cell } from '../cluster/journalled.js'
import type { ControlPlane } from './control-plane.js'
import type { Controller, ObjectChange } from './controller.js'

type Deps = Pick<ControlPlane, 'cluster' | 'loop' | 'pods'>

/** Forgetting costs as much as building the index, so it waits for at least this many pods and objects to go. */
const MIN_GONE = 10_000

/** For a run that keeps no history: frees what has gone, so that memory follows the pods that are alive. */
export class Forgetting implements Controller {
  readonly #deps: Deps
  readonly #gone: Cell<number>

  constructor(deps: Deps) {
    this.#deps = deps
    this.#gone = new Cell(deps.cluster.journal, 0)
  }

  podGone(): void {
    this.#gone.set(this.#gone.value + 1)
  }

  objectChanged({ after }: ObjectChange): void {
    if (!after) this.podGone()
  }

  instantEnded(): void {
    const { cluster, loop, pods } = this.#deps
    if (cluster.journal.recording || this.#gone.value < Math.max(MIN_GONE, cluster.podsByKey.size)) return
    this.#gone.set(0)
    cluster.forgetGone()
    pods.newOrPending.retain(({ gone }) => !gone)
    pods.disrupted.retain(({ pod }) => !pod.gone)
    for (const controller of loop.listeningTo('forgetGone')) controller.forgetGone?.()
  }
}
