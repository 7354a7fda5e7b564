import damerauLevenshtein from 'damerau-levenshtein'
import { compareText } from './collections.js'

const MAX_EDITS = 3
/** No name in Kubernetes is longer than a label key with its prefix. */
const LONGEST_WORD = 320

function normalised(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, '')
}

function afterPrefix(key: string): string {
  return key.slice(key.lastIndexOf('/') + 1)
}

/** The edit distance of two words, or `undefined` if they differ too much for one to be a misspelling of the other. */
function distanceBetween(word: string, candidate: string): number | undefined {
  const allowed = Math.min(MAX_EDITS, Math.floor(Math.min(afterPrefix(word).length, candidate.length) / 3))
  if (Math.abs(word.length - candidate.length) <= allowed) {
    // A swap of two neighbouring letters counts as one edit.
    const edits = damerauLevenshtein(word, candidate).steps
    if (edits <= allowed) return edits
  }
  // `zone` for `topology.kubernetes.io/zone`, or a key under its former prefix.
  return afterPrefix(word) !== '' && afterPrefix(word) === afterPrefix(candidate) ? MAX_EDITS + 1 : undefined
}

/** The candidate that an unknown word is probably a misspelling of. A tie goes to the first by name. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > LONGEST_WORD) return undefined
  const plain = normalised(word)
  let best: { candidate: string; distance: number } | undefined
  for (const candidate of candidates) {
    const distance = candidate === word ? undefined : distanceBetween(plain, normalised(candidate))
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
