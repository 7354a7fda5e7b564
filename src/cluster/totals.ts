import { sumOf } from '../kube/collections.js'
import type { Cluster } from './cluster.js'

/** How much of a resource all nodes have together, be they tainted, cordoned or down. */
export function totalOf(resource: string, { index }: Cluster): number {
  return index.memo(`total ${resource}`, () => sumOf(index.resources.of(resource).allocatable, (amount) => amount))
}
