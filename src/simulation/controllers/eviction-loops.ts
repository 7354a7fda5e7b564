import { JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { getOrCreate } from '../../kube/collections.js'
import type { ControlPlane } from '../control-plane.js'
import type { Workload } from '../workloads/workload.js'

/** How many rounds of a loop are simulated. The limit is higher while a later step might still end the loop. */
const ROUNDS_FOLLOWED = { afterLastStep: 3, beforeLastStep: 100 }

/** How often a workload's pods were placed on one node only to be evicted from it. */
interface Rounds {
  readonly count: number
  /** When the latest round began. */
  readonly startedAt: number
}

type Deps = Pick<ControlPlane, 'cluster' | 'clock' | 'loop' | 'workloads'>

/** Detects workloads whose pods are placed under a NoExecute taint and evicted again and again, to stop the loop. */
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
   * Counts a pod that was just placed where it can stay for only `stay` seconds, and returns whether it is in a loop.
   * If so, the caller must not evict it, and its workload gets an `eviction-loop` problem.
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
    if (count <= (Number.isFinite(loop.horizon.value) ? ROUNDS_FOLLOWED.beforeLastStep : ROUNDS_FOLLOWED.afterLastStep))
      return false

    const message = `Its pod is placed on ${node.name}, evicted because it ${reason}, and placed there again, for ever.`
    this.#leftInPlace.add(pod)
    cluster.journal.set(workload, 'ownProblem', { code: 'eviction-loop', message })
    return true
  }

  /** Stops tracking a pod that may stay or has gone. Clears the workload's problem if no other pod is in a loop. */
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
