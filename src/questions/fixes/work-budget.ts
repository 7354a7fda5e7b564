/**
 * Roughly how much work each operation is. One unit is running the filters on one node. Counting work, and not seconds,
 * gives the same answer on every machine.
 */
export const WORK = {
  trial: 400,
  node: 1,
  blockedNode: 3,
  rankedNode: 0.2,
  workload: 200,
  queuedJob: 60,
  podMove: 12,
  indexedPod: 1,
  indexedNode: 10,
} as const

/** The work that all the searches of one command may do together. */
export const MAX_WORK = 2_000_000
/** The number of runs that a search must be able to afford. With fewer, it would not reach a minimal fix. */
export const FEWEST_RUNS = 10

/** The work of applying or reconciling each workload again, and of ranking the nodes for it. */
function workOfWorkloads(workloads: number, nodes: number): number {
  return workloads * (WORK.workload + WORK.rankedNode * nodes)
}

/** The work of one run of a scenario. `podMoves` counts the pods that it places or removes. */
export function workOfRun({ podMoves, workloads, nodes }: Record<'podMoves' | 'workloads' | 'nodes', number>): number {
  return WORK.podMove * podMoves + workOfWorkloads(workloads, nodes)
}

export function canAffordToRepeat(workPerRun: number): boolean {
  return workPerRun * FEWEST_RUNS <= MAX_WORK
}

/**
 * Counts the work of a search for fixes against a limit. It may be a share of a parent budget, which then counts the
 * same work.
 */
export class WorkBudget {
  #spent = 0
  readonly #limit: number
  readonly #fairShare: number
  readonly #parent: WorkBudget | undefined

  constructor(limit: number, fairShare = limit, parent?: WorkBudget) {
    this.#limit = limit
    this.#fairShare = fairShare
    this.#parent = parent
  }

  get isSpent(): boolean {
    return this.#spent >= this.#limit || this.#parent?.isSpent === true
  }

  /** Whether the search has used its fair share. It then stops as soon as it has one fix. */
  get hasUsedFairShare(): boolean {
    return this.#spent >= this.#fairShare || this.isSpent
  }

  spend(amount: number): void {
    this.#spent += amount
    this.#parent?.spend(amount)
  }

  /** A budget for one of `searches` searches. Its fair share is an equal part of this budget. */
  share(limit: number, searches: number): WorkBudget {
    return new WorkBudget(limit, this.#limit / searches, this)
  }
}
