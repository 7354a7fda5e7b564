import { compareText } from '../../../kube/collections.js'
import { SYSTEM_PRIORITIES } from '../../../kube/well-known.js'
import type { Cause } from '../../../scheduler/causes.js'
import { remove, set } from '../edits.js'
import { COST, type FixChange } from '../fix-change.js'
import type { PatchTarget } from '../trial-context.js'

/** The class that Kubernetes has for pods without which a node is of no use. */
const NODE_CRITICAL: keyof typeof SYSTEM_PRIORITIES = 'system-node-critical'

/**
 * Gives a daemon a PriorityClass with which it preempts. Its pod can run on one node only, and those that it displaces
 * can run elsewhere. Some clouds limit the system's class, so the cluster's own highest is tried next.
 */
export function raisePriority(target: PatchTarget, shortage: Extract<Cause, { type: 'shortage' }>): FixChange[] {
  const { sim, shape, template } = target
  if (!shape.isDaemon || shortage.requested > shortage.allocatable) return []
  const higher = sim.cluster.objects
    .list('PriorityClass')
    .filter(({ value = 0, preemptionPolicy }) => value > shape.priority && preemptionPolicy !== 'Never')
    .sort((a, b) => (b.value ?? 0) - (a.value ?? 0) || compareText(a.metadata.name, b.metadata.name))
    .map(({ metadata }) => metadata.name)
  const use = (name: string, cost: number) =>
    template.propose(
      {
        topic: 'priority',
        summary: `set priorityClassName: ${name}`,
        givesUp: 'its pods then preempt those of lower priority on a full node',
        cost,
        preempts: true,
      },
      set(['spec', 'priorityClassName'], name),
      remove(['spec', 'priority']),
      remove(['spec', 'preemptionPolicy']),
    )
  const own = higher.find((name) => !Object.hasOwn(SYSTEM_PRIORITIES, name))
  return [
    ...(higher.includes(NODE_CRITICAL) ? [use(NODE_CRITICAL, COST.priority)] : []),
    ...(own ? [use(own, COST.priority + 1)] : []),
  ]
}
