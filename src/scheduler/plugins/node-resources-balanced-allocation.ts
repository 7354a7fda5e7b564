import { MAX_SCORE, type Plugin } from '../plugin.js'
import { CPU_AND_MEMORY, isScored, type ResourceWeight } from './resource-scoring.js'

export interface BalancedAllocationArgs {
  readonly resources?: readonly ResourceWeight[] | undefined
}

/** Of the first `count` shares. Upstream's short formula for two rounds differently, so it is kept. */
function standardDeviation(shares: Float64Array, count: number): number {
  if (count < 2) return 0
  if (count === 2) return Math.abs(((shares[0] ?? 0) - (shares[1] ?? 0)) / 2)
  const used = shares.subarray(0, count)
  const mean = used.reduce((sum, share) => sum + share, 0) / count
  return Math.sqrt(used.reduce((sum, share) => sum + (share - mean) * (share - mean), 0) / count)
}

/** Prefers the node whose resources would be used in equal shares. */
export function balancedAllocation({ resources }: BalancedAllocationArgs = {}): Plugin {
  const names = (resources?.length ? resources : CPU_AND_MEMORY).map(({ name }) => name)
  const shares = new Float64Array(names.length)
  return {
    name: 'NodeResourcesBalancedAllocation',
    prepare({ demands }, { index: { room } }) {
      const terms = names
        .map((name) => ({ name, amount: demands.requests.get(name) ?? 0 }))
        .filter(({ name, amount }) => isScored(name, amount))
        .map(({ name, amount }) => ({ amount, capacities: room.of(name).allocatable, loads: room.of(name).requested }))
      if (terms.every(({ amount }) => amount === 0)) return {}
      return {
        scorer: {
          score({ index }) {
            let count = 0
            for (const { amount, capacities, loads } of terms) {
              const capacity = capacities[index] ?? 0
              if (capacity > 0) shares[count++] = Math.min(1, ((loads[index] ?? 0) + amount) / capacity)
            }
            return Math.floor((1 - standardDeviation(shares, count)) * MAX_SCORE)
          },
        },
      }
    },
  }
}
