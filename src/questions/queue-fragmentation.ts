import type { Pod } from '../cluster/pod.js'
import { sumOf } from '../kube/collections.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Fragmentation } from './results.js'

/**
 * Tells whether Pending pods would fit if the free room of their nodes were in one piece. A quota is a sum too, so a
 * queue admits such pods. The first pod stands for all of its scheduling rules.
 */
export function fragmentationFor({ schedulers, cluster }: Simulation, pods: readonly Pod[]): Fragmentation | undefined {
  const [{ shape }] = pods as [Pod]
  const plugins = schedulers.schedulerFor(shape)?.pluginsFor(shape)
  if (!plugins) return undefined
  const open = plugins.index.nodes.flatMap((node) => {
    const causes = plugins.blockers(node).map(({ cause }) => cause)
    return causes.every((cause) => cause?.type === 'shortage') ? { node, causes } : []
  })
  const couldHoldOne = open.some(({ causes }) => causes.every(({ requested, allocatable }) => requested <= allocatable))
  const scarce = new Map(open.flatMap(({ causes }) => causes.map(({ resource, requested }) => [resource, requested])))
  const rooms = [...scarce].map(([resource, requested]): Fragmentation => {
    const amounts = open.map(({ node }) => Math.max(0, cluster.index.resources.free(resource, node)))
    return {
      resource,
      requested,
      free: sumOf(amounts, (amount) => amount),
      largest: amounts.reduce((a, b) => Math.max(a, b)),
    }
  })
  if (!couldHoldOne || rooms.some(({ free, requested }) => free < requested * pods.length)) return undefined
  return rooms.find(({ largest, requested }) => largest < requested) ?? rooms[0]
}
