/**
 * Narrows the jobs that end during a wait down until none can be spared. `suffices` tells whether the workload starts
 * just the same if only those jobs end. Once it can afford no more trials it gives `undefined`, which is then the result.
 */
export function reallyAwaited(
  all: readonly string[],
  likely: readonly string[],
  suffices: (titles: readonly string[]) => boolean | undefined,
): string[] | undefined {
  // The likely ones are tried last, so that of two jobs of which either would do, the one whose place it takes is kept.
  const others = all.filter((title) => !likely.includes(title))
  let needed = others.length > 0 && suffices(likely) ? likely : [...others, ...likely]
  for (let size = Math.ceil(needed.length / 2); size > 0; size = size > 1 ? Math.ceil(size / 2) : 0) {
    for (let from = 0; from < needed.length; ) {
      const rest = needed.toSpliced(from, size)
      const isEnough = suffices(rest)
      if (isEnough === undefined) return undefined
      if (isEnough) needed = rest
      else from += size
    }
  }
  return all.filter((title) => needed.includes(title))
}
