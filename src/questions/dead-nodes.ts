import type { Pod } from '../cluster/pod.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'

/** Whether a pod stays Terminating because its node is dead. */
export function isStuckTerminating({ terminating, node }: Pod): boolean {
  return terminating && node?.alive === false
}

function waitsForDeadNode({ active, desired, problem, allPods }: Workload): boolean {
  return active < desired && problem?.code !== 'lost' && problem?.code !== 'failed' && allPods.some(isStuckTerminating)
}

/** Adds a note if a workload is short of pods only until a dead node is deleted. */
export function noteDeadNodes({ settings, cluster }: Simulation, short: readonly Workload[]): void {
  if (settings.deleteDeadNodesAfter !== undefined || !short.some(waitsForDeadNode)) return
  cluster.notes.add(
    'dead-node-stays',
    'Some pods are not replaced until their dead node is deleted or tainted out-of-service. ' +
      'If your cloud deletes dead nodes, say how soon, as in --delete-dead-nodes 10m.',
  )
}
