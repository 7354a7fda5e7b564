import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { formatDuration } from '../../kube/duration.js'
import { formatTaint, secondsTolerated } from '../../kube/tolerations.js'
import type { Controller } from '../controller.js'
import { Inbox } from '../inbox.js'
import type { Simulation } from '../simulation.js'
import { isMirror } from '../workloads/bare-pod.js'
import { EvictionLoops } from './eviction-loops.js'

/** Evicts pods from nodes with NoExecute taints. */
export class TaintEviction implements Controller {
  readonly #sim: Simulation
  readonly #toJudge: Inbox<Pod>
  /** When each doomed pod is evicted. */
  readonly #deadlines = new Map<Pod, number>()
  /** The pods that were put on a node which already had the taint. */
  readonly #latecomers = new Set<Pod>()
  readonly #loops: EvictionLoops

  constructor(sim: Simulation) {
    this.#sim = sim
    this.#toJudge = new Inbox(sim.cluster.journal)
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
    if (!this.#deadlines.has(pod)) return
    this.#sim.cluster.journal.put(this.#deadlines, pod, undefined)
    this.#loops.reprieve(pod)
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
    if (seconds === Number.POSITIVE_INFINITY || !culprit) {
      cluster.journal.put(this.#deadlines, pod, undefined)
      this.#loops.reprieve(pod)
    } else if (seconds === undefined) {
      this.#evict(pod, `does not tolerate ${formatTaint(culprit)}`)
    } else if (!this.#deadlines.has(pod)) {
      // A clock that already runs is never reset, not even by a taint that is tolerated for less.
      const reason = `tolerates ${formatTaint(culprit)} for only ${formatDuration(seconds)}`
      const isLatecomer = this.#latecomers.has(pod)
      // A round of being placed and evicted takes some time, however little the pod tolerates.
      const delay = isLatecomer ? Math.max(1, seconds) : seconds
      const deadline = clock.elapsed + delay
      cluster.journal.put(this.#deadlines, pod, deadline)
      if (isLatecomer && this.#loops.isCaught(pod, node, reason, delay)) return
      clock.after(delay, () => this.#deadlines.get(pod) === deadline && this.#evict(pod, reason))
    }
  }

  #evict(pod: Pod, reason: string): void {
    this.#sim.cluster.journal.put(this.#deadlines, pod, undefined)
    this.#sim.pods.terminate(pod, { type: 'Evicted', reason, disruption: 'DeletionByTaintManager' })
  }
}

function evicts({ taints }: Node): boolean {
  return taints.some(({ effect }) => effect === 'NoExecute')
}
