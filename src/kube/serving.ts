/** How many of a workload's pods are available at one moment, and how many it should have. */
export interface ServingSample {
  /** Seconds from the start. */
  at: number
  serving: number
  desired: number
}

/** The samples at which a workload has just lost a pod that it wants. */
export function dipsIn(samples: readonly ServingSample[]): ServingSample[] {
  return samples.filter(
    ({ serving, desired }, position) => serving < Math.min(desired, samples[position - 1]?.serving ?? 0),
  )
}
