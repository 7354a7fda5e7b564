import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { getOrCreate } from '../../kube/collections.js'
import type { Simulation } from '../simulation.js'
import type { Workload } from '../workloads/workload.js'

/** While steps are still to come, one of them may end the loop, so it is followed for longer. */
const ROUNDS_FOLLOWED = { afterLastStep: 3, beforeIt: 100 }

interface Rounds {
  readonly count: number
  readonly lastAt: number
}

/** A pod that tolerates a taint only for a while may be placed under it again and again. This tells when to stop. */
export class EvictionLoops {
  readonly #sim: Simulation
  readonly #rounds = new Map<Workload, Map<Node, Rounds>>()
  /** The pods that were left where they are, to stop their loop. */
  readonly #held = new Set<Pod>()

  constructor(sim: Simulation) {
    this.#sim = sim
  }

  get any(): boolean {
    return this.#held.size > 0
  }

  /** Counts a pod that was just placed where it cannot stay. If so, it must not be evicted, and its workload is marked. */
  isCaught(pod: Pod, node: Node, reason: string): boolean {
    const { cluster, clock, workloads, horizon } = this.#sim
    const workload = workloads.ownerOf(pod).root
    const byNode = getOrCreate(this.#rounds, workload, () => new Map<Node, Rounds>())
    const before = byNode.get(node)
    const count = (before?.count ?? 0) + Number(before?.lastAt !== clock.elapsed)
    cluster.journal.put(byNode, node, { count, lastAt: clock.elapsed })
    if (count <= (Number.isFinite(horizon) ? ROUNDS_FOLLOWED.beforeIt : ROUNDS_FOLLOWED.afterLastStep)) return false

    const message = `Its pod is placed on ${node.name}, evicted because it ${reason}, and placed there again, for ever.`
    cluster.journal.include(this.#held, pod, true)
    cluster.journal.set(workload, 'hindrance', { code: 'eviction-loop', message })
    return true
  }

  /** The pod may stay after all. */
  reprieve(pod: Pod): void {
    if (!this.#held.has(pod)) return
    const { cluster, workloads } = this.#sim
    const workload = workloads.ownerOf(pod).root
    cluster.journal.include(this.#held, pod, false)
    const stillLoops = workload.allPods.some((other) => this.#held.has(other) && !other.terminating)
    if (!stillLoops) cluster.journal.set(workload, 'hindrance', undefined)
  }
}
