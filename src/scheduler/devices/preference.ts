import { sumOf } from '../../kube/collections.js'
import type { Claim } from './allocator.js'

const MOST_ALTERNATIVES = 8

/** Upstream's raw score for a claim: each request with `firstAvailable` earns more, the earlier its chosen alternative. */
export function preferenceOf({ requests }: Claim, chosenNames: readonly (string | undefined)[]): number {
  return sumOf(requests, (alternatives) => {
    const rank = alternatives.findIndex(
      ({ name, path }) => path.includes('firstAvailable') && chosenNames.includes(name),
    )
    return rank < 0 ? 0 : MOST_ALTERNATIVES - rank
  })
}
