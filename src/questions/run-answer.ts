// Reads from a finished simulation what the reports of `plan` and `simulate` show beyond the result.

import type { Pod } from '../cluster/pod.js'
import { titleOf } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import type { Step } from '../simulation/scenario.js'
import type { Simulation } from '../simulation/simulation.js'
import type { RunAnswer, StepSummary } from './answer.js'
import { mapCluster } from './cluster-map.js'
import { resultingObjects } from './pod-objects.js'
import type { SimulationResult } from './results.js'
import { type Inputs, setUp } from './setup.js'

function summaryOf(step: Step): StepSummary {
  const { at, type } = step
  if (step.type === 'apply') return { at, type, objects: step.entries.map(titleOf) }
  if (step.type === 'delete')
    return { at, type, objects: step.references.map((reference) => `${reference.kind} ${keyOf(reference)}`) }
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
    isPlan: steps.length === 1 && steps.every(({ type, source }) => type === 'apply' && !source),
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
