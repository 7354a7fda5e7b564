/** What a trial of one size showed. One that fails may guess the largest size that would not. */
export interface SizeTrial {
  readonly runs: boolean
  readonly guess?: number
}

/** The largest size from `smallest` to `most` that runs, or `smallest - 1` if none does. */
export function largestSize(smallest: number, most: number, attempt: (size: number) => SizeTrial): number {
  let [runs, fails] = [smallest - 1, most + 1]
  let guesses: number[] | undefined
  // Doubles until a size fails, tries the guess of that trial, and then halves the gap.
  while (fails - runs > 1) {
    const blind = fails > most ? Math.min(most, Math.max(smallest, 2 * runs)) : Math.floor((runs + fails) / 2)
    const size = guesses?.find((each) => each > runs && each < fails) ?? blind
    const { runs: hasRun, guess } = attempt(size)
    if (hasRun) runs = size
    else fails = size
    if (!hasRun && guess !== undefined) guesses ??= [guess, guess + 1]
  }
  return runs
}
