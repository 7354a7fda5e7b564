import { dipsIn } from '../../kube/serving.js'
import type { ControlPlane } from '../control-plane.js'
import type { Workload } from './workload.js'

// Records how each workload would fare without any change, so that a question reports only what its change causes.

type Deps = Pick<ControlPlane, 'cluster' | 'clock' | 'loop' | 'workloads'>

function outcomeOf(workload: Workload): Pick<Workload, 'baseline' | 'baselineDip'> {
  const baseline = { missing: workload.missing, stalled: workload.rollout === 'stalled' }
  const hasProblem = baseline.missing > 0 || baseline.stalled || workload.problem
  const dips = dipsIn(workload.serving).map(({ serving }) => serving)
  return {
    baseline: hasProblem ? baseline : undefined,
    baselineDip: dips.length > 0 ? dips.reduce((a, b) => Math.min(a, b)) : undefined,
  }
}

function withParts(workload: Workload): Workload[] {
  return [workload, ...workload.parts.flatMap(withParts)]
}

/** Runs the unchanged cluster to its end in a trial, and gives each workload its baseline. */
export function recordBaselines({ cluster: { journal }, loop, workloads }: Deps): void {
  const roots = [...workloads.unsorted].filter(({ parent }) => !parent)
  const outcomes = journal.trial(() => {
    loop.settle()
    return roots.flatMap(withParts).map((workload) => ({ workload, ...outcomeOf(workload) }))
  })
  for (const { workload, baseline, baselineDip } of outcomes) {
    if (workload.baseline !== baseline) journal.set(workload, 'baseline', baseline)
    if (workload.baselineDip !== baselineDip) journal.set(workload, 'baselineDip', baselineDip)
  }
  workloads.withBaseline.set(roots.filter(({ baseline }) => baseline))
}

/** Makes the cluster's present state the one that later changes are measured against. */
export function resetBaselines(deps: Deps): void {
  const {
    cluster: { journal },
    clock,
    workloads,
  } = deps
  for (const workload of workloads.unsorted) {
    journal.set(workload, 'isChanged', false)
    journal.set(workload, 'refusal', undefined)
    journal.set(workload, 'serving', [{ at: clock.elapsed, serving: workload.available, desired: workload.desired }])
  }
  workloads.involved.clear()
  recordBaselines(deps)
}
