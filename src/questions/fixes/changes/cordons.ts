import type { Node } from '../../../cluster/node.js'
import type { Taint } from '../../../kube/objects/pod.js'
import { UNSCHEDULABLE_TAINT } from '../../../kube/well-known.js'
import { remove, set } from '../edits.js'
import { COST, type FixChange } from '../fix-change.js'
import type { PendingPodContext } from '../trial-context.js'
import { kubectl } from './commands.js'

/** Uncordons a node, unless the scenario cordoned it: that would undo the very thing that was asked about. */
export function uncordon({ patchedObjectOf }: PendingPodContext, { name }: Node): FixChange[] {
  const patched = patchedObjectOf({ kind: 'Node', name })
  if (!patched?.at('spec', 'unschedulable')) return []
  const taints = patched
    .itemsOf('spec', 'taints')
    .filter((path) => patched.at<Taint>(...path)?.key === UNSCHEDULABLE_TAINT)
  const description = {
    topic: 'uncordon',
    summary: `uncordon ${name}`,
    givesUp: `other pods may then land on ${name} too`,
    action: kubectl('uncordon', name),
    cost: COST.uncordon,
  }
  const { patch } = patched.propose(description, set(['spec', 'unschedulable'], false), ...taints.map(remove))
  // One topic for all nodes, so that three cordoned ones do not crowd out every other fix.
  return [{ ...description, patch }]
}
