import type { Journal } from '../../../../cluster/journal.js'
import { JournalledMap, JournalledSet } from '../../../../cluster/journalled.js'
import type { Caveat } from '../../../../kube/notes.js'
import { likenessOf } from '../demand.js'
import type { QuotaWorkload } from '../workload.js'

/** More than a job can be pushed from flavor to flavor, in any setup that comes to rest. */
const MOST_ROUNDS = 6

export const ENDLESS: Caveat = {
  code: 'kueue',
  message:
    "Kueue's preemptions in this cohort go round in a circle: the same jobs are admitted and preempted again and again. " +
    'Which of them runs at a given time is a matter of chance.',
}

/**
 * Ends preemptions that go round in a circle, as Kueue's can: a victim returns, is admitted, and is preempted again.
 * Rounds are counted for all equal workloads together, since a pod that is preempted returns under another name.
 */
export class Rounds {
  /** The keys of the workloads that are preempted no more. */
  readonly spared: JournalledSet<string>
  readonly #byLikeness: JournalledMap<string, number>
  /** By key, for the workloads that have joined a line since one like them was preempted. */
  readonly #returned: JournalledMap<string, number>

  constructor(journal: Journal) {
    this.spared = new JournalledSet(journal)
    this.#byLikeness = new JournalledMap(journal)
    this.#returned = new JournalledMap(journal)
  }

  /** Starts the count again, after a change that no preemption has caused. */
  reset(): void {
    this.spared.clear()
    this.#byLikeness.clear()
    this.#returned.clear()
  }

  preempted(workload: QuotaWorkload): void {
    const likeness = likenessOf(workload)
    const round = (this.#returned.get(workload.key) ?? 0) + 1
    this.#byLikeness.set(likeness, Math.max(round, this.#byLikeness.get(likeness) ?? 0))
  }

  queued(workload: QuotaWorkload, isNew: boolean): void {
    if (this.#byLikeness.size === 0) return
    const round = this.#byLikeness.get(likenessOf(workload))
    if (round !== undefined) {
      this.#returned.set(workload.key, round)
      this.spared.include(workload.key, round >= MOST_ROUNDS)
    } else if (isNew) this.reset()
  }
}
