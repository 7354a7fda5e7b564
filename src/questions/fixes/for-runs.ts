import type { NodeChange } from '../../cluster/history.js'
import { makesPods } from '../../kube/pod-templates.js'
import { applyAll } from '../../simulation/apply.js'
import type { Step } from '../../simulation/scenario.js'
import type { Simulation } from '../../simulation/simulation.js'
import { runSteps } from '../../simulation/steps.js'
import type { WorkloadResult } from '../results.js'
import { startAfresh } from '../setup.js'
import type { Run } from '../simulate.js'
import { appliedIn } from '../verdict/effects.js'
import type { FixChange, FixHint } from './fix-change.js'
import { Originals } from './originals.js'
import { OUT_OF_WORK, type SearchResult, search, type TrialRunner, type TrialState } from './search.js'
import { drainCheck, type SuccessCheck, UnfixedRun, workloadCheck } from './success-checks.js'
import { countedTrial, prepareTrial, trialContextOf } from './trial.js'
import { canAffordToRepeat, FEWEST_RUNS, MAX_WORK, WorkBudget, workOfRun, workOfWorkloads } from './work-budget.js'

const LEAST_WORK_PER_SEARCH = 100_000

const TOO_LARGE = `${OUT_OF_WORK} Each fix is tried by running everything again: plan this workload alone, or ask stowage why.`

/**
 * Runs the scenario with each patched object in place of its original. Patched objects of the dump are applied first.
 * Returns `false` if the API server would refuse a patch.
 */
function replay(sim: Simulation, steps: readonly Step[], changes: FixHint, waitsForRollouts: boolean): boolean {
  const patchedEntries = prepareTrial(sim, changes)
  if (!patchedEntries) return false
  const replacements = new Map([...patchedEntries].map(([original, entry]) => [original.entry, entry]))
  applyAll(
    sim,
    [...replacements].flatMap(([original, entry]) => (original.origin ? [] : entry)),
  )
  if (waitsForRollouts) sim.loop.settle()
  const revised = (step: Step): Step =>
    step.type === 'apply' ? { ...step, entries: step.entries.map((each) => replacements.get(each) ?? each) } : step
  runSteps(
    sim,
    steps.map((step) => ({ ...revised(step), at: step.at + sim.clock.elapsed })),
  )
  for (const { performAfterSteps } of changes) performAfterSteps?.(sim)
  sim.loop.settle()
  return true
}

function patchesStoredWorkload({ patch }: FixChange): boolean {
  return patch?.originals.some(({ entry }) => !entry.origin && makesPods(entry)) ?? false
}

/** Whether to search for the workload. One that already lacked pods gets fixes only if the run changes it directly. */
function wantsFix({ verdict, preexisting, change }: WorkloadResult): boolean {
  return verdict === 'short' && (!preexisting || change !== 'affected')
}

/**
 * Gives each blocked drain and each workload that lacks pods its fixes, or the reason why it has none. `started` is the
 * cluster's moment before the first step.
 */
export function addFixesToRun({ inputs, sim: main, result }: Run, started: NodeChange): void {
  const drains = [...result.drains.entries()].filter(([, { completed }]) => !completed)
  const workloads = result.workloads.filter(wantsFix)
  if (drains.length + workloads.length === 0) return

  const unfixed = new UnfixedRun(main)
  const searches: [SearchResult, SuccessCheck][] = [
    ...drains.map(([position, drain]): [SearchResult, SuccessCheck] => [drain, drainCheck(unfixed, position)]),
    ...workloads.map((workload): [SearchResult, SuccessCheck] => [workload, workloadCheck(unfixed, workload)]),
  ]
  const nodes = main.cluster.nodes.length
  const podMoves = main.cluster.lastChange.changes - started.changes
  const workPerRun = workOfRun({ podMoves, workloads: main.workloads.involved.size, nodes })
  if (!canAffordToRepeat(workPerRun)) {
    for (const [searchResult] of searches) searchResult.noFix = TOO_LARGE
    return
  }

  const { cluster, steps } = inputs
  const originals = new Originals(cluster, appliedIn(steps))
  const totalWork = new WorkBudget(MAX_WORK)
  const share = Math.max(LEAST_WORK_PER_SEARCH, workPerRun * FEWEST_RUNS, MAX_WORK / searches.length)
  let trialSim: Simulation | undefined
  for (const [searchResult, check] of searches) {
    const work = totalWork.share(share, searches.length)
    const replayInTrial = <T>(changes: FixHint, waitsForRollouts: boolean, read: (state: TrialState) => T) => {
      trialSim ??= startAfresh(inputs)
      const sim = trialSim
      return countedTrial(sim, work, () => {
        if (!replay(sim, steps, changes, waitsForRollouts)) return undefined
        work.spend(workOfWorkloads(sim.workloads.involved.size + sim.workloads.withBaseline.value.length, nodes))
        return read(check(trialContextOf(sim, work, originals, changes)))
      })
    }
    const runTrial: TrialRunner = (changes, read) => {
      if (changes.length === 0) return read(check(trialContextOf(main, work, originals, changes)))
      // A patch to a running workload must work whether or not its rollout is over when the scenario begins.
      const failsAfterRollout =
        changes.some(patchesStoredWorkload) && !replayInTrial(changes, true, ({ success }) => success)
      return replayInTrial(changes, failsAfterRollout, read)
    }
    Object.assign(searchResult, search(runTrial, work))
  }
}
