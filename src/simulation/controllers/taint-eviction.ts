import { JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { isMirror } from '../../cluster/pod.js'
import { formatDuration } from '../../kube/duration.js'
import { formatTaint, secondsTolerated } from '../../kube/tolerations.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller } from '../controller.js'
import { WorkQueue } from '../work-queue.js'
import { EvictionLoops } from './eviction-loops.js'

type Deps = Pick<ControlPlane, 'cluster' | 'clock' | 'loop' | 'pods' | 'workloads'>

/** Evicts pods from nodes with NoExecute taints. */
export class TaintEviction implements Controller {
  readonly #deps: Deps
  readonly #toJudge: WorkQueue<Pod>
  /** When each doomed pod is evicted. */
  readonly #deadlines: JournalledMap<Pod, number>
  /** The pods that were just put on a node which already had the taint. */
  readonly #latecomers: JournalledSet<Pod>
  readonly #loops: EvictionLoops

  constructor(deps: Deps) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#deadlines = new JournalledMap(journal)
    this.#latecomers = new JournalledSet(journal)
    this.#toJudge = new WorkQueue(journal)
    this.#loops = new EvictionLoops(deps)
  }

  start(): void {
    for (const node of this.#deps.cluster.nodes) if (evicts(node)) this.nodeChanged(node)
  }

  nodeChanged(node: Node): void {
    if (!evicts(node) && this.#deadlines.size === 0) return
    for (const pod of node.pods) this.#toJudge.add(pod)
  }

  podBound(pod: Pod): void {
    if (!pod.node || !evicts(pod.node)) return
    this.#latecomers.add(pod)
    this.#toJudge.add(pod)
  }

  podUpdated(pod: Pod): void {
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
    const { clock } = this.#deps
    const { tolerations } = pod.shape.spec
    const seconds = secondsTolerated(node.taints, tolerations)
    const culprit = node.taints.find((taint) => secondsTolerated([taint], tolerations) === seconds)
    const isLatecomer = this.#latecomers.has(pod)
    this.#latecomers.delete(pod)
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
      this.#deadlines.set(pod, deadline)
      if (isLatecomer && this.#loops.isCaught(pod, node, reason, delay)) return
      clock.after(delay, () => this.#deadlines.get(pod) === deadline && this.#evict(pod, reason))
    }
  }

  #stopClock(pod: Pod): void {
    this.#deadlines.delete(pod)
    this.#loops.reprieve(pod)
  }

  #evict(pod: Pod, reason: string): void {
    this.#stopClock(pod)
    this.#deps.pods.terminate(pod, { type: 'Evicted', reason, disruption: 'DeletionByTaintManager' })
  }
}

function evicts({ taints }: Node): boolean {
  return taints.some(({ effect }) => effect === 'NoExecute')
}
