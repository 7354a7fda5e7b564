import { Cell } from '../../../cluster/journalled.js'
import type { Pod } from '../../../cluster/pod.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { type Cache, getOrCreate } from '../../../kube/collections.js'
import type { DisruptionDeps } from './deps.js'

/** The refusals that the removal of a node can end. */
const PASSING = ['limit', 'topology']

/** The pods that the test of a removal has to place beside the nodes' own: Pending ones, and those of nodes that go. */
export class WaitingPods {
  readonly #deps: DisruptionDeps
  /** The pods that had no node among those with an id below `seen`. */
  readonly #unplaced: Cell<{ readonly pods: readonly Pod[]; readonly seen: number }>
  readonly #hopeless: () => Cache<PodShape, boolean>

  constructor(deps: DisruptionDeps) {
    const { journal, objects } = deps.cluster
    this.#deps = deps
    this.#unplaced = new Cell<{ pods: readonly Pod[]; seen: number }>(journal, { pods: [], seen: 0 })
    this.#hopeless = objects.derived(['NodePool', 'DaemonSet'], () => new Map())
  }

  /** A pod that no pool can hold changes no test, and costs each a look at every node. */
  #isHopeless(pod: Pod): boolean {
    return getOrCreate(this.#hopeless(), pod.shape, () => {
      const failure = this.#deps.provisioner.schedule([pod]).failures.get(pod)
      return failure?.refusals.every(({ refusal }) => !PASSING.includes(refusal.type)) ?? false
    })
  }

  list(): Pod[] {
    const { items } = this.#deps.pods.newOrPending
    const { pods, seen } = this.#unplaced.value
    const unplaced = [...pods, ...items.slice(items.findLastIndex(({ id }) => id < seen) + 1)].filter(
      ({ node, terminating }) => !node && !terminating,
    )
    this.#unplaced.set({ pods: unplaced, seen: this.#deps.cluster.nextPodId })
    const pending = unplaced.filter((pod) => {
      const { nodeName, schedulingGates } = pod.shape.spec
      return !pod.nominatedNode && !nodeName && !schedulingGates?.length && !this.#isHopeless(pod)
    })
    return [...pending, ...this.#deps.provisioner.podsOfDeletingNodes]
  }
}
