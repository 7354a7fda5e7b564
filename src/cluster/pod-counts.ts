import { getOrCreate } from '../kube/collections.js'
import { type AffinityTerm, affinityTermsOf } from './affinity-terms.js'
import { ABSENT } from './node.js'
import type { Pod } from './pod.js'
import { PodCounter } from './pod-counter.js'
import { type PodQuery, QueryIndex, type ShapeIndex } from './pod-query.js'
import type { PodShape } from './pod-shape.js'
import type { ObjectStore } from './store.js'

/** An affinity term, with a counter of the placed pods that have it in their spec. */
export interface CountedTerm {
  readonly term: AffinityTerm
  readonly podsWithTerm: PodCounter
}

/**
 * The counters of placed pods that affinity and topology spread read, kept current as pods come and go. There is one
 * for each selector that was ever asked about, and one for each affinity term that a pod has.
 */
export class PodCounts {
  readonly #shapes: ShapeIndex
  readonly #objects: ObjectStore
  readonly #counters = new Map<string, PodCounter>()
  readonly #countersByQuery = new QueryIndex<PodCounter>()
  readonly #terms = new Map<string, CountedTerm>()
  readonly #termsByQuery = new QueryIndex<CountedTerm>()
  readonly #countersByShape = new Map<PodShape, PodCounter[]>()

  constructor(shapes: ShapeIndex, objects: ObjectStore) {
    this.#shapes = shapes
    this.#objects = objects
    for (const shape of shapes.all) if (shape.spec.affinity) this.#register(shape)
  }

  /** The counters that count pods of this shape. */
  countersOf(shape: PodShape): readonly PodCounter[] {
    return this.#countersByShape.get(shape) ?? this.#register(shape)
  }

  #register(shape: PodShape): PodCounter[] {
    const counters = this.#countersByQuery.selecting(shape)
    for (const term of affinityTermsOf(shape, this.#objects)) {
      const { podsWithTerm } = getOrCreate(this.#terms, JSON.stringify(term), () => {
        const counted = { term, podsWithTerm: new PodCounter(true) }
        this.#termsByQuery.add(term.query, counted)
        return counted
      })
      this.#countPlaced(shape, podsWithTerm)
      counters.push(podsWithTerm)
    }
    this.#countersByShape.set(shape, counters)
    return counters
  }

  #countPlaced(shape: PodShape, counter: PodCounter): void {
    for (const { node, terminating } of shape.pods) {
      if (node && node.index !== ABSENT && (counter.countsTerminating || !terminating)) counter.add(node.index, 1)
    }
  }

  /** Updates the counters for a pod that joins a node (`change` is 1) or leaves it (-1). */
  count(pod: Pod, nodeIndex: number, change: number): void {
    for (const counter of this.countersOf(pod.shape)) {
      if (counter.countsTerminating || !pod.terminating) counter.add(nodeIndex, change)
    }
  }

  /** The counter of the pods that a query selects, made on first use. */
  counterFor(query: PodQuery, { countsTerminating }: { countsTerminating: boolean }): PodCounter {
    return getOrCreate(this.#counters, JSON.stringify([query, countsTerminating]), () => {
      const counter = new PodCounter(countsTerminating)
      this.#countersByQuery.add(query, counter)
      for (const shape of this.#shapes.selectedBy(query)) {
        this.#countersByShape.get(shape)?.push(counter)
        this.#countPlaced(shape, counter)
      }
      return counter
    })
  }

  /** The affinity terms, of any pod whether placed or not, that select pods of this shape. */
  termsSelecting(shape: PodShape): CountedTerm[] {
    return this.#termsByQuery.selecting(shape)
  }

  /** How many distinct terms there are. It only grows: a term outlives its pods, with a count of zero. */
  get termCount(): number {
    return this.#terms.size
  }
}
