import type { Journal } from '../../cluster/journal.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import { type Gang, type Headcount, isGated, isRequestless, podIndexOf, taskOf } from './gang.js'

const PRIORITY_ANNOTATION = 'volcano.sh/task-priority'

/** Finds nodes for pods and puts them there. Whatever `bind` does must go through the journal. */
export interface Placer {
  nodeFor(pod: Pod): Node | undefined
  bind(pod: Pod, node: Node): void
  /** A pod that is not allowed is passed over, which says nothing about the rest of its task. */
  allows?(pod: Pod): boolean
}

/** By priority and then by the index in their names, so that tasks interleave. Real uids order the rest at random. */
export function inPodOrder(pods: readonly Pod[], drawOf?: (pod: Pod) => number): Pod[] {
  const keyed = pods.map((pod) => {
    const override = Number.parseInt(own(pod.shape.annotations, PRIORITY_ANNOTATION) ?? '', 10)
    const index = podIndexOf(pod)
    return {
      pod,
      priority: Number.isNaN(override) ? pod.shape.priority : override,
      index,
      uid: drawOf?.(pod) ?? pod.id,
    }
  })
  keyed.sort(
    (a, b) => b.priority - a.priority || a.index - b.index || a.pod.createdAt - b.pod.createdAt || a.uid - b.uid,
  )
  return keyed.map(({ pod }) => pod)
}

/** The members that are placed in turns, in order. Volcano leaves those without requests to backfill. */
export function lineUp(gang: Gang, drawOf?: (pod: Pod) => number): Pod[] {
  if (!gang.isVolcano) return gang.waiting.sort((a, b) => b.shape.priority - a.shape.priority || a.id - b.id)
  return inPodOrder(
    gang.waiting.filter((pod) => !isRequestless(pod) && !isGated(pod)),
    drawOf,
  )
}

/** A gang's way through its line of pods: greedy, with no backtracking. */
export class Turns {
  readonly headcount: Headcount
  /** The pods that were passed over. */
  readonly left: Pod[] = []
  readonly #line: Pod[]
  readonly #unfitTasks = new Set<string>()

  constructor(gang: Gang, line: readonly Pod[]) {
    this.headcount = gang.secured
    this.#line = line.toReversed()
  }

  get hasMore(): boolean {
    return this.#line.length > 0
  }

  /** Places pods until the gang has its minimum, or one more if it had that already. Says whether it has it now. */
  advance(placer: Placer): boolean {
    for (let pod = this.#line.pop(); pod; pod = this.#line.pop()) {
      if (!this.#place(pod, placer)) this.left.push(pod)
      else if (this.headcount.isMet) break
    }
    return this.headcount.isMet
  }

  /** The all-or-nothing step: a turn that leaves the gang below its minimum is undone, and is its last. */
  take(journal: Journal, placer: Placer): boolean {
    return journal.trial(
      () => this.advance(placer),
      (hasStarted) => hasStarted,
    )
  }

  #place(pod: Pod, placer: Placer): boolean {
    const task = taskOf(pod.shape)
    if (this.#unfitTasks.has(task) || placer.allows?.(pod) === false) return false
    const node = placer.nodeFor(pod)
    if (!node) {
      if (task) this.#unfitTasks.add(task)
      return false
    }
    placer.bind(pod, node)
    this.headcount.add(pod)
    return true
  }
}
