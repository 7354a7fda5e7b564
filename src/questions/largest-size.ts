/** What a trial of one size showed. One that fails may guess the largest size that would not. */
export interface SizeTrial {
  readonly runs: boolean
  readonly guess?: number | undefined
}

/** A guess that keeps missing must not make the search longer than halving would. */
const MAX_GUESSES = 3

/** The largest size from `smallest` to `most` that runs, or `smallest - 1` if none does. `first` is a guess at it. */
export function largestSize(
  smallest: number,
  most: number,
  attempt: (size: number) => SizeTrial,
  first?: number,
): number {
  let [runs, fails] = [smallest - 1, most + 1]
  const guesses = first === undefined ? [] : [Math.min(first, most)]
  // Without a guess to try, it doubles until a size fails, and then halves the gap.
  while (fails - runs > 1) {
    const blind = fails > most ? Math.min(most, Math.max(smallest, 2 * runs)) : Math.floor((runs + fails) / 2)
    const guessed = guesses.slice(-1).flatMap((each) => [each, each + 1])
    const size = guessed.find((each) => each > runs && each < fails) ?? blind
    const { runs: hasRun, guess } = attempt(size)
    if (hasRun) runs = size
    else fails = size
    if (!hasRun && guess !== undefined && guesses.length < MAX_GUESSES) guesses.push(guess)
  }
  return runs
}
