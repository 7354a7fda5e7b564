import { compareText } from './collections.js'

/** Edits between two words, where swapping two neighbours is one edit. */
function editDistance(a: string, b: string): number {
  let beforeLast: number[] = []
  let last = Array.from({ length: b.length + 1 }, (_, column) => column)
  for (let row = 1; row <= a.length; row++) {
    const current = [row]
    for (let column = 1; column <= b.length; column++) {
      const swapped = row > 1 && column > 1 && a[row - 1] === b[column - 2] && a[row - 2] === b[column - 1]
      current[column] = Math.min(
        (last[column] ?? 0) + 1,
        (current[column - 1] ?? 0) + 1,
        (last[column - 1] ?? 0) + (a[row - 1] === b[column - 1] ? 0 : 1),
        swapped ? (beforeLast[column - 2] ?? 0) + 1 : Number.POSITIVE_INFINITY,
      )
    }
    beforeLast = last
    last = current
  }
  return last[b.length] ?? 0
}

const MOST_EDITS = 3
/** No name in Kubernetes is longer than a label key with its prefix. */
const LONGEST_WORD = 320

function folded(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, '')
}

function afterPrefix(key: string): string {
  return key.slice(key.lastIndexOf('/') + 1)
}

/** How unlike two words are, or `undefined` if nobody would write one for the other. */
function unlikeness(word: string, candidate: string): number | undefined {
  const allowed = Math.min(MOST_EDITS, Math.floor(Math.min(afterPrefix(word).length, candidate.length) / 3))
  if (Math.abs(word.length - candidate.length) <= allowed) {
    const edits = editDistance(word, candidate)
    if (edits <= allowed) return edits
  }
  // `zone` for `topology.kubernetes.io/zone`, or a key under its former prefix.
  return afterPrefix(word) !== '' && afterPrefix(word) === afterPrefix(candidate) ? MOST_EDITS + 1 : undefined
}

/** The candidate that was probably meant by a word that is none of them. Of equally close ones, the first by name. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > LONGEST_WORD) return undefined
  const plain = folded(word)
  let best: { candidate: string; distance: number } | undefined
  for (const candidate of candidates) {
    const distance = candidate === word ? undefined : unlikeness(plain, folded(candidate))
    if (distance === undefined) continue
    if (!best || (distance - best.distance || compareText(candidate, best.candidate)) < 0) {
      best = { candidate, distance }
    }
  }
  return best?.candidate
}

/** The end of a message about an unknown word: `; did you mean "x"?`, or nothing. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const meant = closest(word, candidates)
  return meant === undefined ? '' : `; did you mean ${JSON.stringify(meant)}?`
}
