// Finds the changes that have stranded a workload's pods. A search is a generator: it yields a set of changes to undo,
// and is told whether the pods then fit. So one trial can answer for all the workloads that ask the same.

export type Search<T, Result> = Generator<readonly T[], Result, boolean>

/** The changes to blame. */
export interface Blame<T> {
  /** Undoing all of them places the pods, and none can be left out. */
  readonly changes: readonly T[]
  /** Other changes whose undoing places the pods too. If there are none, `changes` strand the pods by themselves. */
  readonly alternative: readonly T[] | undefined
}

const without = <T>(all: readonly T[], some: readonly T[]) => {
  const excluded = new Set(some)
  return all.filter((each) => !excluded.has(each))
}

/** The least count from 1 to `most` that passes, given that `most` does. Small counts are tried first. */
function* leastCount<T>(most: number, passes: (count: number) => Search<T, boolean>): Search<T, number> {
  let [failed, passed] = [0, most]
  while (passed - failed > 1) {
    const count = Math.min(Math.max(1, failed * 2), (failed + passed) >>> 1)
    if (yield* passes(count)) passed = count
    else failed = count
  }
  return passed
}

/** A set of the `suspects` that is enough to undo and has none to spare, given that undoing all is enough. */
function* minimalSet<T>(suspects: readonly T[]): Search<T, T[]> {
  const needed: T[] = []
  let rest = suspects
  while (rest.length > 0 && (needed.length === 0 || !(yield needed))) {
    const count = yield* leastCount<T>(rest.length, function* (count) {
      return yield [...needed, ...rest.slice(0, count)]
    })
    needed.unshift(rest[count - 1] as T)
    rest = rest.slice(0, count - 1)
  }
  return needed
}

/** The suspects that each strand the pods while all others are undone, as many as it takes. */
function* sufficientOnes<T>(suspects: readonly T[]): Search<T, T[]> {
  const found: T[] = []
  function* strandAlone(kept: readonly T[]): Search<T, boolean> {
    return !(yield without(suspects, kept))
  }
  while (found.length === 0 || !(yield found)) {
    const rest = without(suspects, found)
    const count = yield* leastCount(rest.length, (count) => strandAlone(rest.slice(0, count)))
    const last = rest.slice(count - 1, count)
    if (last.length === 0 || !(yield* strandAlone(last))) break
    found.push(...last)
  }
  return found
}

/**
 * Blames changes of the first of the `circles` of suspects whose undoing places the pods. Each lists the most direct
 * first. Undoing a change may free room although it did no harm, so one that strands the pods alone is preferred.
 * `demands` are the changes by which the workload itself asks for more pods.
 */
export function* blame<T>(circles: readonly (readonly T[])[], demands: readonly T[]): Search<T, Blame<T> | undefined> {
  for (const suspects of circles) {
    if (suspects.length === 0 || !(yield suspects)) continue
    const sufficient = yield* sufficientOnes(suspects)
    const changes = yield* minimalSet([...sufficient, ...without(suspects, sufficient)])
    const others = without(suspects, changes)
    if (others.length > 0 && (yield others)) return { changes, alternative: yield* minimalSet(others) }
    const kept = without(demands, suspects)
    return { changes, alternative: kept.length > 0 && (yield kept) ? yield* minimalSet(kept) : undefined }
  }
  return undefined
}
