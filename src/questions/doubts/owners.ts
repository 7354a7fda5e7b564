import { isInferred } from '../../kube/inferred.js'
import type { Caveat } from '../../kube/notes.js'
import { UndeclaredOwner } from '../../simulation/operators/undeclared-owner.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { definitionOf } from '../integration.js'

/**
 * The caveat for a workload that has lost a pod, if it is unknown whether its real controller would replace the pod.
 */
export function replacementCaveat(sim: Simulation, workload: Workload): Caveat | undefined {
  const { key, kind, metadata } = workload
  const { coverage } = sim.cluster
  if (workload instanceof UndeclaredOwner) return workload.caveat
  if (!definitionOf(workload).isBatch || !isInferred(metadata) || coverage.provenance.source === 'hand')
    return undefined
  return {
    code: 'inferred-owner',
    message: `The dump lacks the ${kind}, which may fail when it loses a pod. ${coverage.howToAdd(key.kind)}`,
  }
}
