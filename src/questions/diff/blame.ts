import type { Change } from './change.js'
import type { Readings } from './reading.js'
import { type Blame, blame, type Search } from './search.js'
import { suspectsFor } from './suspects.js'
import { type Stranded, UndoTrial } from './trial.js'

/** The bounds on the search: trials for one workload, trials for all, and pods to find a node for in them. */
export const SEARCH_LIMITS = { trialsOfOne: 80, trials: 400, placements: 100_000 }
export type SearchLimits = typeof SEARCH_LIMITS

/** How the search for one workload has ended. At a limit, `changes` is the smallest set known to be enough, if any. */
export type Outcome = Blame<Change> & { readonly explanation: 'changes' | 'none' | 'limit' }

/** A set that is larger than this and not minimal tells the reader nothing. */
const MOST_UNSORTED = 10

/** One workload's search, stopped at the set of changes that it needs a trial of. */
class Inquiry {
  readonly stranded: Stranded
  outcome: Outcome | undefined
  asked: readonly Change[] = []
  /** The same for equal sets. */
  askedKey = ''
  readonly #search: Search<Change, Blame<Change> | undefined>
  readonly #positions: ReadonlyMap<Change, number>
  readonly #answers = new Map<string, boolean>()
  #smallest: readonly Change[] | undefined

  constructor(stranded: Stranded, search: Search<Change, Blame<Change> | undefined>, positions: Map<Change, number>) {
    this.stranded = stranded
    this.#search = search
    this.#positions = positions
    this.#advance(false)
  }

  #advance(answer: boolean): void {
    for (let known: boolean | undefined = answer; known !== undefined; known = this.#answers.get(this.askedKey)) {
      const step = this.#search.next(known)
      if (step.done) {
        this.outcome = {
          explanation: step.value ? 'changes' : 'none',
          changes: [],
          alternative: undefined,
          ...step.value,
        }
        return
      }
      const positionOf = (change: Change) => this.#positions.get(change) ?? 0
      this.asked = step.value.toSorted((a, b) => positionOf(a) - positionOf(b))
      this.askedKey = this.asked.map(positionOf).join()
    }
  }

  answer(isMended: boolean, mostTrials: number): void {
    this.#answers.set(this.askedKey, isMended)
    if (isMended && this.asked.length < (this.#smallest?.length ?? MOST_UNSORTED + 1)) this.#smallest = this.asked
    this.#advance(isMended)
    if (this.#answers.size >= mostTrials) this.giveUp()
  }

  giveUp(): void {
    this.outcome ??= { explanation: 'limit', changes: this.#smallest ?? [], alternative: undefined }
  }
}

/** Finds the changes to blame for each of `subjects`, the first first. `all` are all the stranded workloads. */
export function blameEach(
  subjects: readonly Stranded[],
  all: readonly Stranded[],
  changes: readonly Change[],
  readings: Readings,
  limits: SearchLimits,
): Map<Stranded, Outcome> {
  const positions = new Map(changes.map((change, position) => [change, position]))
  const inquiries = subjects.map((stranded) => {
    const { pending, pods } = stranded.history.owner
    const { circles, demands } = suspectsFor(
      stranded.history,
      (pending.at(-1) ?? pods.at(-1))?.shape,
      changes,
      readings,
    )
    return new Inquiry(stranded, blame(circles, demands), positions)
  })
  let [trials, placements] = [0, 0]
  for (const first of inquiries) {
    while (!first.outcome && trials < limits.trials && placements < limits.placements) {
      const alike = inquiries.filter(({ outcome, askedKey }) => !outcome && askedKey === first.askedKey)
      trials++
      placements += readings[1].cluster.journal.trial(() => {
        const trial = new UndoTrial(readings, first.asked, all)
        for (const inquiry of alike) inquiry.answer(trial.mends(inquiry.stranded), limits.trialsOfOne)
        return trial.placements
      })
    }
    first.giveUp()
  }
  return new Map(inquiries.map(({ stranded, outcome }) => [stranded, outcome as Outcome]))
}
