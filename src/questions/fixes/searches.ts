import { type SearchResult, search, type TrialRunner } from './search.js'
import { MAX_WORK, WorkBudget } from './work-budget.js'

/** So many of a result's first problems are searched whatever the work, each for at least `LEAST_HINTS` hints. */
const FIRST_FEW = 3
const LEAST_HINTS = 16

const NOT_SEARCHED = 'No fix was looked for, since the problems before this one used up the search: ask about it alone.'

/** The searches for the problems of one result. They share one limit on work, in the order in which they are made. */
export class Searches {
  readonly #total: WorkBudget
  readonly #problems: number

  constructor(problems: number, work = MAX_WORK) {
    this.#total = new WorkBudget(work)
    this.#problems = problems
  }

  /** Whether the problem at this position of the result would be searched now. */
  reaches(position: number): boolean {
    return position < FIRST_FEW || !this.#total.isSpent
  }

  /** Searches for the fixes of the result's problem at `position`, with at most `limit` of work. */
  run(position: number, limit: number, runnerFor: (work: WorkBudget) => TrialRunner): SearchResult {
    if (!this.reaches(position)) return { confirmed: [], noFix: NOT_SEARCHED }
    const work = this.#total.share(limit, this.#problems)
    return search(runnerFor(work), work, position < FIRST_FEW ? LEAST_HINTS : 1)
  }
}
