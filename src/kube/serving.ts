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

/** The seconds with fewer pods serving than desired, or than `enough` if that is less. `null` if it ends that way. */
export function secondsShort(samples: readonly ServingSample[], enough = Number.POSITIVE_INFINITY): number | null {
  let seconds = 0
  for (const [position, { at, serving, desired }] of samples.entries()) {
    if (serving >= Math.min(desired, enough)) continue
    const next = samples[position + 1]
    if (!next) return null
    seconds += next.at - at
  }
  return seconds
}
