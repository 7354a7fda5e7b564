import { getOrCreate } from '../kube/collections.js'
import type { BudgetObject } from '../kube/objects/policy.js'
import type { Cluster } from './cluster.js'
import type { Pod } from './pod.js'
import { type PodQuery, podsSelectedBy, QueryIndex } from './pod-query.js'
import type { PodShape } from './pod-shape.js'

function queryOf({ spec, metadata }: BudgetObject): PodQuery {
  return podsSelectedBy(spec?.selector, metadata.namespace ?? '')
}

/** Which PodDisruptionBudgets cover which pods. */
export class Budgets {
  readonly #cluster: Cluster
  readonly #current: () => { byQuery: QueryIndex<BudgetObject>; byShape: WeakMap<PodShape, BudgetObject[]> }

  constructor(cluster: Cluster) {
    this.#cluster = cluster
    this.#current = cluster.objects.derived(['PodDisruptionBudget'], () => {
      const byQuery = new QueryIndex<BudgetObject>()
      for (const budget of cluster.objects.list('PodDisruptionBudget')) byQuery.add(queryOf(budget), budget)
      return { byQuery, byShape: new WeakMap() }
    })
  }

  get isEmpty(): boolean {
    return this.#current().byQuery.size === 0
  }

  covering(shape: PodShape): readonly BudgetObject[] {
    const { byQuery, byShape } = this.#current()
    return getOrCreate(byShape, shape, () => byQuery.selecting(shape))
  }

  /** The pods that a budget covers, in no fixed order. */
  podsUnder(budget: BudgetObject): Pod[] {
    // A drain asks after each eviction, and `flatMap` takes several times as long.
    const pods: Pod[] = []
    for (const shape of this.#cluster.shapes.selectedBy(queryOf(budget))) for (const pod of shape.pods) pods.push(pod)
    return pods
  }
}
