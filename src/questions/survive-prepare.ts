import type { Entry } from '../kube/kinds.js'
import { withSizes } from '../simulation/scaling/steps.js'
import type { Simulation } from '../simulation/simulation.js'
import { resetBaselines } from '../simulation/workloads/baselines.js'
import type { Before } from './changes/before.js'
import type { Inputs } from './setup.js'
import { applyStep } from './simulate.js'
import { effectsOf } from './verdict/effects.js'
import { recreationAfter } from './verdict/recreation.js'
import { warningsAfter } from './verdict/run-warnings.js'
import { outcomeOfRun } from './verdict/variations.js'
import { hasProblem } from './workload-results.js'

interface PrepareInputs extends Inputs {
  readonly changes?: readonly Entry[] | undefined
}

/**
 * Brings a started simulation to the state from which every trial of `survive` begins: it applies the changes and
 * sizes, and lets the cluster settle. With `before`, it also looks for what they would break later. A replay leaves
 * `explanations` at 0, which is quicker.
 */
export function prepare(sim: Simulation, inputs: PrepareInputs, explanations = 0, before?: Before) {
  const steps = withSizes(applyStep(inputs.changes ?? [], inputs.pruned), inputs.settings)
  const { outcome, results } = outcomeOfRun(sim, inputs, () => effectsOf(sim, steps), explanations)
  const recreation = before ? recreationAfter(sim, steps, before) : { findings: [], doubts: [] }
  const warnings = before ? warningsAfter(sim, before) : []
  const inTrouble = sim.workloads
    .all()
    .filter((workload) => !workload.parent && hasProblem(workload))
    .map((workload) => ({ workload, result: results.of(workload) }))
  const changed = [...sim.workloads.involved].filter(({ origin, isChanged }) => origin || isChanged)
  resetBaselines(sim)
  return { outcome, inTrouble, changed, recreation, warnings }
}
