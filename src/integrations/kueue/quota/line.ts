import type { Journal } from '../../../cluster/journal.js'
import { Cell, JournalledMap } from '../../../cluster/journalled.js'
import { SortedSet } from '../../../cluster/sorted-set.js'
import { positionInDescending } from '../../../kube/collections.js'
import { type ClusterQueue, compareWaiting } from './cluster-queue.js'
import { asksNoMore, type Demand, demandOf, likenessOf } from './demand.js'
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

function isNoHarder(a: Batch, b: Batch): boolean {
  return (a.priority >= b.priority || !a.demand.queue.mayPreempt) && asksNoMore(a.demand, b.demand)
}

function withEasier(easiest: readonly Batch[], batch: Batch): readonly Batch[] {
  if (batch.demand.uncovered.length > 0 || easiest.some((other) => isNoHarder(other, batch))) return easiest
  return [...easiest.filter((other) => !isNoHarder(batch, other)), batch]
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
  /** The few batches than which no other is easier to admit. If none of them can be, none can. Found when needed. */
  readonly #easiest: Cell<readonly Batch[] | undefined>

  constructor(journal: Journal, queue: ClusterQueue, ignoresUndeclared: boolean | undefined) {
    this.queue = queue
    this.#journal = journal
    this.#ignoresUndeclared = ignoresUndeclared
    this.#byLikeness = new JournalledMap(journal)
    this.#untried = new Cell(journal, 0)
    this.#newcomers = new SortedSet(journal, compareBatches)
    this.#easiest = new Cell<readonly Batch[] | undefined>(journal, [])
  }

  get batches(): readonly Batch[] {
    return this.#batches
  }

  get head(): Batch | undefined {
    if (this.queue.isStrict) return this.#batches.at(-1)
    return this.#newcomers.first ?? (this.#untried.value > 0 ? this.#batches[this.#untried.value - 1] : undefined)
  }

  /**
   * How many heads must fail before one may succeed, counting no further than `most`. `mayMeet` must hold for a batch
   * whenever it does for one that asks for more at no higher priority.
   */
  distanceToHope(mayMeet: (batch: Batch) => boolean, most: number): number {
    const { head } = this
    if (!head || this.queue.isStrict) return head && mayMeet(head) ? 0 : most
    const newcomers = this.#newcomers.firstFew(Math.min(most, this.#newcomers.size))
    const found = newcomers.findIndex(mayMeet)
    if (found >= 0) return found
    const untried = this.#untried.value
    if (untried === 0 || !this.#easiestBatches().some(mayMeet)) return most
    for (let passed = 0; passed < untried && newcomers.length + passed < most; passed++) {
      if (mayMeet(this.#batches[untried - 1 - passed] as Batch)) return newcomers.length + passed
    }
    return most
  }

  #easiestBatches(): readonly Batch[] {
    const easiest = this.#easiest.value ?? this.#batches.reduceRight(withEasier, [])
    this.#easiest.set(easiest)
    return easiest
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
    if (!first && this.#easiest.value) this.#easiest.set(withEasier(this.#easiest.value, batch))
    if (first && compareWaiting(first, workload) < 0) batch.members.include(workload, true)
    else this.#move(batch, () => batch.members.include(workload, true))
    return batch
  }

  remove(workload: QuotaWorkload, batch: Batch): void {
    if (workload !== firstOf(batch)) batch.members.include(workload, false)
    else this.#move(batch, () => batch.members.include(workload, false))
    if (batch.members.size === 0 && this.#easiest.value?.includes(batch)) this.#easiest.set(undefined)
  }

  keepInFront(batch: Batch): void {
    const front = this.#batches.at(-1)
    if (this.queue.isStrict || batch.isPreempting) return
    if (front?.isPreempting) this.#move(front, () => {})
    this.#move(batch, () => this.#journal.set(batch, 'isPreempting', true))
  }

  /** Sets this many heads aside, one after the other. */
  setAside(count: number): void {
    const newcomers = this.#newcomers.firstFew(Math.min(count, this.#newcomers.size))
    for (const batch of newcomers) this.#newcomers.include(batch, false)
    this.#untried.set(Math.max(0, this.#untried.value - (count - newcomers.length)))
  }

  wake(): void {
    this.setAside(this.#newcomers.size)
    this.#untried.set(this.#batches.length)
  }

  /** Makes a change that alters a batch's place, after which it is no longer kept in front, and is tried again. */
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
