import { getOrCreate } from '../kube/collections.js'
import { type AffinityTerm, affinityTermsOf } from './affinity-terms.js'
import { ABSENT } from './node.js'
import type { Pod } from './pod.js'
import { PodCounter } from './pod-counter.js'
import { type PodQuery, QueryIndex, type ShapeIndex } from './pod-query.js'
import type { PodShape } from './pod-shape.js'
import type { ObjectStore } from './store.js'

/** An affinity term, and where the pods are that have it. */
export interface CountedTerm {
  readonly term: AffinityTerm
  readonly podsWithTerm: PodCounter
}

/** Counts placed pods for every selector that was ever asked about, and for every affinity term that a pod has. */
export class PodCounts {
  readonly #shapes: ShapeIndex
  readonly #objects: ObjectStore
  readonly #tallies = new Map<string, PodCounter>()
  readonly #talliesByQuery = new QueryIndex<PodCounter>()
  readonly #terms = new Map<string, CountedTerm>()
  readonly #termsByQuery = new QueryIndex<CountedTerm>()
  readonly #talliesByShape = new Map<PodShape, PodCounter[]>()

  constructor(shapes: ShapeIndex, objects: ObjectStore) {
    this.#shapes = shapes
    this.#objects = objects
    for (const shape of shapes.all) if (shape.spec.affinity) this.#enrol(shape)
  }

  /** The tallies that count pods of this shape. */
  countersOf(shape: PodShape): readonly PodCounter[] {
    return this.#talliesByShape.get(shape) ?? this.#enrol(shape)
  }

  #enrol(shape: PodShape): PodCounter[] {
    const tallies = this.#talliesByQuery.selecting(shape)
    for (const term of affinityTermsOf(shape, this.#objects)) {
      const { podsWithTerm } = getOrCreate(this.#terms, JSON.stringify(term), () => {
        const carried = { term, podsWithTerm: new PodCounter(true) }
        this.#termsByQuery.add(term.query, carried)
        return carried
      })
      this.#countPlaced(shape, podsWithTerm)
      tallies.push(podsWithTerm)
    }
    this.#talliesByShape.set(shape, tallies)
    return tallies
  }

  #countPlaced(shape: PodShape, tally: PodCounter): void {
    for (const { node, terminating } of shape.pods) {
      if (node && node.index !== ABSENT && (tally.countsTerminating || !terminating)) tally.add(node.index, 1)
    }
  }

  count(pod: Pod, nodeIndex: number, change: number): void {
    for (const tally of this.countersOf(pod.shape)) {
      if (tally.countsTerminating || !pod.terminating) tally.add(nodeIndex, change)
    }
  }

  tally(query: PodQuery, { countsTerminating }: { countsTerminating: boolean }): PodCounter {
    return getOrCreate(this.#tallies, JSON.stringify([query, countsTerminating]), () => {
      const tally = new PodCounter(countsTerminating)
      this.#talliesByQuery.add(query, tally)
      for (const shape of this.#shapes.selectedBy(query)) {
        this.#talliesByShape.get(shape)?.push(tally)
        this.#countPlaced(shape, tally)
      }
      return tally
    })
  }

  /** The terms of any pod, placed or not, that are about pods of this shape. */
  termsSelecting(shape: PodShape): CountedTerm[] {
    return this.#termsByQuery.selecting(shape)
  }

  /** Only ever grows: a term outlives its pods, with a count of zero. */
  get termCount(): number {
    return this.#terms.size
  }
}
