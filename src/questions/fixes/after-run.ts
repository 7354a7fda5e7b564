import type { Simulation } from '../../simulation/simulation.js'
import type { Originals } from './originals.js'
import type { TrialRunner } from './search.js'
import type { SuccessCheck } from './success-checks.js'
import { amend, countedTrial, finishTrial, trialContextOf } from './trial.js'
import type { WorkBudget } from './work-budget.js'

interface AfterRun {
  /** The simulation at the end of the run. */
  readonly sim: Simulation
  readonly originals: Originals
  readonly work: WorkBudget
  readonly check: SuccessCheck
  /** The nodes whose drain hung, and is tried again. */
  readonly drained: readonly string[]
  /** What was run, in words. */
  readonly run: string
}

/**
 * Runs the trials for a run that is too large to repeat. Each makes its changes to the cluster as the run has left it,
 * so it costs only what the changes move, and says so in its result.
 */
export function runnerAfterRun({ sim, originals, work, check, drained, run }: AfterRun): TrialRunner {
  return (changes, read) =>
    countedTrial(sim, work, () => {
      if (changes.length > 0) {
        if (!amend(sim, changes)) return undefined
        sim.drains.add(drained.flatMap((name) => sim.cluster.nodesByName.get(name) ?? []))
        finishTrial(sim, changes)
      }
      const { success, hints } = check(trialContextOf(sim, work, originals, changes))
      return read({ success: success && { ...success, tried: `made after ${run}, ${success.tried}` }, hints })
    })
}
