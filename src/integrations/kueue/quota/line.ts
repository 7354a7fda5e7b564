import type { Journal } from '../../../cluster/journal.js'
import { Cell, JournalledMap } from '../../../cluster/journalled.js'
import { SortedSet } from '../../../cluster/sorted-set.js'
import { positionInDescending } from '../../../kube/collections.js'
import { type ClusterQueue, compareWaiting } from './cluster-queue.js'
import { type Demand, demandOf, likenessOf } from './demand.js'
import type { QuotaWorkload } from './workload.js'

/** Waiting workloads that differ only in age. When the first fails, all would. */
export interface Batch {
  readonly likeness: string
  readonly demand: Demand
  readonly priority: number
  readonly members: SortedSet<QuotaWorkload>
  /** Whether its first has evicted others, and stays in front of a BestEffortFIFO queue until they have left. */
  readonly isPreempting: boolean
}

export function firstOf({ members }: Batch): QuotaWorkload {
  return members.first as QuotaWorkload
}

function compareBatches(a: Batch, b: Batch): number {
  return Number(b.isPreempting) - Number(a.isPreempting) || compareWaiting(firstOf(a), firstOf(b))
}

/**
 * The workloads that wait in one ClusterQueue. BestEffortFIFO sets a head that fails aside until something is freed.
 * Heads fail in order, so one count says which are set aside, and waking them all costs no more than waking one.
 */
export class Line {
  readonly queue: ClusterQueue
  readonly #journal: Journal
  readonly #ignoresUndeclared: boolean | undefined
  readonly #byLikeness: JournalledMap<string, Batch>
  /** From last to first. */
  readonly #batches: readonly Batch[] = []
  /** How many of the last batches are still to be tried. */
  readonly #untried: Cell<number>
  /** The batches that have come in ahead of some that are set aside, and are still to be tried too. */
  readonly #newcomers: SortedSet<Batch>

  constructor(journal: Journal, queue: ClusterQueue, ignoresUndeclared: boolean | undefined) {
    this.queue = queue
    this.#journal = journal
    this.#ignoresUndeclared = ignoresUndeclared
    this.#byLikeness = new JournalledMap(journal)
    this.#untried = new Cell(journal, 0)
    this.#newcomers = new SortedSet(journal, compareBatches)
  }

  get batches(): readonly Batch[] {
    return this.#batches
  }

  get head(): Batch | undefined {
    if (this.queue.isStrict) return this.#batches.at(-1)
    return this.#newcomers.first ?? (this.#untried.value > 0 ? this.#batches[this.#untried.value - 1] : undefined)
  }

  /** The first batch that passes a test, among those that can become the head if all before them fail. */
  find(test: (batch: Batch) => boolean): Batch | undefined {
    const { head } = this
    if (!head || this.queue.isStrict) return head && test(head) ? head : undefined
    let found = this.#newcomers.size > 0 ? this.#newcomers.firstFew(this.#newcomers.size).find(test) : undefined
    for (let at = this.#untried.value - 1; at >= 0 && !found; at--) {
      if (test(this.#batches[at] as Batch)) found = this.#batches[at]
    }
    return found
  }

  add(workload: QuotaWorkload): Batch {
    const likeness = likenessOf(workload)
    const batch = this.#byLikeness.get(likeness) ?? {
      likeness,
      demand: demandOf(workload, this.queue, this.#ignoresUndeclared),
      priority: workload.priority,
      members: new SortedSet(this.#journal, compareWaiting),
      isPreempting: false,
    }
    const { first } = batch.members
    if (first && compareWaiting(first, workload) < 0) batch.members.include(workload, true)
    else this.#move(batch, () => batch.members.include(workload, true))
    return batch
  }

  remove(workload: QuotaWorkload, batch: Batch): void {
    if (workload !== firstOf(batch)) batch.members.include(workload, false)
    else this.#move(batch, () => batch.members.include(workload, false))
  }

  keepInFront(batch: Batch): void {
    if (!this.queue.isStrict) this.#move(batch, () => this.#journal.set(batch, 'isPreempting', true))
  }

  setHeadAside(): void {
    const { first } = this.#newcomers
    if (first) this.#newcomers.include(first, false)
    else this.#untried.set(this.#untried.value - 1)
  }

  setAllAside(): void {
    this.#setUntried(0)
  }

  wake(): void {
    this.#setUntried(this.#batches.length)
  }

  #setUntried(count: number): void {
    for (let batch = this.#newcomers.first; batch; batch = this.#newcomers.first) this.#newcomers.include(batch, false)
    this.#untried.set(count)
  }

  /** Makes a change that alters a batch's place, after which it is to be tried again. */
  #move(batch: Batch, change: () => void): void {
    const [journal, batches, untried] = [this.#journal, this.#batches, this.#untried]
    if (batch.members.size > 0) {
      if (positionInDescending(batches, batch, compareBatches) < untried.value) untried.set(untried.value - 1)
      this.#newcomers.include(batch, false)
      journal.remove(batches, batch)
    }
    if (batch.isPreempting) journal.set(batch, 'isPreempting', false)
    change()
    this.#byLikeness.set(batch.likeness, batch.members.size > 0 ? batch : undefined)
    if (batch.members.size === 0) return
    const position = positionInDescending(batches, batch, compareBatches)
    journal.insert(batches, position, batch)
    if (position <= untried.value) untried.set(untried.value + 1)
    else this.#newcomers.include(batch, true)
  }
}
