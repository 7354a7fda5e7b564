// Reads from a finished simulation what the reports of `plan` and `simulate` show beyond the result.

import type { Pod } from '../cluster/pod.js'
import { titleOf } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import { listSome } from '../kube/wording.js'
import type { Step } from '../simulation/scenario.js'
import type { Scale } from '../simulation/settings.js'
import type { Simulation } from '../simulation/simulation.js'
import type { RunAnswer, StepSummary } from './answer.js'
import { mapCluster } from './cluster-map.js'
import { resultingObjects } from './pod-objects.js'
import type { SimulationResult } from './results.js'
import { type Inputs, setUp } from './setup.js'

function describeScale(scale: Scale): string {
  return `${scale.kind} ${keyOf(scale)} to ${scale.replicas}`
}

function summaryOf(step: Step): StepSummary {
  const { at, type } = step
  if (step.type === 'apply') return { at, type, objects: step.entries.map(titleOf) }
  if (step.type === 'delete')
    return { at, type, objects: step.references.map((reference) => `${reference.kind} ${keyOf(reference)}`) }
  if (step.type === 'restart') return { at, type, objects: [`${step.target.kind} ${keyOf(step.target)}`] }
  if (step.type === 'scale') return { at, type, objects: [describeScale(step.target)] }
  if (step.type === 'resize') {
    const autoscaled = step.hpa === 'current' ? [] : [`autoscaled workloads to their ${step.hpa}imum`]
    return { at, type: 'scale', objects: [listSome([...autoscaled, ...step.scales.map(describeScale)])] }
  }
  return { at, type, nodes: step.nodes, taint: step.type === 'taint' ? step.taint : undefined }
}

function ownersIn(sim: Simulation, pods: Iterable<Pod>): [pod: string, workload: string][] {
  return Array.from(pods, (pod) => [pod.key, sim.workloads.ownerOf(pod).root.title])
}

export function runAnswer(
  result: SimulationResult,
  inputs: Inputs & { readonly steps: readonly Step[] },
  sim: Simulation,
): RunAnswer {
  const { steps } = inputs
  let untouched: Simulation | undefined
  const before = () => (untouched ??= setUp({ ...inputs, notes: undefined }))
  const disrupted = () => sim.pods.disrupted.items.map(({ pod }) => pod)
  return {
    result,
    clusterFiles: inputs.clusterFiles,
    steps: () => steps.map(summaryOf),
    clusterMap: () => mapCluster(before(), sim),
    ownersOfDisrupted: () => new Map(ownersIn(sim, disrupted())),
    ownersOfAll: () =>
      new Map([
        ...ownersIn(before(), before().cluster.podsByKey.values()),
        ...ownersIn(sim, sim.pods.newOrPending.items),
      ]),
    resultingObjects: () => resultingObjects(sim),
  }
}
