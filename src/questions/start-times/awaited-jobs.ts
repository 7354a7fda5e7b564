import { distinct } from '../../kube/collections.js'
import type { End, Wait, Whereabouts } from './look-ahead.js'

// Which of the jobs that end while a workload waits it really waits for.

function mayClash(a: Whereabouts, b: Whereabouts): boolean {
  if (a.queue !== undefined && a.queue === b.queue) return true
  for (const node of a.nodes) if (b.nodes.has(node)) return true
  return false
}

export function endsDuring({ since, start }: Wait, ends: readonly End[]): End[] {
  return ends.filter(({ at }) => at >= since && at <= start.at)
}

/** A guess that needs no trial: the last jobs to end, and of those the ones that share a node or a queue with it. */
export function likelyAwaited(wait: Wait, ends: readonly End[]): string[] {
  const last = ends.slice(ends.findIndex(({ at }) => at === ends.at(-1)?.at))
  const near = last.filter((end) => mayClash(end, wait))
  return distinct((near.length > 0 ? near : last).map(({ title }) => title))
}

/**
 * Narrows the jobs down until none can be spared. `suffices` tells whether the workload starts just the same if only
 * those jobs end, and gives `undefined` once no more trials can be afforded, which is then the result.
 */
export function reallyAwaited(
  wait: Wait,
  ends: readonly End[],
  suffices: (titles: readonly string[]) => boolean | undefined,
): string[] | undefined {
  const all = distinct(ends.map(({ title }) => title))
  const likely = likelyAwaited(wait, ends)
  const near = new Set(ends.filter((end) => mayClash(end, wait)).map(({ title }) => title))
  // Of two jobs of which either would do, the one whose place it takes is kept.
  let needed =
    likely.length < all.length && suffices(likely) ? likely : all.toSorted((a, b) => +near.has(a) - +near.has(b))
  for (let size = Math.ceil(needed.length / 2); size > 0; size = size > 1 ? Math.ceil(size / 2) : 0) {
    for (let from = 0; from < needed.length; ) {
      const rest = needed.toSpliced(from, size)
      const isEnough = suffices(rest)
      if (isEnough === undefined) return undefined
      if (isEnough) needed = rest
      else from += size
    }
  }
  const kept = new Set(needed)
  return all.filter((title) => kept.has(title))
}
