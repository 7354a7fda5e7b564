import type { Node } from '../../../cluster/node.js'
import { sumOf } from '../../../kube/collections.js'
import type { Taint } from '../../../kube/objects/pod.js'
import { HOSTNAME_LABEL, UNSCHEDULABLE_TAINT } from '../../../kube/well-known.js'
import { plural } from '../../../kube/wording.js'
import type { PluginBlocker } from '../../../scheduler/prepared-plugins.js'
import { addNodesLike, freshCopy, unusedNodeNames } from '../../../simulation/node-copies.js'
import { remove, set } from '../edits.js'
import { adjustableChange, COST, type FixChange } from '../fix-change.js'
import type { PendingPodContext } from '../trial-context.js'
import { kubectl } from './commands.js'
import { isControlPlaneTaint } from './tolerations.js'

const MAX_NEW_NODES = 1000
const NEW_NODE = 'new-node'
/** The plugins whose blockers have no cause as data, and come from what the node's other pods use. */
const DEPENDS_ON_OTHER_PODS = ['NodeVolumeLimits', 'VolumeRestrictions']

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

/** Whether a new node like this one would not have the blocker. */
export function isAbsentOnNewNode({ cause, plugin }: PluginBlocker, node: Node): boolean {
  switch (cause?.type) {
    case undefined:
      return DEPENDS_ON_OTHER_PODS.includes(plugin)
    case 'cordon':
    case 'host-port':
    case 'device-shortage':
    case 'device-taint':
    case 'device-elsewhere':
    case 'device-undecided':
      return true
    case 'taint':
      return !freshCopy(node.object, node.name).spec?.taints?.includes(cause.taint)
    case 'shortage': {
      const daemons = node.pods.filter(({ shape }) => shape.isDaemon)
      const taken = sumOf(daemons, ({ shape }) => shape.demands.requests.get(cause.resource) ?? 0)
      return cause.requested <= cause.allocatable - taken
    }
    case 'spread':
      return cause.topologyKey === HOSTNAME_LABEL
    case 'pod-anti-affinity':
    case 'others-anti-affinity':
      return cause.term.topologyKey === HOSTNAME_LABEL
    default:
      return false
  }
}

export function addNodes(
  { sim, wanted, patchedObjectOf }: PendingPodContext,
  { object, name, taints }: Node,
): FixChange[] {
  // Only a worker node of the input is copied. The user does not know one that a trial or the autoscaler has added.
  if (taints.some(isControlPlaneTaint) || !patchedObjectOf({ kind: 'Node', name })) return []
  const addSome = (count: number): FixChange => {
    const summary = `add ${plural(count, 'node')} like ${name}`
    return {
      topic: 'new nodes',
      summary,
      action: summary,
      givesUp: 'the price of a larger cluster',
      cost: COST.newNodes,
      perform(trialSim) {
        const names = unusedNodeNames(trialSim.cluster, NEW_NODE)
        addNodesLike(
          trialSim,
          object,
          Array.from({ length: count }, () => names.next().value),
        )
      },
    }
  }
  // The Pending pods of other workloads may take the new nodes first.
  const allMissing = sumOf(sim.workloads.involved, ({ missing }) => missing)
  return [adjustableChange(1, Math.min(Math.max(wanted, allMissing), MAX_NEW_NODES), addSome)]
}
