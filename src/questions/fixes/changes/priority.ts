import { compareText } from '../../../kube/collections.js'
import { SYSTEM_PRIORITIES } from '../../../kube/well-known.js'
import type { Cause } from '../../../scheduler/causes.js'
import { remove, set } from '../edits.js'
import { adjustableChange, COST, type FixChange } from '../fix-change.js'
import type { PatchTarget } from '../trial-context.js'

/** The class that Kubernetes has for pods without which a node is of no use. */
const NODE_CRITICAL: keyof typeof SYSTEM_PRIORITIES = 'system-node-critical'

/**
 * Gives a daemon a PriorityClass with which it preempts. Its pod can run on one node only, and those that it displaces
 * can run elsewhere. The lowest of the cluster's own classes that is enough comes before the system's.
 */
export function raisePriority(target: PatchTarget, shortage: Extract<Cause, { type: 'shortage' }>): FixChange[] {
  const { sim, shape, patched, spec } = target
  if (!shape.isDaemon || shortage.requested > shortage.allocatable) return []
  const higher = sim.cluster.objects
    .list('PriorityClass')
    .filter(({ value = 0, preemptionPolicy }) => value > shape.priority && preemptionPolicy !== 'Never')
    .sort((a, b) => (a.value ?? 0) - (b.value ?? 0) || compareText(a.metadata.name, b.metadata.name))
    .map(({ metadata }) => metadata.name)
  const use = (name: string, cost: number) =>
    patched.propose(
      {
        topic: 'priority',
        summary: `set priorityClassName: ${name}`,
        givesUp: 'its pods then preempt those of lower priority on a full node',
        cost,
        preempts: true,
      },
      set([...spec, 'priorityClassName'], name),
      remove([...spec, 'priority']),
      remove([...spec, 'preemptionPolicy']),
    )
  const own = higher.filter((name) => !Object.hasOwn(SYSTEM_PRIORITIES, name))
  return [
    ...(own.length > 0 ? [adjustableChange(0, own.length - 1, (at) => use(own[at] as string, COST.priority))] : []),
    ...(higher.includes(NODE_CRITICAL) ? [use(NODE_CRITICAL, COST.priority + 1)] : []),
  ]
}
