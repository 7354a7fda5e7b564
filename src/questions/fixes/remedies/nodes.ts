import type { Node } from '../../../cluster/node.js'
import { sumOf } from '../../../kube/collections.js'
import type { Taint } from '../../../kube/objects/pod.js'
import { HOSTNAME_LABEL, UNSCHEDULABLE_TAINT } from '../../../kube/well-known.js'
import { plural } from '../../../kube/wording.js'
import type { PluginBlocker } from '../../../scheduler/prepared-plugins.js'
import { addNodesLike, freshCopy, unusedNodeNames } from '../../../simulation/node-copies.js'
import { remove, set } from '../edits.js'
import { COST, dial, type Remedy } from '../remedy.js'
import type { Stuck } from '../site.js'
import { kubectl } from './commands.js'
import { isControlPlaneTaint } from './tolerations.js'

const MOST_NEW_NODES = 1000
const NEW_NODE = 'new-node'
/** The plugins that give no cause as data, and object to what other pods have taken of a node. */
const MINDS_OCCUPANTS = ['DynamicResources', 'NodeVolumeLimits', 'VolumeRestrictions']

/** Not for a node that the scenario cordons: that would undo the very thing that was asked about. */
export function uncordon({ draftOf }: Stuck, { name }: Node): Remedy[] {
  const draft = draftOf({ kind: 'Node', name })
  if (!draft?.at('spec', 'unschedulable')) return []
  const taints = draft.itemsOf('spec', 'taints').filter((path) => draft.at<Taint>(...path)?.key === UNSCHEDULABLE_TAINT)
  const description = {
    topic: 'uncordon',
    summary: `uncordon ${name}`,
    givesUp: `other pods may then land on ${name} too`,
    action: kubectl('uncordon', name),
    cost: COST.uncordon,
  }
  const { patch } = draft.remedy(description, set(['spec', 'unschedulable'], false), ...taints.map(remove))
  // One topic for all nodes, so that three cordoned ones do not crowd out every other fix.
  return [{ ...description, patch }]
}

/** Whether a new node like this one would be rid of the blocker. */
export function isGoneOnCopy({ cause, plugin }: PluginBlocker, node: Node): boolean {
  switch (cause?.type) {
    case undefined:
      return MINDS_OCCUPANTS.includes(plugin)
    case 'cordon':
    case 'host-port':
    case 'device-taint':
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

export function addNodes({ sim, wanted, draftOf }: Stuck, { object, name, taints }: Node): Remedy[] {
  // A node that a trial or the autoscaler has added is no model that the user knows.
  if (taints.some(isControlPlaneTaint) || !draftOf({ kind: 'Node', name })) return []
  const addSome = (count: number): Remedy => {
    const summary = `add ${plural(count, 'node')} like ${name}`
    return {
      topic: 'new nodes',
      summary,
      action: summary,
      givesUp: 'the price of a larger cluster',
      cost: COST.newNodes,
      perform(later) {
        const names = unusedNodeNames(later, NEW_NODE)
        addNodesLike(
          later,
          object,
          Array.from({ length: count }, () => names.next().value),
        )
      },
    }
  }
  // The pods of other workloads may be ahead in the line for a new node.
  const rivals = sumOf(sim.workloads.involved, ({ missing }) => missing)
  return [dial(1, Math.min(Math.max(wanted, rivals), MOST_NEW_NODES), addSome)]
}
