import { identityOf } from '../kube/kinds.js'
import type { Step } from '../simulation/scenario.js'
import type { Simulation } from '../simulation/simulation.js'
import { willEnd } from '../simulation/time/durations.js'
import type { Starts } from '../simulation/time/starts.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { WORK, WorkBudget, workOfRun } from './fixes/work-budget.js'
import type { WorkloadResult } from './results.js'
import { type Inputs, startAfresh } from './setup.js'
import { endsDuring, likelyAwaited, reallyAwaited } from './start-times/awaited-jobs.js'
import { type End, LookAhead, shortSince, type Wait } from './start-times/look-ahead.js'
import { hasProblem } from './workload-results.js'

// When workloads get their pods once jobs end, and whose ends they wait for.

export type StartTime = Pick<WorkloadResult, 'startsAt' | 'waitsFor'>

/** The work that the trials for `waitsFor` may do together, in the units of `WORK`. */
const MAX_WORK = 600_000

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
function measured<T>({ cluster, workloads }: Simulation, attempt: () => T): [T, number] {
  const { changes } = cluster.lastChange
  return cluster.journal.trial(() => {
    const result = attempt()
    const podMoves = cluster.lastChange.changes - changes
    const run = workOfRun({ podMoves, workloads: workloads.involved.size, nodes: cluster.nodes.length })
    return [result, WORK.trial + run + [...workloads.unsorted].length]
  })
}

/** Whether letting time pass could change anything. */
export function jobsMayEnd({ settings, workloads }: Simulation): boolean {
  return settings.until !== undefined || [...workloads.unsorted].some(willEnd)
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
  return new Map(workloads.map((each) => [each, found?.get(identityOf(each.key)) ?? { startsAt: null, waitsFor: [] }]))
}

function lookAhead(main: Simulation, inputs: Inputs, steps: readonly Step[], workloads: readonly Workload[]) {
  const sim = startAfresh(inputs)
  const [{ waits, ends, notes }, workOfAll] = measured(sim, () => {
    const run = new LookAhead(sim, steps)
    return { waits: run.waitsOf(workloads.map(({ key }) => key)), ends: run.ends, notes: sim.cluster.notes.list() }
  })
  main.cluster.notes.addAll(notes.filter(({ code }) => KEPT_NOTES.has(code)))

  const budget = new WorkBudget(workOfAll > MAX_WORK ? 0 : MAX_WORK)
  const awaitedBy = (wait: Wait, candidates: readonly End[]): string[] => {
    const suffices = (titles: readonly string[]) => {
      if (budget.isSpent) return undefined
      const spared = new Set(candidates.map(({ title }) => title))
      for (const title of titles) spared.delete(title)
      const [isSame, work] = measured(sim, () => endsTheSame(sim, steps, wait, spared))
      budget.spend(work)
      return isSame
    }
    const awaited = budget.isSpent ? undefined : reallyAwaited(wait, candidates, suffices)
    if (!awaited) main.cluster.notes.add('look-ahead', GUESSED)
    return awaited ?? likelyAwaited(wait, candidates)
  }
  const byKey = new Map(waits.map((wait) => [identityOf(wait.key), wait]))
  const found = new Map<string, StartTime>()
  // The budget goes to the workloads in the order in which they were asked about.
  for (const { key, title } of workloads) {
    const wait = byKey.get(identityOf(key))
    if (!wait) continue
    const candidates = endsDuring(wait, ends).filter((end) => end.title !== title)
    const waitsFor = candidates.length > 0 ? awaitedBy(wait, candidates) : []
    found.set(identityOf(key), { startsAt: wait.start.at, waitsFor })
  }
  return found
}

/** When a workload that lacks nothing got its last pod. One that is deleted or suspended has no start. */
function startInRun(workload: Workload, starts: Starts): number | null {
  const isIdle = workload.desired === 0 && workload.jobRun?.state !== 'ended'
  return workload.deleted || isIdle ? null : (starts.of(workload)?.at ?? 0)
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
      if (result.verdict !== 'refused' && workload.jobRun?.state !== 'ended') toLookUp.push(workload)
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
