import type { Step } from '../simulation/scenario.js'
import type { Simulation } from '../simulation/simulation.js'
import { willEnd } from '../simulation/time/durations.js'
import { JobClock } from '../simulation/time/job-clock.js'
import type { Starts } from '../simulation/time/starts.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { WORK, WorkBudget, workOfRun } from './fixes/work-budget.js'
import type { WorkloadResult } from './results.js'
import { type Inputs, startAfresh } from './setup.js'
import { reallyAwaited } from './start-times/awaited-jobs.js'
import { LookAhead, shortSince, type Wait } from './start-times/look-ahead.js'
import { hasProblem } from './workload-results.js'

// When workloads get their pods once jobs end, and whose ends they wait for.

export type StartTime = Pick<WorkloadResult, 'startsAt' | 'waitsFor'>

/** The work that the trials for `waitsFor` may do together, in the units of `WORK`. */
const MAX_WORK = 600_000
/** With fewer, hardly any search would reach its end. */
const FEWEST_TRIALS = 8

/** The notes of a look-ahead that bear on its answer. */
const KEPT_NOTES = new Set(['overdue-job', 'bad-duration', 'look-ahead'])

const GUESSED =
  'There are too many jobs to try for each which others it waits for. Some name only those that end last on their nodes or in their queue.'

/** Whether the wait ends just the same if, of the jobs that end during it, those in `spared` never do. */
function endsTheSame(
  sim: Simulation,
  steps: readonly Step[],
  { key, start }: Wait,
  spared: ReadonlySet<string>,
): boolean {
  const other = new LookAhead(sim, steps, (title) => !spared.has(title)).startAt(start.at, key)
  return other?.at === start.at && other.pods === start.pods
}

/** Runs a trial, and returns its result with its work. */
function measured<T>({ cluster, workloads, pods }: Simulation, attempt: () => T): [T, number] {
  const { changes } = cluster.lastChange
  return cluster.journal.trial(() => {
    const result = attempt()
    const podMoves = cluster.lastChange.changes - changes
    // A job that only ends has no nodes ranked for it.
    const placing = Math.min(workloads.involved.size, pods.newOrPending.length)
    const run = workOfRun({ podMoves, workloads: placing, nodes: cluster.nodes.length })
    return [result, WORK.trial + run + [...workloads.unsorted].length]
  })
}

/** Whether letting time pass could change anything. */
export function jobsMayEnd({ cluster, settings, workloads }: Simulation): boolean {
  const hasTimeouts = cluster.part(JobClock).hasWantedTimer
  return settings.until !== undefined || hasTimeouts || [...workloads.unsorted].some(willEnd)
}

/**
 * Looks ahead for top owners that lack pods. It performs the steps again on a simulation of its own, in which jobs end,
 * and finds the workloads there by their keys. Of `sim` it reads only whether any job has an end, and adds to its notes.
 */
export function startTimesOf(
  sim: Simulation,
  inputs: Inputs,
  steps: readonly Step[],
  workloads: readonly Workload[],
): Map<Workload, StartTime> {
  const found = workloads.length > 0 && jobsMayEnd(sim) ? lookAhead(sim, inputs, steps, workloads) : undefined
  return new Map(workloads.map((each) => [each, found?.get(each.key) ?? { startsAt: null, waitsFor: [] }]))
}

function lookAhead(main: Simulation, inputs: Inputs, steps: readonly Step[], workloads: readonly Workload[]) {
  const sim = startAfresh(inputs)
  const [{ waits, ends, notes }, workOfAll] = measured(sim, () => {
    const run = new LookAhead(sim, steps)
    return { waits: run.waitsOf(workloads.map(({ key }) => key)), ends: run.ends, notes: sim.cluster.notes.list() }
  })
  main.cluster.notes.addAll(notes.filter(({ code }) => KEPT_NOTES.has(code)))

  const budget = new WorkBudget(workOfAll * FEWEST_TRIALS > MAX_WORK ? 0 : MAX_WORK)
  const tried = (wait: Wait, likely: readonly string[]) => {
    const all = ends.during(wait)
    return reallyAwaited(all, likely, (titles) => {
      if (budget.isSpent) return undefined
      const spared = new Set(all)
      for (const title of titles) spared.delete(title)
      const [isSame, work] = measured(sim, () => endsTheSame(sim, steps, wait, spared))
      budget.spend(work)
      return isSame
    })
  }
  const awaitedIn = (wait: Wait) => {
    const likely = ends.likelyAwaited(wait)
    if (likely.length === 0) return []
    const awaited = budget.isSpent ? undefined : tried(wait, likely)
    if (!awaited) main.cluster.notes.add('look-ahead', GUESSED)
    return awaited ?? likely
  }
  return new Map(waits.map((wait) => [wait.key, { startsAt: wait.start.at, waitsFor: awaitedIn(wait) }]))
}

/** When a workload that lacks nothing got its last pod. One that is deleted, or has wanted none, has no start. */
function startInRun(workload: Workload, starts: Starts): number | null {
  const isIdle = workload.desired === 0 && workload.jobRun?.state !== 'ended'
  return workload.deleted ? null : (starts.of(workload)?.at ?? (isIdle ? null : 0))
}

/** Fills in `startsAt` and `waitsFor` for the workloads of a run that has ended. */
export function addStartTimes(
  sim: Simulation,
  inputs: Inputs & { readonly steps: readonly Step[] },
  starts: Starts,
  results: ReadonlyMap<Workload, WorkloadResult>,
): void {
  const toLookUp: Workload[] = []
  for (const [workload, result] of results) {
    if (hasProblem(workload)) {
      const isOver = workload.jobRun?.state === 'ended' || workload.problem?.code === 'failed'
      if (result.verdict !== 'refused' && !isOver) toLookUp.push(workload)
      continue
    }
    const startsAt = startInRun(workload, starts)
    result.startsAt = startsAt
    if (sim.settings.until !== undefined && startsAt && shortSince(workload, startsAt) < startsAt)
      toLookUp.push(workload)
  }
  // What the user has applied comes first.
  toLookUp.sort((a, b) => Number(!a.origin) - Number(!b.origin))
  for (const [workload, { startsAt, waitsFor }] of startTimesOf(sim, inputs, inputs.steps, toLookUp)) {
    const result = results.get(workload) as WorkloadResult
    Object.assign(result, { startsAt: result.startsAt ?? startsAt, waitsFor })
  }
}
