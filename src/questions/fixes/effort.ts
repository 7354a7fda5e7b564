/** Rough prices, in looks at one node. Counting them, and not seconds, gives the same answer on every machine. */
export const PRICE = {
  trial: 400,
  node: 1,
  blockedNode: 3,
  rankedNode: 0.2,
  workload: 200,
  podMove: 12,
  indexedPod: 1,
  indexedNode: 10,
} as const

/** What all the searches of one question may do together. */
export const MOST_EFFORT = 2_000_000
/** With fewer runs than this, a search would not get as far as a minimal fix. */
export const FEWEST_RUNS = 10

/** Every workload of a run is applied or reconciled again, and gets a ranking of the nodes. */
export function priceOfWorkloads(workloads: number, nodes: number): number {
  return workloads * (PRICE.workload + PRICE.rankedNode * nodes)
}

export function priceOfRun({ podMoves, workloads, nodes }: Record<'podMoves' | 'workloads' | 'nodes', number>): number {
  return PRICE.podMove * podMoves + priceOfWorkloads(workloads, nodes)
}

export function canAffordToRepeat(price: number): boolean {
  return price * FEWEST_RUNS <= MOST_EFFORT
}

/** The work that a search may still do. */
export class Effort {
  #spent = 0
  readonly #most: number
  readonly #fair: number
  readonly #whole: Effort | undefined

  constructor(most: number, fair = most, whole?: Effort) {
    this.#most = most
    this.#fair = fair
    this.#whole = whole
  }

  get isSpent(): boolean {
    return this.#spent >= this.#most || this.#whole?.isSpent === true
  }

  /** Whether a search that has a fix should leave the rest to those that have none. */
  get hasHadItsPart(): boolean {
    return this.#spent >= this.#fair || this.isSpent
  }

  spend(amount: number): void {
    this.#spent += amount
    this.#whole?.spend(amount)
  }

  /** For one of so many searches. */
  share(most: number, searches: number): Effort {
    return new Effort(most, this.#most / searches, this)
  }
}
