import { fits, type Usage } from './account.js'
import type { Assignment } from './assignment.js'
import type { Holder } from './cluster-queue.js'
import { type Batch, firstOf, type Line } from './line.js'
import { nominate, succeeds } from './nominate.js'
import { classicalOrder, fairOrder, type Nominee } from './order.js'
import type { Victim } from './preemption/claim.js'
import { Preemptor } from './preemption/preemptor.js'

export interface Head {
  readonly line: Line
  readonly batch: Batch
}

/** A head that is admitted, or has victims to wait for. Those are none if it waits for another head's. */
export interface Winner extends Head {
  readonly assignment: Assignment
  readonly isAdmitted: boolean
}

export interface CycleResult {
  readonly winners: readonly Winner[]
  /** The heads that have only lost to another, and try again. All others have failed. */
  readonly skipped: readonly Head[]
}

type Entry = Head & Nominee

function enter({ line, batch }: Head, preemptor: Preemptor): Entry {
  const [workload, { queue }] = [firstOf(batch), line]
  return { line, batch, workload, queue, assignment: nominate({ workload, queue, preemptor }, batch.demand) }
}

/** What a head that waits keeps from those after it, unless its queue can take that back at any time. */
function reservationOf({ usage, borrowing }: Assignment): Usage {
  return usage.map(({ account, amount }) => {
    const { nominal, borrowingLimit } = account.quota
    const left = nominal + (borrowing > 0 ? borrowingLimit : 0) - account.used
    return { account, amount: Math.max(0, Math.min(amount, left)) }
  })
}

/** Serves the entries in order. Each takes its quota from those that follow, so this runs in a trial. */
function serve(entries: readonly Entry[], preemptor: Preemptor, admitsOne: boolean): CycleResult {
  const { rules } = preemptor
  const { ledger } = rules
  const [winners, skipped]: [Winner[], Head[]] = [[], []]
  const preempted = new Map<Holder, Victim>()
  const overlaps = ({ victims }: Assignment) => victims.some(({ holder }) => preempted.has(holder))
  const lackOf = ({ usage, placement, victims }: Assignment) =>
    preemptor.without([...preempted.values(), ...victims], () => {
      if (!fits(usage)) return 'quota'
      return placement && !ledger.room.fits(placement) ? 'room' : undefined
    })
  const again = ({ workload, queue, batch, assignment }: Entry) =>
    nominate({ workload, queue, preemptor: new Preemptor(rules) }, batch.demand, assignment.choices)
  const afterPreemptions = (entry: Entry) =>
    ledger.trial(() => {
      for (const { queue, holder } of preempted.values()) ledger.removeHolder(queue, holder)
      return again(entry)
    })

  let contenders = entries.filter(({ assignment }) => succeeds(assignment)).length
  for (const entry of rules.fairSharing ? fairOrder(entries) : classicalOrder(entries)) {
    let { assignment } = entry
    const contends = succeeds(assignment)
    const isDeferred = overlaps(assignment)
    if (isDeferred) assignment = afterPreemptions(entry)
    else if (contends && assignment.placement && lackOf(assignment) === 'room') assignment = again(entry)
    const isAdmitted = assignment.outcome === 'fits' && !isDeferred

    if (assignment.outcome === 'waits' && entry.queue.reclaimWithinCohort !== 'Any')
      ledger.take(reservationOf(assignment), assignment.placement)
    const isBlocked = admitsOne && winners.some((winner) => winner.isAdmitted)
    if (succeeds(assignment) && !isBlocked && !overlaps(assignment) && !lackOf(assignment)) {
      for (const victim of assignment.victims) preempted.set(victim.holder, victim)
      ledger.take(assignment.usage, assignment.placement)
      winners.push({ line: entry.line, batch: entry.batch, assignment, isAdmitted })
    } else if (contends) skipped.push(entry)
    if (contends && --contenders === 0) break
  }
  return { winners, skipped }
}

/** One of Kueue's scheduling cycles, over the head of each queue. It changes nothing. */
export function runCycle(heads: readonly Head[], preemptor: Preemptor, admitsOne: boolean): CycleResult {
  const { reach, rules } = preemptor
  const entries: Entry[] = []
  const hopeless: Head[] = []
  for (const head of heads) {
    if (reach.mayMeet(head.batch.demand, head.batch.priority)) entries.push(enter(head, preemptor))
    else hopeless.push(head)
  }
  const contested = new Set(entries.filter(({ assignment }) => succeeds(assignment)).map(({ queue }) => queue.root))
  if (contested.size === 0) return { winners: [], skipped: [] }
  // A head that fails matters only for what it keeps from others, and for its cohort's place in a fair order.
  for (const head of hopeless) {
    const { root, reclaimWithinCohort, parent, hasTopologyFlavors } = head.line.queue
    const isHarmless = reclaimWithinCohort === 'Any' && (!rules.fairSharing || parent === root)
    if (!isHarmless && (contested.has(root) || hasTopologyFlavors)) entries.push(enter(head, preemptor))
  }
  return rules.ledger.trial(() => serve(entries, preemptor, admitsOne))
}
