import { MAX_SCORE, type Plugin } from '../../../scheduler/plugin.js'
import type { Arguments } from '../config/config.js'

/** A weight among a plugin's arguments. One that is absent or negative is 1. */
export function weightIn(args: Arguments, key: string): number {
  const weight = args.integer(key) ?? 1
  return weight < 0 ? 1 : weight
}

/** The resources that count in packing, with their weights: CPU, memory, and those that `PREFIX.resources` lists. */
export function packingWeights(args: Arguments, prefix: string): ReadonlyMap<string, number> {
  const listed = (args.text(`${prefix}.resources`) ?? '').split(',').map((name) => name.trim())
  return new Map([
    ...listed.map((name) => [name, weightIn(args, `${prefix}.resources.${name}`)] as const),
    ...['cpu', 'memory'].map((name) => [name, weightIn(args, `${prefix}.${name}`)] as const),
  ])
}

/** Prefers the node that the pod would leave fullest, by the weighted resources that it asks for. */
export function binpack(args: Arguments, stepsPerPoint: number): Plugin {
  const weights = [...packingWeights(args, 'binpack')]
  // Weights in a profile are positive, so a negative one scores the room that is left instead.
  const isReversed = (args.integer('binpack.weight') ?? 1) < 0
  return {
    name: 'binpack',
    prepare({ demands }, { index: { resources } }) {
      const terms = weights
        .map(([resource, weight]) => ({ resource, weight, amount: demands.requests.get(resource) ?? 0 }))
        .filter(({ amount, weight }) => amount > 0 && weight > 0)
        .map((term) => ({ ...term, ...resources.of(term.resource) }))
      if (terms.length === 0) return {}
      const totalWeight = terms.reduce((sum, { weight }) => sum + weight, 0)
      return {
        scorer: {
          kind: 'node',
          score({ index }) {
            let sum = 0
            for (const { amount, weight, allocatable, requested } of terms) {
              const capacity = allocatable[index] ?? 0
              if (capacity > 0) sum += weight * Math.min(1, ((requested[index] ?? 0) + amount) / capacity)
            }
            const fullness = sum / totalWeight
            return Math.round((isReversed ? 1 - fullness : fullness) * MAX_SCORE * stepsPerPoint)
          },
        },
      }
    },
  }
}
