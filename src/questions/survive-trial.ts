import { startOwnChoiceLog, trialKeepingNotes } from '../cluster/trials.js'
import { distinct, sumOf } from '../kube/collections.js'
import type { Simulation } from '../simulation/simulation.js'
import { byIdentity } from '../simulation/workloads/workloads.js'
import { noteDeadNodes } from './dead-nodes.js'
import type { Trial } from './results.js'
import type { Inputs } from './setup.js'
import { drainResult } from './simulate.js'
import { causeOf, failuresOfDrain, type TrialFailure, temporaryFailure } from './survive-causes.js'
import type { Target } from './survive-targets.js'
import { effectsOf } from './verdict/effects.js'
import { outagesOf } from './verdict/findings.js'
import type { Outcome } from './verdict/variations.js'
import { outcomeOfRun } from './verdict/variations.js'
import { unallowed } from './verdict/verdict.js'
import { hasProblem, isFinding, isPreexisting } from './workload-results.js'

/** The outcome of losing one target in `survive`. */
export interface TrialOutcome extends Outcome {
  readonly target: Target
  /** The trial's result without its doubts, which are not known until its variations have been tried. */
  readonly trial: Omit<Trial, 'doubts'>
  readonly failures: readonly TrialFailure[]
}

/** Loses one target, reads what is left, and undoes it all. Times count from the loss. */
export function runTrial(sim: Simulation, inputs: Inputs, target: Target, explanations = 0): TrialOutcome {
  const { name, nodes, steps } = target
  const start = sim.clock.elapsed
  const earlierNodes = sim.launcher.launched.items.length
  const sinceLoss = <T extends { at: number }>(timed: T): T => ({ ...timed, at: timed.at - start })
  return trialKeepingNotes(sim.cluster, () => {
    startOwnChoiceLog(sim.cluster)
    const { outcome, results } = outcomeOfRun(sim, inputs, () => effectsOf(sim, steps), explanations)
    const involved = [...sim.workloads.involved]
    const short = involved.filter((workload) => hasProblem(workload) && !isPreexisting(workload)).sort(byIdentity)
    const read = short.map((workload) => ({ workload, result: results.of(workload) }))
    const stuckDrains = sim.drains.all.filter(({ state }) => state !== 'drained')
    const broken = read.filter(({ result }) => isFinding(result))
    const findings = unallowed(outcome.findings, inputs.policy)
    noteDeadNodes(sim, short)
    return {
      ...outcome,
      target,
      trial: {
        target: name,
        survived: findings.length === 0,
        findings: distinct(findings.map(({ code }) => code)),
        nodes: nodes.map((node) => node.name),
        workloads: read.map(({ result }) => ({ ...result, serving: result.serving.map(sinceLoss) })),
        drains: stuckDrains
          .map(drainResult)
          .map((drain) => ({ ...drain, startedAt: drain.startedAt - start, endedAt: drain.endedAt - start })),
        outages: involved
          .filter((workload) => outagesOf(workload).length > 0 && !short.includes(workload))
          .sort(byIdentity)
          .map((workload) => ({
            workload: workload.title,
            seconds: sumOf(outagesOf(workload), ({ seconds = 0 }) => seconds),
          })),
        newNodes: sim.launcher.launched.items.slice(earlierNodes).map(sinceLoss),
      },
      failures: [
        ...broken.map(({ workload, result }) => ({
          workload: workload.title,
          cause: causeOf(workload, result.problems, nodes.length),
        })),
        ...stuckDrains.flatMap((drain) => failuresOfDrain(sim, drain)),
        ...findings.flatMap((finding) => temporaryFailure(finding, short)),
      ],
    }
  })
}
