import { getOrCreate } from '../kube/collections.js'
import { type AffinityTerm, affinityTermsOf } from './affinity-terms.js'
import { ABSENT } from './node.js'
import type { Pod } from './pod.js'
import { type PodQuery, QueryIndex, type ShapeIndex } from './pod-query.js'
import type { PodShape } from './pod-shape.js'
import type { ObjectStore } from './store.js'
import { Tally } from './tally.js'

/** An affinity term, and where the pods are that have it. */
export interface CarriedTerm {
  readonly term: AffinityTerm
  readonly carriers: Tally
}

/** Counts placed pods for every selector that was ever asked about, and for every affinity term that a pod has. */
export class Census {
  readonly #shapes: ShapeIndex
  readonly #objects: ObjectStore
  readonly #tallies = new Map<string, Tally>()
  readonly #talliesByQuery = new QueryIndex<Tally>()
  readonly #terms = new Map<string, CarriedTerm>()
  readonly #termsByQuery = new QueryIndex<CarriedTerm>()
  readonly #talliesByShape = new Map<PodShape, Tally[]>()

  constructor(shapes: ShapeIndex, objects: ObjectStore) {
    this.#shapes = shapes
    this.#objects = objects
    for (const shape of shapes.all) if (shape.spec.affinity) this.#enrol(shape)
  }

  /** The tallies that count pods of this shape. */
  talliesOf(shape: PodShape): readonly Tally[] {
    return this.#talliesByShape.get(shape) ?? this.#enrol(shape)
  }

  #enrol(shape: PodShape): Tally[] {
    const tallies = this.#talliesByQuery.selecting(shape)
    for (const term of affinityTermsOf(shape, this.#objects)) {
      const { carriers } = getOrCreate(this.#terms, JSON.stringify(term), () => {
        const carried = { term, carriers: new Tally(true) }
        this.#termsByQuery.add(term.query, carried)
        return carried
      })
      this.#countPlaced(shape, carriers)
      tallies.push(carriers)
    }
    this.#talliesByShape.set(shape, tallies)
    return tallies
  }

  #countPlaced(shape: PodShape, tally: Tally): void {
    for (const { node, terminating } of shape.pods) {
      if (node && node.index !== ABSENT && (tally.countsTerminating || !terminating)) tally.add(node.index, 1)
    }
  }

  count(pod: Pod, nodeIndex: number, change: number): void {
    for (const tally of this.talliesOf(pod.shape)) {
      if (tally.countsTerminating || !pod.terminating) tally.add(nodeIndex, change)
    }
  }

  tally(query: PodQuery, { countsTerminating }: { countsTerminating: boolean }): Tally {
    return getOrCreate(this.#tallies, JSON.stringify([query, countsTerminating]), () => {
      const tally = new Tally(countsTerminating)
      this.#talliesByQuery.add(query, tally)
      for (const shape of this.#shapes.selectedBy(query)) {
        this.#talliesByShape.get(shape)?.push(tally)
        this.#countPlaced(shape, tally)
      }
      return tally
    })
  }

  /** The terms of any pod, placed or not, that are about pods of this shape. */
  termsSelecting(shape: PodShape): CarriedTerm[] {
    return this.#termsByQuery.selecting(shape)
  }

  /** Only ever grows: a term outlives its pods, with a count of zero. */
  get termCount(): number {
    return this.#terms.size
  }
}
