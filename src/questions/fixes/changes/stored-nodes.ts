import type { Node } from '../../../cluster/node.js'
import { distinct, own } from '../../../kube/collections.js'
import type { NodeObject } from '../../../kube/objects/node.js'
import type { Taint } from '../../../kube/objects/pod.js'
import { toUnits } from '../../../kube/quantity.js'
import { isExtendedResource } from '../../../kube/requests.js'
import { UNSCHEDULABLE_TAINT } from '../../../kube/well-known.js'
import { listSome } from '../../../kube/wording.js'
import { type Edit, remove, set } from '../edits.js'
import { adjustableChange, COST, type FixChange } from '../fix-change.js'
import type { PendingPodContext } from '../trial-context.js'
import { kubectl } from './commands.js'

// Changes that put nodes which the cluster has back to use.

/** The node's object, and the edits that uncordon it. None if the scenario cordoned it, which is what was asked about. */
function uncordoning({ patchedObjectOf }: PendingPodContext, { name }: Node) {
  const patched = patchedObjectOf({ kind: 'Node', name })
  if (!patched?.at('spec', 'unschedulable')) return []
  const taints = patched
    .itemsOf('spec', 'taints')
    .filter((path) => patched.at<Taint>(...path)?.key === UNSCHEDULABLE_TAINT)
  const edits: Edit[] = [set(['spec', 'unschedulable'], false), ...taints.map(remove)]
  return [{ name, original: patched.original, edits }]
}

/** Uncordons the node, and for several pods as many more with the same taints as they need. */
export function uncordon(pending: PendingPodContext, node: Node): FixChange[] {
  const [first] = uncordoning(pending, node)
  if (!first) return []
  const taintsOf = ({ taints }: Node) => taints.map(({ key }) => key).join()
  const alike = pending.sim.cluster.nodes.filter(
    (other) => other.alive && other.object.spec?.unschedulable && taintsOf(other) === taintsOf(node),
  )
  const all = distinct([node, ...alike])
    .flatMap((each) => uncordoning(pending, each))
    .filter(({ edits }) => JSON.stringify(edits) === JSON.stringify(first.edits))
  const uncordonFirst = (count: number): FixChange => {
    const some = all.slice(0, count)
    const names = some.map(({ name }) => name)
    return {
      // One topic for all nodes, so that three cordoned ones do not crowd out every other fix.
      topic: 'uncordon',
      summary: `uncordon ${listSome(names)}`,
      givesUp: `other pods may then land on ${listSome(names)} too`,
      actions: [kubectl('uncordon', ...names)],
      cost: COST.uncordon,
      patch: { originals: some.map(({ original }) => original), edits: first.edits },
    }
  }
  return [adjustableChange(1, Math.min(all.length, pending.wanted), uncordonFirst)]
}

/** Has device plugins offer all that their nodes have of a resource, which they stop doing when they or a device fail. */
export function restoreDevices({ sim }: PendingPodContext, node: Node, resource: string): FixChange[] {
  const amountIn = ({ status }: NodeObject, list: 'capacity' | 'allocatable') => own(status?.[list], resource) ?? 0
  const lacksSome = ({ alive, object }: Node) =>
    alive && toUnits(amountIn(object, 'allocatable')) < toUnits(amountIn(object, 'capacity'))
  if (!isExtendedResource(resource) || !lacksSome(node)) return []
  const names = distinct([node, ...sim.cluster.nodes.filter(lacksSome)]).map(({ name }) => name)
  const restoreFirst = (count: number): FixChange => {
    const some = names.slice(0, count)
    const summary = `mend the device plugin or the devices of ${listSome(some)}, where less ${resource} is allocatable than its capacity`
    const restored = (object: NodeObject): NodeObject => ({
      ...object,
      // A new `metadata` tells the scheduler that the node may fit more pods.
      metadata: { ...object.metadata },
      status: {
        ...object.status,
        allocatable: { ...object.status?.allocatable, [resource]: amountIn(object, 'capacity') },
      },
    })
    return {
      topic: `restore ${resource}`,
      summary,
      actions: [summary],
      cost: COST.uncordon,
      perform({ api }) {
        for (const name of some) api.update('Node', { name }, restored)
      },
    }
  }
  return [adjustableChange(1, names.length, restoreFirst)]
}
