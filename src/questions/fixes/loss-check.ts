import type { Drain } from '../../simulation/controllers/drains.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { RunEffects } from '../verdict/effects.js'
import { findingsIn, outagesOf } from '../verdict/findings.js'
import { type Policy, unallowed } from '../verdict/verdict.js'
import { hasProblem, isPreexisting, WorkloadResults } from '../workload-results.js'
import { forAnyDeadNode } from './changes/dead-nodes.js'
import type { TrialState } from './search.js'
import { hintsForDrain, unlessHarmful } from './success-checks.js'
import type { TrialContext } from './trial-context.js'
import type { UnfixedRun } from './unfixed-run.js'
import { hintsForWorkload } from './workload-hints.js'

// Tells how one workload has come through a loss in `survive`.

/** The drains that hang on the workload's pods, each with only those. A node that was drained again counts once. */
export function drainsHungOn({ drains, workloads }: Simulation, workload: Workload): Drain[] {
  return [...new Map(drains.all.map((drain) => [drain.node, drain])).values()]
    .map((drain) => ({
      ...drain,
      remaining: drain.remaining.filter((pod) => workloads.ownerOf(pod).root === workload),
    }))
    .filter(({ state, remaining }) => state !== 'drained' && remaining.length > 0)
}

/** Checks that the workload ends with all its pods and holds up no drain, and that nothing else is worse off. */
export function recoveryState(context: TrialContext, workload: Workload, unfixed: UnfixedRun): TrialState {
  const [hung] = drainsHungOn(context.sim, workload)
  if (!hung && (!hasProblem(workload) || isPreexisting(workload)))
    return unlessHarmful(context, unfixed, { nodes: [], tried: 'it recovers' })
  const hints = () => (hung ? hintsForDrain(context, hung, []) : hintsForWorkload(context, workload))
  return { success: undefined, hints: () => hints().map((hint) => hint.map(forAnyDeadNode)) }
}

/** Whether a workload that recovers has had a pod serving all the while, and no finding. */
export function hasServedThrough(run: RunEffects, workload: Workload, policy: Policy | undefined): boolean {
  const findings = findingsIn({ ...run, workloads: [workload] }, new WorkloadResults(run.sim, 0), policy)
  return outagesOf(workload).length === 0 && unallowed(findings, policy).every(({ subject }) => subject !== workload)
}
