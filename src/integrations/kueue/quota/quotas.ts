import type { Journal } from '../../../cluster/journal.js'
import { Cell, JournalledMap } from '../../../cluster/journalled.js'
import { groupBy } from '../../../kube/collections.js'
import { selects } from '../../../kube/selectors.js'
import type { QueueUsage, QueueWait } from '../../../simulation/queues/queue-system.js'
import { podSetsOf } from './assignment.js'
import type { ClusterQueue, Holder } from './cluster-queue.js'
import { demandOf } from './demand.js'
import type { Diagnosis } from './diagnosis.js'
import { Explanations, NEVER } from './explain.js'
import type { Flavor } from './flavor.js'
import { Forest } from './forest.js'
import { Ledger, type Room, usageOf } from './ledger.js'
import { type Batch, firstOf } from './line.js'
import { Preemptor } from './preemption/preemptor.js'
import { ENDLESS, Rounds } from './preemption/rounds.js'
import type { QuotaSetup } from './setup.js'
import { usageOfTree } from './usage.js'
import type { Admission, Decisions, PreemptionReason, QuotaWorkload } from './workload.js'

/** A workload holds quota, waits in a line, or is turned away by its queue. */
interface Standing {
  readonly workload: QuotaWorkload
  readonly holder?: Holder
  readonly batch?: Batch
  readonly refusal?: string
}

function refusalOf({ queue: name, namespaceLabels }: QuotaWorkload, queue: ClusterQueue | undefined) {
  if (!queue) return `its queue is missing: ClusterQueue ${name} does not exist`
  if (queue.inactive) return `ClusterQueue ${name} is inactive: ${queue.inactive}`
  const { namespaceSelector } = queue.spec
  if (selects(namespaceSelector, namespaceLabels)) return undefined
  const why = namespaceSelector
    ? 'its namespaceSelector does not match this namespace'
    : 'it has no namespaceSelector, and so takes no namespace'
  return `${NEVER} ClusterQueue ${name}: ${why}`
}

const NO_SETUP: QuotaSetup = { clusterQueues: [], cohorts: [], flavors: [], topologies: [] }

/** Kueue's scheduler: which workloads get quota, in what flavors, and at whose expense. */
export class Quotas<W extends QuotaWorkload = QuotaWorkload> {
  readonly #journal: Journal
  readonly #ledger: Ledger
  readonly #rounds: Rounds
  readonly #forest: Cell<Forest>
  readonly #standings: JournalledMap<string, Standing>
  readonly #cycles: Cell<number>
  readonly #explanations: Cell<Explanations | undefined>

  constructor(journal: Journal, room: Room) {
    this.#journal = journal
    this.#ledger = new Ledger(journal, room)
    this.#rounds = new Rounds(journal)
    this.#forest = new Cell(journal, new Forest(journal, NO_SETUP))
    this.#standings = new JournalledMap(journal)
    this.#cycles = new Cell(journal, 0)
    this.#explanations = new Cell<Explanations | undefined>(journal, undefined)
  }

  /** Replaces the queues. Workloads keep what they hold, even beyond a lowered quota. */
  configure(setup: QuotaSetup): void {
    const [before, after] = [this.#forest.value, new Forest(this.#journal, setup, this.#forest.value)]
    const moved = [...this.#standings.values()].filter(({ workload, holder }) => {
      const { queue } = holder?.admission ?? workload
      return before.line(queue) !== after.line(queue)
    })
    this.#forest.set(after)
    this.#explanations.set(undefined)
    this.#rounds.reset()
    for (const { workload, holder } of moved) {
      if (holder) this.#ledger.vacate(holder)
      this.#enter(workload, holder?.admission, holder?.isEvicted)
    }
  }

  /** Adds a workload that waits, or one that is admitted already, in place of any with its key. */
  add(workload: W, admission?: Admission): void {
    const before = this.#leave(workload.key)
    if (!admission) this.#rounds.queued(workload, !before)
    this.#enter(workload, admission, before?.holder?.isEvicted)
  }

  remove(key: string): void {
    if (this.#leave(key)?.holder?.isEvicted === false) this.#rounds.reset()
    this.#standings.delete(key)
  }

  admissionOf(key: string): Admission | undefined {
    return this.#standings.get(key)?.holder?.admission
  }

  flavor(name: string): Flavor | undefined {
    return this.#forest.value.flavors.get(name)
  }

  /** Has the queues with topologies try their workloads again. */
  roomFreed(): void {
    if (!this.#forest.value.hasTopologies) return
    this.#forest.value.roomFreed()
    this.#explanations.set(undefined)
  }

  /** The next cycle that decides anything, or `undefined` once none does. With `admitsOne` it admits no more. */
  cycle(now: number, { admitsOne = false } = {}): Decisions<W> | undefined {
    if (!this.#forest.value.hasChanged) return undefined
    const winners = this.#forest.value.nextWinners(this.#preemptor(), admitsOne)
    if (winners.length === 0) return undefined
    this.#cycles.set(this.#cycles.value + 1)
    const admitted: { workload: W; admission: Admission }[] = []
    const evicted: { workload: W; by: W; reason: PreemptionReason }[] = []
    for (const { line, batch, assignment, isAdmitted } of winners) {
      const workload = firstOf(batch) as W
      if (isAdmitted) {
        const podSets = podSetsOf(workload, batch.demand, assignment)
        const { placement } = assignment
        const admission = { queue: workload.queue, admittedAt: now, cycle: this.#cycles.value, podSets, placement }
        this.add(workload, admission)
        admitted.push({ workload, admission })
      } else line.keepInFront(batch)
      for (const { holder, queue, reason } of assignment.victims) {
        if (holder.isEvicted) continue
        this.#ledger.removeHolder(queue, holder)
        this.#enter(holder.workload, holder.admission, true)
        this.#rounds.preempted(holder.workload)
        evicted.push({ workload: holder.workload as W, by: workload, reason })
      }
    }
    return { admitted, evicted }
  }

  /** `undefined` unless the workload waits. */
  explain(key: string): QueueWait | undefined {
    const { workload, batch, refusal } = this.#standings.get(key) ?? {}
    if (refusal) return { message: refusal, shortages: [], victims: [] }
    const line = workload && this.#forest.value.line(workload.queue)
    if (!line || !batch) return undefined
    const wait = this.#explained().waitOf(workload, line, batch)
    return this.#isCircular(line.queue) ? { ...wait, caveat: ENDLESS } : wait
  }

  /** `undefined` unless the workload is in a line. */
  diagnosisOf(key: string): Diagnosis | undefined {
    const { batch } = this.#standings.get(key) ?? {}
    return batch && this.#explained().diagnosisOf(batch)
  }

  /** Whether another ClusterQueue might admit a waiting workload now. */
  mightAdmit(queueName: string, key: string): boolean {
    const { workload } = this.#standings.get(key) ?? {}
    const forest = this.#forest.value
    const queue = forest.line(queueName)?.queue
    if (!workload || !queue) return queue !== undefined
    const demand = demandOf(workload, queue, forest.setup.ignoresUndeclared)
    return !refusalOf(workload, queue) && this.#preemptor().reach.mayMeet(demand, workload.priority)
  }

  usage(): QueueUsage[] {
    const forest = this.#forest.value
    const refused = [...this.#standings.values()].filter(({ refusal }) => refusal)
    const refusedBy = groupBy(refused, ({ workload }) => workload.queue)
    const waitingIn = (queue: ClusterQueue) => [
      ...(forest.line(queue.name)?.batches ?? []).map(({ demand, members }) => ({ demand, count: members.size })),
      ...(refusedBy.get(queue.name) ?? []).map(({ workload }) => ({ demand: demandOf(workload, queue), count: 1 })),
    ]
    return forest.roots.map((root) => usageOfTree(root, waitingIn))
  }

  #isCircular({ root, mayPreempt }: ClusterQueue): boolean {
    const queueOf = (key: string) => this.#forest.value.line(this.admissionOf(key)?.queue ?? '')?.queue
    return mayPreempt && [...this.#rounds.spared].some((key) => queueOf(key)?.root === root)
  }

  #explained(): Explanations {
    const explanations = this.#explanations.value ?? new Explanations(this.#forest.value, this.#preemptor())
    this.#explanations.set(explanations)
    return explanations
  }

  #preemptor(): Preemptor {
    const { spared } = this.#rounds
    const isSpared = ({ workload }: Holder) => spared.size > 0 && spared.has(workload.key)
    return new Preemptor({ ledger: this.#ledger, fairSharing: this.#forest.value.setup.fairSharing, isSpared })
  }

  #enter(workload: QuotaWorkload, admission: Admission | undefined, isEvicted = false): void {
    const forest = this.#forest.value
    const line = forest.line((admission ?? workload).queue)
    const refusal = admission ? undefined : refusalOf(workload, line?.queue)
    this.#explanations.set(undefined)
    if (admission) {
      const holder = { workload, admission, usage: line ? usageOf(admission, line.queue) : [], isEvicted }
      this.#ledger.addHolder(line?.queue, holder)
      this.#standings.set(workload.key, { workload, holder })
    } else if (refusal) this.#standings.set(workload.key, { workload, refusal })
    else if (line) {
      this.#standings.set(workload.key, { workload, batch: line.add(workload) })
      forest.lineChanged(line.queue)
    }
  }

  /** Takes a workload out of its line, or frees its quota, and returns how it stood. */
  #leave(key: string): Standing | undefined {
    const standing = this.#standings.get(key)
    if (!standing) return undefined
    const { workload, holder, batch } = standing
    const forest = this.#forest.value
    const line = forest.line((holder?.admission ?? workload).queue)
    this.#explanations.set(undefined)
    if (holder) {
      this.#ledger.removeHolder(line?.queue, holder)
      forest.holderLeft(line?.queue, holder)
    } else if (line && batch) {
      line.remove(workload, batch)
      forest.lineChanged(line.queue)
    }
    return standing
  }
}
