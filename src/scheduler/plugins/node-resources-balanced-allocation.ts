import type { Features } from '../../kube/features.js'
import { MAX_SCORE, type NodeScorer, type Plugin } from '../plugin.js'
import { CPU_AND_MEMORY, isScored, type ResourceWeight } from './resource-scoring.js'

/** The plugin's arguments in a scheduler configuration: the resources to balance. */
export interface BalancedAllocationArgs {
  readonly resources?: readonly ResourceWeight[] | undefined
}

const HALF_SCORE = MAX_SCORE / 2

/** The standard deviation of the first `count` shares. Upstream's short formula for two rounds differently. */
function standardDeviation(shares: Float64Array, count: number): number {
  if (count < 2) return 0
  if (count === 2) return Math.abs(((shares[0] ?? 0) - (shares[1] ?? 0)) / 2)
  const used = shares.subarray(0, count)
  const mean = used.reduce((sum, share) => sum + share, 0) / count
  return Math.sqrt(used.reduce((sum, share) => sum + (share - mean) * (share - mean), 0) / count)
}

/** One resource: the amount that the pod requests, and each node's allocatable and requested amounts. */
interface ScoredResource {
  readonly amount: number
  readonly capacities: Float64Array
  readonly loads: Float64Array
}

function balanceScorer(terms: readonly ScoredResource[], { scoresChangeOfBalance }: Features): NodeScorer {
  const shares = new Float64Array(terms.length)
  const balanceAt = (index: number, newPods: 0 | 1) => {
    let count = 0
    for (let each = 0; each < terms.length; each++) {
      const { amount, capacities, loads } = terms[each] as ScoredResource
      const capacity = capacities[index] ?? 0
      if (capacity > 0) shares[count++] = Math.min(1, ((loads[index] ?? 0) + newPods * amount) / capacity)
    }
    return Math.floor((1 - standardDeviation(shares, count)) * MAX_SCORE)
  }
  const scoreAt = scoresChangeOfBalance
    ? (index: number) => HALF_SCORE + Math.trunc((HALF_SCORE + balanceAt(index, 1) - balanceAt(index, 0)) / 2)
    : (index: number) => balanceAt(index, 1)
  return {
    kind: 'node',
    score: ({ index }) => scoreAt(index),
    scoreAll(rows, scores) {
      for (let each = 0; each < rows.length; each++) scores[each] = scoreAt(rows[each] ?? 0)
    },
  }
}

/** Prefers the node whose resources would be used in equal shares. */
export function balancedAllocation({ resources }: BalancedAllocationArgs = {}): Plugin {
  const names = (resources?.length ? resources : CPU_AND_MEMORY).map(({ name }) => name)
  return {
    name: 'NodeResourcesBalancedAllocation',
    prepare({ demands }, { index: { resources: nodeResources }, features }) {
      const terms = names
        .map((name) => ({ name, amount: demands.requests.get(name) ?? 0 }))
        .filter(({ name, amount }) => isScored(name, amount))
        .map(({ name, amount }) => ({
          amount,
          capacities: nodeResources.of(name).allocatable,
          loads: nodeResources.of(name).requested,
        }))
      if (terms.every(({ amount }) => amount === 0) && !features.balancesPodsWithoutRequests) return {}
      return { scorer: balanceScorer(terms, features) }
    },
  }
}
