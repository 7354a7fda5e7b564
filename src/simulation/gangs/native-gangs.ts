import type { Pod } from '../../cluster/pod.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import { lineUp, Turns } from '../../scheduler/gangs/turns.js'
import type { Simulation } from '../simulation.js'

/** The gang of Kubernetes' own that a Pending pod has to wait for. Past the minimum, it is a pod like any other. */
export function gangAwaitedBy(sim: Simulation, pod: Pod): Gang | undefined {
  const gang = sim.gangs.of(pod)
  return gang && !gang.isVolcano && !gang.secured.isMet ? gang : undefined
}

/** Places the gang's minimum through kube-scheduler, or nothing. Says whether it has its minimum now. */
export function startNativeGang(sim: Simulation, gang: Gang): boolean {
  if (gang.secured.isMet) return true
  if (!gang.present.isMet) return false
  const { cluster, queue, pods } = sim
  const line = lineUp(gang)
  return new Turns(gang, line).take(cluster.journal, {
    nodeFor: ({ shape }) => queue.schedulerFor(shape)?.bestNode(shape),
    bind: (pod, node) => pods.bind(pod, node, queue.schedulerFor(pod.shape)),
  })
}
