import { groupBy } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { Simulation } from '../../simulation/simulation.js'
import { runSteps } from '../../simulation/steps.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { Weakness } from '../results.js'
import type { TrialOutcome } from '../survive-trial.js'
import { runnerAfterRun } from './after-run.js'
import { drainsHungOn, recoveryState } from './loss-check.js'
import { describeLoss, lossTrialRunner, type Survival, type WeakWorkload } from './loss-trial.js'
import { Originals } from './originals.js'
import type { TrialRunner } from './search.js'
import { Searches } from './searches.js'
import { describeOthersPlaced, FAILED, findWorkload, type SuccessCheck } from './success-checks.js'
import { fixesOf } from './to-fix.js'
import { UnfixedRun } from './unfixed-run.js'
import { FEWEST_RUNS, MAX_WORK, type WorkBudget } from './work-budget.js'

/** Less than other commands spend, since the losses themselves have taken long already. */
const MAX_WORK_OF_FIXES = MAX_WORK / 4

/** One weakness, with its place in the result and the first loss in which it shows. */
interface Problem extends WeakWorkload {
  readonly weakness: Weakness
  readonly position: number
  readonly first: TrialOutcome
}

function staysBroken({ cluster, workloads }: Simulation, workload: Workload, { trial }: TrialOutcome): boolean {
  const stuck = trial.drains.flatMap((drain) => drain.stuck.flatMap(({ pod }) => cluster.podsByKey.get(pod) ?? []))
  const isShort = trial.workloads.some((result) => `${result.kind} ${keyOf(result)}` === workload.title)
  return isShort || stuck.some((pod) => workloads.ownerOf(pod).root === workload)
}

/** Runs the trials for a loss that is too large to repeat, on the cluster as that loss has left it. */
function runnerAfterLoss(survival: Survival, { workload, first }: Problem, work: WorkBudget): TrialRunner {
  const { sim, originals, afterLoss, beforeLoss } = survival
  const { name } = first.target
  const unfixed = afterLoss.get(name) ?? beforeLoss
  const check: SuccessCheck = (context) => {
    const now = findWorkload(sim, workload.key)
    if (!now) return FAILED
    const { success, hints } = recoveryState(context, now, unfixed)
    return {
      success: success && { ...success, tried: success.tried + describeOthersPlaced(context, unfixed, now) },
      hints,
    }
  }
  const drained = drainsHungOn(sim, workload).map(({ node }) => node.name)
  return runnerAfterRun({ sim, originals, work, check, drained, run: describeLoss(survival, [name]) })
}

/** Gives each weakness its fixes, or the reason why it has none. The simulation stands before any loss. */
export function addFixesToSurvival(
  sim: Simulation,
  inputs: Survival['inputs'],
  outcomes: readonly TrialOutcome[],
  weakest: readonly Weakness[],
): void {
  const wanted = weakest.filter(({ ignored }) => !ignored)
  if (wanted.length === 0) return
  const byTarget = new Map(outcomes.map((outcome) => [outcome.target.name, outcome]))
  const byTitle = new Map(Array.from(sim.workloads.unsorted, (workload) => [workload.title, workload]))
  const survival: Survival = {
    sim,
    inputs,
    originals: new Originals(inputs.cluster, inputs.changes ?? []),
    beforeLoss: new UnfixedRun(sim),
    afterLoss: new Map(outcomes.flatMap(({ target, unfixed }) => (unfixed ? [[target.name, unfixed]] : []))),
  }
  const problems = wanted.flatMap((weakness, position): Problem[] => {
    const { targets } = weakness
    const [workload, first] = [byTitle.get(weakness.workload), byTarget.get(targets[0] ?? '')]
    if (!workload || !first) return []
    const mostLosses = Math.max(1, Math.floor(MAX_WORK_OF_FIXES / FEWEST_RUNS / first.work))
    return [
      { weakness, position, workload, targets, first, mostLosses, staysBroken: staysBroken(sim, workload, first) },
    ]
  })

  const searches = new Searches(problems.length, MAX_WORK_OF_FIXES)
  const search = ({ weakness, position }: Problem, runnerFor: (work: WorkBudget) => TrialRunner) =>
    Object.assign(weakness, fixesOf(searches.run(position, MAX_WORK_OF_FIXES, runnerFor)))
  // The problems of one loss that is too large to repeat share one run of it.
  const sharesLoss = ({ staysBroken, first }: Problem) => staysBroken && first.work * FEWEST_RUNS > MAX_WORK_OF_FIXES
  for (const group of groupBy(problems, (problem) => (sharesLoss(problem) ? problem.first : problem)).values()) {
    const [leader] = group as [Problem]
    if (!sharesLoss(leader)) search(leader, (work) => lossTrialRunner(survival, leader, work))
    else
      sim.cluster.journal.trial(() => {
        if (searches.reaches(leader.position)) runSteps(sim, leader.first.target.steps)
        for (const problem of group) search(problem, (work) => runnerAfterLoss(survival, problem, work))
      })
  }
}
