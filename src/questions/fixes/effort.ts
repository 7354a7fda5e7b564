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

/** The work that a search may still do. */
export class Effort {
  #left: number
  readonly #whole: Effort | undefined

  constructor(most: number, whole?: Effort) {
    this.#left = most
    this.#whole = whole
  }

  get isSpent(): boolean {
    return this.#left <= 0 || this.#whole?.isSpent === true
  }

  spend(amount: number): void {
    this.#left -= amount
    this.#whole?.spend(amount)
  }

  /** For one search among several. */
  share(most: number): Effort {
    return new Effort(most, this)
  }
}
