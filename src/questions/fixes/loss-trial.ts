import { distinct } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { HOSTNAME_LABEL } from '../../kube/well-known.js'
import { listSome } from '../../kube/wording.js'
import type { Simulation } from '../../simulation/simulation.js'
import { runSteps } from '../../simulation/steps.js'
import { resetBaselines } from '../../simulation/workloads/baselines.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { SurviveResult } from '../results.js'
import type { Inputs } from '../setup.js'
import { type Target, targetsOf, zoneKey } from '../survive-targets.js'
import { effectsOf } from '../verdict/effects.js'
import { redundancyHints } from './changes/redundancy.js'
import { hasServedThrough, recoveryState } from './loss-check.js'
import type { Originals } from './originals.js'
import type { TrialRunner, TrialState } from './search.js'
import { describeReplaced, findWorkload, unlessHarmful } from './success-checks.js'
import { amend, countedTrial, finishTrial, trialContextOf } from './trial.js'
import type { TrialContext } from './trial-context.js'
import { type UnfixedRun, undisturbedIn } from './unfixed-run.js'
import { WORK, type WorkBudget } from './work-budget.js'

/** What the trials of all fixes in `survive` share. */
export interface Survival {
  /** The simulation before any loss. */
  readonly sim: Simulation
  readonly inputs: Inputs & {
    readonly each: string
    readonly by?: SurviveResult['by'] | undefined
    readonly changes?: readonly Entry[] | undefined
  }
  readonly originals: Originals
  readonly beforeLoss: UnfixedRun
  /** By target. A node that a fix adds has none. */
  readonly afterLoss: ReadonlyMap<string, UnfixedRun>
}

/** A workload that some losses break or take down. */
export interface WeakWorkload {
  readonly workload: Workload
  readonly targets: readonly string[]
  /** Whether it stays short, or holds up a drain. Recovering is then enough. */
  readonly staysBroken: boolean
  /** How many losses a trial can afford. */
  readonly mostLosses: number
}

export function describeLoss({ inputs }: Survival, targets: readonly string[]): string {
  return `the ${inputs.by === 'drain' ? 'drain' : 'loss'} of ${listSome(targets)}`
}

function topologyKeyOf({ sim, inputs: { each } }: Survival): string {
  return each === 'zone' ? zoneKey(sim.cluster) : each === 'node' || each === 'device-pool' ? HOSTNAME_LABEL : each
}

/** The losses to try: those in which the weakness showed, and those that would take the pods from where they are now. */
function lossesFor(
  { sim, inputs, beforeLoss, afterLoss }: Survival,
  { targets }: WeakWorkload,
  workload: Workload,
): Target[] {
  const all = targetsOf(sim.cluster, inputs.each, inputs.by ?? 'fail')
  const [own, held] = [new Set(targets), new Set(workload.allPods.map(({ node }) => node))]
  const missingIn = (run: UnfixedRun | undefined) => run?.endingOf(workload.key)?.missing ?? 0
  // A loss that broke the workload in another way is another weakness.
  const others = all.filter(
    ({ name, nodes }) =>
      nodes.some((node) => held.has(node)) && missingIn(afterLoss.get(name)) <= missingIn(beforeLoss),
  )
  const ofOwn = all.filter(({ name }) => own.has(name))
  return distinct([...ofOwn, ...others])
}

function stateAfterLoss(
  survival: Survival,
  context: TrialContext,
  weak: WeakWorkload,
  workload: Workload,
  { name, steps }: Target,
): TrialState {
  const { sim, inputs, beforeLoss, afterLoss } = survival
  const run = effectsOf(sim, steps, () => {
    runSteps(sim, steps)
    finishTrial(sim, context.changes)
  })
  const state = recoveryState(context, workload, afterLoss.get(name) ?? beforeLoss)
  if (!state.success || weak.staysBroken || hasServedThrough(run, workload, inputs.policy)) return state
  return { success: undefined, hints: () => redundancyHints(context, workload, topologyKeyOf(survival)) }
}

/** Runs trials that make the changes, let their rollouts end, and then lose one target after another. */
export function lossTrialRunner(survival: Survival, weak: WeakWorkload, work: WorkBudget): TrialRunner {
  const { sim, originals, beforeLoss } = survival
  const running = undisturbedIn(weak.workload)
  return (changes, read) =>
    countedTrial(sim, work, () => {
      const workload = amend(sim, changes) && findWorkload(sim, weak.workload.key)
      if (!workload) return undefined
      const context = trialContextOf(sim, work, originals, changes)
      const replaced = describeReplaced(running - undisturbedIn(workload))
      const amended = unlessHarmful(context, beforeLoss, { nodes: [], tried: '', givesUp: replaced })
      if (!amended.success) return read(amended)
      // Only a rollout leaves a trace that a loss must not be blamed for.
      if (sim.workloads.involved.size > 0) {
        resetBaselines(sim)
        work.spend(WORK.indexedPod * sim.cluster.podsByKey.size)
      }

      const all = lossesFor(survival, weak, workload)
      const losses = all.slice(0, weak.mostLosses)
      const givesUp = [...(amended.success.givesUp ?? [])]
      for (const target of losses) {
        const failure = countedTrial(sim, work, () => {
          const state = stateAfterLoss(survival, context, weak, workload, target)
          givesUp.push(...(state.success?.givesUp ?? []))
          return state.success ? undefined : { result: read(state) }
        })
        if (failure) return failure.result
      }
      const loss = describeLoss(
        survival,
        losses.map(({ name }) => name),
      )
      const untried = all.length > losses.length ? `; ${all.length - losses.length} more not tried` : ''
      const tried = `it ${weak.staysBroken ? 'recovers from' : 'serves through'} ${loss}${untried}`
      return read({ ...amended, success: { nodes: [], tried, givesUp } })
    })
}
