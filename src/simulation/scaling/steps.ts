import { InputError, type Source } from '../../kube/source.js'
import { workloadNamed } from '../named-workload.js'
import type { Step } from '../scenario.js'
import { asksForSizes, type Scale, type Settings } from '../settings.js'
import type { Simulation } from '../simulation.js'
import type { Workload } from '../workloads/workload.js'
import { isScalable, scale } from './scale.js'

// The steps that change a workload's size: a scenario's `scale`, and the one that `--hpa` and `--scale` add.

function workloadToScale(sim: Simulation, wanted: Scale, source: Source | undefined): Workload | undefined {
  const workload = workloadNamed(sim, wanted, 'scale', source)
  if (!workload || isScalable(workload)) return workload
  const reason = workload.parent ? `it belongs to ${workload.root.title}` : `a ${workload.kind} has no replicas`
  throw new InputError(`cannot scale ${workload.title}: ${reason}`, source)
}

/** What `kubectl scale` does. An autoscaler may then undo it. */
export function performScale(sim: Simulation, { target, source }: Extract<Step, { type: 'scale' }>): void {
  const workload = workloadToScale(sim, target, source)
  if (!workload) return
  scale(sim, workload, target.replicas)
  sim.workloads.involve(workload)
}

/** Gives workloads the sizes that the user asks about. */
export function performResize(sim: Simulation, { hpa, scales }: Extract<Step, { type: 'resize' }>): void {
  const asked = hpa === 'current' ? [] : sim.podAutoscalers.holdAt(hpa)
  for (const each of scales) {
    const workload = workloadToScale(sim, each, undefined)
    if (!workload) continue
    sim.podAutoscalers.holdSize(workload, each.replicas)
    asked.push(workload)
  }
  for (const workload of asked) {
    sim.workloads.involve(workload)
    // The question is whether this size runs, so a shortage counts even if the workload has that size already.
    if (workload.baseline) workload.journal.set(workload, 'isChanged', true)
  }
}

/**
 * The step that applies `-f`, and then the one for `--hpa` and `--scale`, if they are given. Each waits for the
 * cluster to settle, unless `areTimed` says that steps follow at times of their own.
 */
export function withSizes(apply: Step, settings: Settings = {}, areTimed = false): Step[] {
  if (!asksForSizes(settings)) return [apply]
  const { hpa = 'current', scale: scales = [] } = settings
  const isAwaited = !areTimed
  return [
    { ...apply, isAwaited },
    { at: 0, type: 'resize', hpa, scales, isAwaited },
  ]
}
