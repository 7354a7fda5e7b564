import type { Resource } from '../kube/kinds.js'
import type { Simulation } from '../simulation/simulation.js'
import type { CauseGroup } from './results.js'

export interface LargestGang {
  /** Pods, of all tasks together. */
  readonly fits: number
  /** What stops the next larger gang; `null` if `most` was reached. */
  readonly message: string | null
  readonly causes: CauseGroup[]
  /** How many of its pods go on each node. */
  readonly nodes: Record<string, number>
}

/**
 * The largest gang like this Volcano Job that would start; `undefined` for any other object. `sim` has started, and the
 * resource has not been applied to it. The cluster is left as it was.
 */
export function largestGang(_sim: Simulation, _resource: Resource, _most?: number): LargestGang | undefined {
  return undefined
}
