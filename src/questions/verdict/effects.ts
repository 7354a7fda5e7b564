import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { getOrCreate } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import type { BudgetViolation } from '../../simulation/controllers/disruption-budgets.js'
import type { RaisedDoubt } from '../../simulation/doubts.js'
import type { Step } from '../../simulation/scenario.js'
import type { Simulation } from '../../simulation/simulation.js'
import { runSteps } from '../../simulation/steps.js'
import type { Workload } from '../../simulation/workloads/workload.js'

/** A pod that the question has to find a node for, which stands for all of its shape. */
export interface PodToPlace {
  readonly sim: Simulation
  readonly shape: PodShape
  /** The owner at the top. */
  readonly workload: Workload
  /** Whether it has yet to pass admission. */
  readonly isNew: boolean
  readonly isPlaced: boolean
}

/** What some steps have touched. Only that can be a finding, or in doubt. */
export interface RunEffects {
  readonly sim: Simulation
  readonly steps: readonly Step[]
  readonly workloads: readonly Workload[]
  readonly pods: readonly PodToPlace[]
  readonly disrupted: readonly Pod[]
  readonly doubts: readonly RaisedDoubt[]
  readonly violations: readonly BudgetViolation[]
  readonly newNodes: number
}

export function podsToPlace(sim: Simulation, pods: readonly Pod[]): PodToPlace[] {
  const byShape = new Map<PodShape, PodToPlace & { isPlaced: boolean }>()
  for (const pod of pods) {
    const { shape } = pod
    const asked = getOrCreate(byShape, shape, () => ({
      sim,
      shape,
      workload: sim.workloads.ownerOf(pod).root,
      isNew: !pod.stored,
      isPlaced: true,
    }))
    if (!pod.node && !pod.gone) asked.isPlaced = false
  }
  return [...byShape.values()]
}

/** Runs the steps, or whatever `perform` does in their place, and tells what they touched. */
export function effectsOf(sim: Simulation, steps: readonly Step[], perform = () => runSteps(sim, steps)): RunEffects {
  const { pods, doubts, budgets, launcher, workloads } = sim
  const [made, disrupted, doubted, violated, added] = [
    pods.newOrPending,
    pods.disrupted,
    doubts,
    budgets.violations,
    launcher.launched,
  ].map(({ length }) => length)
  // A pod that was Pending before counts if its owner is applied.
  const wasPending = steps.some(({ type }) => type === 'apply')
    ? pods.newOrPending.items.filter(({ node, gone }) => !node && !gone)
    : []
  perform()
  const ofApplied = wasPending.filter((pod) => !pod.gone && workloads.ownerOf(pod).root.origin)
  return {
    sim,
    steps,
    workloads: [...workloads.involved],
    pods: podsToPlace(sim, ofApplied.concat(pods.newOrPending.items.slice(made))),
    disrupted: pods.disrupted.items.slice(disrupted).map(({ pod }) => pod),
    doubts: doubts.items.slice(doubted),
    violations: budgets.violations.items.slice(violated),
    newNodes: launcher.launched.length - (added ?? 0),
  }
}

export function appliedIn(steps: readonly Step[]): Entry[] {
  return steps.flatMap((step) => (step.type === 'apply' ? step.entries : []))
}
