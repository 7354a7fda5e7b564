import type { Journal } from '../../cluster/journal.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { Gang, MemberCount } from './gang.js'
import type { NodeChoice } from './node-choice.js'

/** Finds nodes for pods and puts them there. Whatever `bind` does must go through the journal. */
export interface Placer {
  nodeFor(pod: Pod, choice?: NodeChoice): Node | undefined
  bind(pod: Pod, node: Node): void
  /** A pod that is not allowed is passed over, which says nothing about the rest of its task. */
  allows?(pod: Pod): boolean
}

/** Places a gang's pods in order, one turn after another: greedily, with no backtracking. */
export class Turns {
  readonly headcount: MemberCount
  /** The pods that were passed over. */
  readonly left: Pod[] = []
  readonly #gang: Gang
  readonly #line: Pod[]
  readonly #unfitTasks = new Set<string>()

  /** `headcount` is given for a part of the gang that has a minimum of its own. */
  constructor(gang: Gang, line: readonly Pod[] = gang.inSchedulingOrder(), headcount = gang.placedCount) {
    this.#gang = gang
    this.headcount = headcount
    this.#line = line.toReversed()
  }

  get hasMore(): boolean {
    return this.#line.length > 0
  }

  get untried(): Pod[] {
    return this.#line.toReversed()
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
    const task = this.#gang.taskOf(pod.shape)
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
