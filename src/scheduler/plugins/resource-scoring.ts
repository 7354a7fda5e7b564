import type { NodeResources } from '../../cluster/node-resources.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { MAX_SCORE, type NodeScorer } from '../plugin.js'

/** A resource that counts in a score, and its weight. */
export interface ResourceWeight {
  readonly name: string
  readonly weight?: number | undefined
}

export const CPU_AND_MEMORY: readonly ResourceWeight[] = [{ name: 'cpu' }, { name: 'memory' }]

/** A point of RequestedToCapacityRatio's curve: the score for a utilization in percent. */
interface ShapePoint {
  readonly utilization: number
  /** From 0 to 10. */
  readonly score: number
}

/** NodeResourcesFit's `scoringStrategy`: whether emptier or fuller nodes score higher, and by which resources. */
export interface ScoringStrategy {
  readonly type?: 'LeastAllocated' | 'MostAllocated' | 'RequestedToCapacityRatio' | undefined
  readonly resources?: readonly ResourceWeight[] | undefined
  readonly requestedToCapacityRatio?: { readonly shape?: readonly ShapePoint[] | undefined } | undefined
}

/** Whether a resource counts in a score. CPU, memory and disk always do; others only if the pod requests them. */
export function isScored(resource: string, amount: number): boolean {
  return amount > 0 || resource === 'cpu' || resource === 'memory' || resource === 'ephemeral-storage'
}

function leastAllocated(used: number, capacity: number): number {
  return used > capacity ? 0 : Math.floor(((capacity - used) * MAX_SCORE) / capacity)
}

function mostAllocated(used: number, capacity: number): number {
  return Math.floor((Math.min(used, capacity) * MAX_SCORE) / capacity)
}

/** The curve's score at a utilization: straight lines between the points, and level beyond both ends. */
function interpolate(points: readonly ShapePoint[], utilization: number): number {
  const next = points.findIndex((point) => utilization <= point.utilization)
  const [from, to] = next < 0 ? [undefined, points.at(-1)] : [points[next - 1], points[next]]
  if (!from || !to) return 10 * (to?.score ?? 0)
  const rise = 10 * (to.score - from.score) * (utilization - from.utilization)
  return 10 * from.score + Math.trunc(rise / (to.utilization - from.utilization))
}

function formulaOf({ type, requestedToCapacityRatio }: ScoringStrategy): (used: number, capacity: number) => number {
  if (type !== 'RequestedToCapacityRatio') return type === 'MostAllocated' ? mostAllocated : leastAllocated
  const points = requestedToCapacityRatio?.shape ?? []
  return (used, capacity) => interpolate(points, mostAllocated(used, capacity))
}

/** Scores a node by the weighted mean of its resources' scores, as they would be with the pod on it. */
export function allocationScorer(
  strategy: ScoringStrategy,
  { demands }: PodShape,
  nodeResources: NodeResources,
): NodeScorer {
  const { type, resources } = strategy
  const terms = (resources?.length ? resources : CPU_AND_MEMORY)
    .map(({ name, weight }) => ({ name, weight: weight || 1, amount: demands.scoredRequests.get(name) ?? 0 }))
    .filter(({ name, amount }) => isScored(name, amount))
    .map(({ name, weight, amount }) => ({
      weight,
      amount,
      capacities: nodeResources.of(name).allocatable,
      loads: nodeResources.of(name).scoredLoad,
    }))
  const usesRatio = type === 'RequestedToCapacityRatio'
  const scoreOf = formulaOf(strategy)

  const scoreAt = (index: number) => {
    let sum = 0
    let weights = 0
    for (let each = 0; each < terms.length; each++) {
      const { weight, amount, capacities, loads } = terms[each] as (typeof terms)[number]
      const capacity = capacities[index] ?? 0
      if (capacity === 0) continue
      const score = scoreOf((loads[index] ?? 0) + amount, capacity)
      // RequestedToCapacityRatio differs in two ways: a resource that scores 0 loses its weight, and the mean is rounded.
      if (usesRatio && score === 0) continue
      sum += score * weight
      weights += weight
    }
    if (weights === 0) return 0
    return usesRatio ? Math.round(sum / weights) : Math.floor(sum / weights)
  }
  return {
    kind: 'node',
    score: ({ index }) => scoreAt(index),
    scoreAll(rows, scores) {
      for (let each = 0; each < rows.length; each++) scores[each] = scoreAt(rows[each] ?? 0)
    },
  }
}
