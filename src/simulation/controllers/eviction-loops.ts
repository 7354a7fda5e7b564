import { JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { getOrCreate } from '../../kube/collections.js'
import type { ControlPlane } from '../control-plane.js'
import type { Workload } from '../workloads/workload.js'

/** While steps are still to come, one of them may end the loop, so it is followed for longer. */
const ROUNDS_FOLLOWED = { afterLastStep: 3, beforeIt: 100 }

interface Rounds {
  readonly count: number
  /** When the latest round began. */
  readonly startedAt: number
}

type Deps = Pick<ControlPlane, 'cluster' | 'clock' | 'loop' | 'workloads'>

/** A pod that tolerates a taint only for a while may be placed under it again and again. This tells when to stop. */
export class EvictionLoops {
  readonly #deps: Deps
  readonly #rounds: JournalledMap<Workload, JournalledMap<Node, Rounds>>
  /** The pods that were left where they are, to stop their loop. */
  readonly #leftInPlace: JournalledSet<Pod>

  constructor(deps: Deps) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#rounds = new JournalledMap(journal)
    this.#leftInPlace = new JournalledSet(journal)
  }

  /**
   * Counts a pod that was just placed where it can stay for only `stay` seconds, and says whether it is in a loop. If
   * so, it must not be evicted, and its workload is marked.
   */
  isInLoop(pod: Pod, node: Node, reason: string, stay = 0): boolean {
    const { cluster, clock, workloads, loop } = this.#deps
    const workload = workloads.ownerOf(pod).root
    const byNode = getOrCreate<Workload, JournalledMap<Node, Rounds>>(
      this.#rounds,
      workload,
      () => new JournalledMap(cluster.journal),
    )
    const before = byNode.get(node)
    // Siblings that arrive before the first of them was evicted belong to the same round.
    const isNewRound = !before || (clock.elapsed > before.startedAt && clock.elapsed >= before.startedAt + stay)
    const count = (before?.count ?? 0) + Number(isNewRound)
    if (isNewRound) byNode.set(node, { count, startedAt: clock.elapsed })
    if (count <= (Number.isFinite(loop.horizon.value) ? ROUNDS_FOLLOWED.beforeIt : ROUNDS_FOLLOWED.afterLastStep))
      return false

    const message = `Its pod is placed on ${node.name}, evicted because it ${reason}, and placed there again, for ever.`
    this.#leftInPlace.add(pod)
    cluster.journal.set(workload, 'ownProblem', { code: 'eviction-loop', message })
    return true
  }

  /** The pod may stay after all, or has gone for another reason. */
  forget(pod: Pod): void {
    if (!this.#leftInPlace.has(pod)) return
    const { cluster, workloads } = this.#deps
    const workload = workloads.ownerOf(pod).root
    this.#leftInPlace.delete(pod)
    const stillLoops = workload.allPods.some((other) => this.#leftInPlace.has(other) && !other.terminating)
    if (stillLoops || workload.ownProblem?.code !== 'eviction-loop') return
    cluster.journal.set(workload, 'ownProblem', undefined)
  }
}
