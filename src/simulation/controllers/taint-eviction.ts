import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { formatDuration } from '../../kube/duration.js'
import { formatTaint, secondsTolerated } from '../../kube/tolerations.js'
import type { Controller } from '../controller.js'
import type { Simulation } from '../simulation.js'
import { WorkQueue } from '../work-queue.js'
import { isMirror } from '../workloads/bare-pod.js'
import { EvictionLoops } from './eviction-loops.js'

/** Evicts pods from nodes with NoExecute taints. */
export class TaintEviction implements Controller {
  readonly #sim: Simulation
  readonly #toJudge: WorkQueue<Pod>
  /** When each doomed pod is evicted. */
  readonly #deadlines = new Map<Pod, number>()
  /** The pods that were just put on a node which already had the taint. */
  readonly #latecomers = new Set<Pod>()
  readonly #loops: EvictionLoops

  constructor(sim: Simulation) {
    this.#sim = sim
    this.#toJudge = new WorkQueue(sim.cluster.journal)
    this.#loops = new EvictionLoops(sim)
  }

  start(): void {
    for (const node of this.#sim.cluster.nodes) if (evicts(node)) this.nodeChanged(node)
  }

  nodeChanged(node: Node): void {
    if (!evicts(node) && this.#deadlines.size === 0) return
    for (const pod of node.pods) this.#toJudge.add(pod)
  }

  podBound(pod: Pod): void {
    if (!pod.node || !evicts(pod.node)) return
    this.#sim.cluster.journal.include(this.#latecomers, pod, true)
    this.#toJudge.add(pod)
  }

  podGone(pod: Pod): void {
    if (this.#deadlines.has(pod)) this.#stopClock(pod)
  }

  run(): boolean {
    if (this.#toJudge.isEmpty) return false
    for (const pod of this.#toJudge.take()) {
      if (pod.node && !pod.terminating && !isMirror(pod)) this.#judge(pod, pod.node)
    }
    return true
  }

  #judge(pod: Pod, node: Node): void {
    const { cluster, clock } = this.#sim
    const { tolerations } = pod.shape.spec
    const seconds = secondsTolerated(node.taints, tolerations)
    const culprit = node.taints.find((taint) => secondsTolerated([taint], tolerations) === seconds)
    const isLatecomer = this.#latecomers.has(pod)
    cluster.journal.include(this.#latecomers, pod, false)
    if (seconds === Number.POSITIVE_INFINITY || !culprit) {
      this.#stopClock(pod)
      return
    }

    const taint = formatTaint(culprit)
    const reason =
      seconds === undefined ? `does not tolerate ${taint}` : `tolerates ${taint} for only ${formatDuration(seconds)}`
    if (seconds === undefined && !isLatecomer) {
      this.#evict(pod, reason)
    } else if (!this.#deadlines.has(pod)) {
      // A clock that already runs is never reset, not even by a taint that is tolerated for less. And a round of being
      // placed and evicted takes some time, even under a profile that places pods with no regard to taints.
      const delay = Math.max(isLatecomer ? 1 : 0, seconds ?? 0)
      const deadline = clock.elapsed + delay
      cluster.journal.put(this.#deadlines, pod, deadline)
      if (isLatecomer && this.#loops.isCaught(pod, node, reason, delay)) return
      clock.after(delay, () => this.#deadlines.get(pod) === deadline && this.#evict(pod, reason))
    }
  }

  #stopClock(pod: Pod): void {
    this.#sim.cluster.journal.put(this.#deadlines, pod, undefined)
    this.#loops.reprieve(pod)
  }

  #evict(pod: Pod, reason: string): void {
    this.#stopClock(pod)
    this.#sim.pods.terminate(pod, { type: 'Evicted', reason, disruption: 'DeletionByTaintManager' })
  }
}

function evicts({ taints }: Node): boolean {
  return taints.some(({ effect }) => effect === 'NoExecute')
}
