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
  readonly #toCheck: WorkQueue<Pod>
  /** The time at which each pod is to be evicted. */
  readonly #deadlines: JournalledMap<Pod, number>
  /** The pods that were just put on a node which already had the taint. */
  readonly #placedUnderTaint: JournalledSet<Pod>
  readonly #loops: EvictionLoops

  constructor(deps: Deps) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#deadlines = new JournalledMap(journal)
    this.#placedUnderTaint = new JournalledSet(journal)
    this.#toCheck = new WorkQueue(journal)
    this.#loops = new EvictionLoops(deps)
  }

  start(): void {
    for (const node of this.#deps.cluster.nodes) if (evicts(node)) this.nodeChanged(node)
  }

  nodeChanged(node: Node): void {
    if (!evicts(node) && this.#deadlines.size === 0) return
    for (const pod of node.pods) this.#toCheck.add(pod)
  }

  podBound(pod: Pod): void {
    if (!pod.node || !evicts(pod.node)) return
    this.#placedUnderTaint.add(pod)
    this.#toCheck.add(pod)
  }

  podUpdated(pod: Pod): void {
    this.#toCheck.add(pod)
  }

  podGone(pod: Pod): void {
    if (this.#deadlines.has(pod)) this.#cancelEviction(pod)
  }

  run(): boolean {
    if (this.#toCheck.isEmpty) return false
    for (const pod of this.#toCheck.take()) {
      if (pod.node && !pod.terminating && !isMirror(pod)) this.#check(pod, pod.node)
    }
    return true
  }

  #check(pod: Pod, node: Node): void {
    const { clock } = this.#deps
    const { tolerations } = pod.shape.spec
    const seconds = secondsTolerated(node.taints, tolerations)
    const deciding = node.taints.find((taint) => secondsTolerated([taint], tolerations) === seconds)
    const wasPlacedUnderTaint = this.#placedUnderTaint.has(pod)
    this.#placedUnderTaint.delete(pod)
    if (seconds === Number.POSITIVE_INFINITY || !deciding) {
      this.#cancelEviction(pod)
      return
    }

    const taint = formatTaint(deciding)
    const reason =
      seconds === undefined ? `does not tolerate ${taint}` : `tolerates ${taint} for only ${formatDuration(seconds)}`
    if (seconds === undefined && !wasPlacedUnderTaint) {
      this.#evict(pod, reason)
    } else if (!this.#deadlines.has(pod)) {
      // A running timer is never reset, not even by a taint that is tolerated for less. Placing and evicting a pod
      // takes at least a second, even under a profile that ignores taints.
      const delay = Math.max(wasPlacedUnderTaint ? 1 : 0, seconds ?? 0)
      const deadline = clock.elapsed + delay
      this.#deadlines.set(pod, deadline)
      if (wasPlacedUnderTaint && this.#loops.isInLoop(pod, node, reason, delay)) return
      clock.after(delay, () => this.#deadlines.get(pod) === deadline && this.#evict(pod, reason))
    }
  }

  #cancelEviction(pod: Pod): void {
    this.#deadlines.delete(pod)
    this.#loops.forget(pod)
  }

  #evict(pod: Pod, reason: string): void {
    this.#cancelEviction(pod)
    this.#deps.pods.terminate(pod, { type: 'Evicted', reason, disruption: 'DeletionByTaintManager' })
  }
}

function evicts({ taints }: Node): boolean {
  return taints.some(({ effect }) => effect === 'NoExecute')
}
