import { makesPods } from '../kube/pod-templates.js'
import type { Registry } from '../kube/registry.js'
import { applyStep, type Run, simulate } from '../questions/simulate.js'
import { withSizes } from '../simulation/scaling/steps.js'
import type { Step } from '../simulation/scenario.js'
import type { RunFlags } from './flags.js'
import { readInputs } from './inputs.js'
import { progressBar } from './progress.js'

/** What `plan` and `simulate` share: applies `-f`, takes the steps, and repeats that for `--trials`. */
export async function runWith(
  flags: RunFlags & { scenario?: string },
  stepsFor: (registry: Registry) => readonly Step[] = () => [],
): Promise<Run> {
  const inputs = await readInputs(flags)
  // A step from a flag has no time, so it waits: draining a node before the applied pods are on it proves nothing.
  const areTimed = flags.scenario !== undefined
  const isAwaited = !areTimed && inputs.changes.some(makesPods)
  const all = [
    ...withSizes({ ...applyStep(inputs.changes, inputs.pruned), isAwaited }, inputs.settings, areTimed),
    ...stepsFor(inputs.registry),
  ]
  const bar = progressBar('Trials')
  try {
    return simulate({ ...inputs, steps: all, fixes: flags.fixes, trials: flags.trials, onProgress: bar.update })
  } finally {
    bar.stop()
  }
}
