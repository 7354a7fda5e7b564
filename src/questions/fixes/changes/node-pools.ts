import { MAX_NEW_NODES } from '../../../simulation/settings.js'
import { adjustableChange, COST, type FixChange } from '../fix-change.js'
import { type PendingPodContext, pendingPodsOf } from '../trial-context.js'
import { NEW_NODES_TOPIC } from './new-nodes.js'

/** Raises the maximum of each pool that has too little room to give every Pending pod a node. */
export function raiseMaxSizes({ sim, wanted }: PendingPodContext): FixChange[] {
  const enough = Math.min(MAX_NEW_NODES, Math.max(wanted, pendingPodsOf(sim).length))
  return sim.nodePools.flatMap(({ name, maxSize, room }, position) => {
    const raiseTo = (size: number): FixChange => {
      const summary = `raise the maxSize of pool ${name} from ${maxSize} to ${size}`
      return {
        topic: NEW_NODES_TOPIC,
        summary,
        actions: [summary],
        givesUp: 'the price of a larger cluster',
        cost: COST.quota,
        isFurthest: true,
        perform({ cluster, nodePools }) {
          for (const pool of nodePools.slice(position, position + 1)) cluster.journal.set(pool, 'maxSize', size)
        },
      }
    }
    return room < enough ? adjustableChange(maxSize + 1, maxSize + enough, raiseTo) : []
  })
}
