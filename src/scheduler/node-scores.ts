import { MaxHeap } from './heap.js'

export const NO_GROUP = 0

/** A look through all nodes costs about a fifth of putting them in heaps, which pays only for a run of replicas. */
const LOOKS_BEFORE_HEAPS = 4

/**
 * Each node's group and merit, and the highest merit in each group. Nodes go by their index and groups by a number
 * from 1. A merit leaves the remainder `count - 1 - index`, so that it names its node and the first by name wins a tie.
 */
export class NodeScores {
  readonly #count: number
  readonly #groupOf: Int32Array
  readonly #meritOf: Float64Array
  readonly #sizes: number[] = []
  /** By group, while there are no heaps: no merit is higher, and it is the highest unless it is outdated. */
  readonly #ceilings: number[] = []
  /** By group. They hold outdated merits too, which are dropped when they reach the top. */
  #heaps: MaxHeap[] | undefined
  #looks = 0
  #pushesLeft = 0

  /** Taking over the columns of `spare`, which is then useless, is much quicker than getting new ones. */
  constructor(count: number, spare?: NodeScores) {
    const isReusable = spare && spare.#count === count
    this.#count = count
    this.#groupOf = isReusable ? spare.#groupOf.fill(NO_GROUP) : new Int32Array(count)
    this.#meritOf = isReusable ? spare.#meritOf : new Float64Array(count)
    this.addGroup()
  }

  addGroup(): number {
    this.#heaps?.push(new MaxHeap())
    this.#ceilings.push(0)
    return this.#sizes.push(0) - 1
  }

  sizeOf(group: number): number {
    return this.#sizes[group] ?? 0
  }

  /** A higher `rank` wins. */
  pack(index: number, rank: number): number {
    return rank * this.#count + (this.#count - 1 - index)
  }

  nodeOf(merit: number): number {
    return this.#count - 1 - (merit % this.#count)
  }

  remove(index: number): void {
    const group = this.#groupOf[index] ?? NO_GROUP
    if (group === NO_GROUP) return
    this.#sizes[group] = this.sizeOf(group) - 1
    this.#groupOf[index] = NO_GROUP
  }

  /** For a node that is in no group. */
  add(index: number, group: number, rank: number): void {
    const merit = this.pack(index, rank)
    this.#groupOf[index] = group
    this.#meritOf[index] = merit
    this.#sizes[group] = this.sizeOf(group) + 1
    if (!this.#heaps) {
      if (merit > (this.#ceilings[group] ?? 0)) this.#ceilings[group] = merit
    } else if (this.#pushesLeft-- > 0) {
      this.#heaps[group]?.push(merit)
    } else {
      this.expectChurn()
    }
  }

  /** Gives up the heaps: so many nodes change that keeping them costs more than they save. */
  expectChurn(): void {
    this.#looks = 0
    if (!this.#heaps) return
    this.#heaps = undefined
    this.#look()
  }

  #look(): void {
    const [groups, merits, ceilings] = [this.#groupOf, this.#meritOf, this.#ceilings.fill(0)]
    for (let index = 0; index < groups.length; index++) {
      const group = groups[index] ?? NO_GROUP
      const merit = merits[index] ?? 0
      if (merit > (ceilings[group] ?? 0)) ceilings[group] = merit
    }
  }

  #fillHeaps(): void {
    const heaps = this.#sizes.map(() => new MaxHeap())
    for (let index = 0; index < this.#count; index++) {
      const group = this.#groupOf[index] ?? NO_GROUP
      if (group !== NO_GROUP) heaps[group]?.push(this.#meritOf[index] ?? 0)
    }
    this.#heaps = heaps
    this.#pushesLeft = 2 * this.#count
  }

  /** The highest merit of a group that has nodes. */
  bestOf(group: number): number {
    for (;;) {
      const heap = this.#heaps?.[group]
      const merit = (heap ? heap.top : this.#ceilings[group]) ?? 0
      const index = this.nodeOf(merit)
      if (this.#groupOf[index] === group && this.#meritOf[index] === merit) return merit
      if (heap) heap.pop()
      else if (this.#looks++ < LOOKS_BEFORE_HEAPS) this.#look()
      else this.#fillHeaps()
    }
  }
}
