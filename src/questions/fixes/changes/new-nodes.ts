import type { Node } from '../../../cluster/node.js'
import { accessibleNodesOf } from '../../../cluster/volumes/accessible-nodes.js'
import { sumOf } from '../../../kube/collections.js'
import type { NodeObject } from '../../../kube/objects/node.js'
import { describeAmount, formatAmount } from '../../../kube/quantity.js'
import { HOSTNAME_LABEL } from '../../../kube/well-known.js'
import { plural } from '../../../kube/wording.js'
import type { PluginBlocker } from '../../../scheduler/prepared-plugins.js'
import { podClaimsOf } from '../../../scheduler/volumes/pod-claims.js'
import { addNodesLike, unusedNodeNames } from '../../../simulation/node-copies.js'
import { isHealthTaint } from '../../health.js'
import { adjustableChange, COST, type FixChange, type FixHint } from '../fix-change.js'
import { type PendingPodContext, pendingPodsOf } from '../trial-context.js'
import { isControlPlaneTaint } from './tolerations.js'

/** The counts of new nodes that are tried in turn, so that a small shortage is not tried with a thousand. */
const COUNTS = [8, 64, 1000]
/** A pod that needs a node more than so many times as large has more likely a slip in its request. */
const MOST_GROWTH = 8
const NEW_NODE = 'new-node'
export const NEW_NODES = 'new nodes'
/** The plugins whose blockers have no cause as data, and come from what the node's other pods use. */
const DEPENDS_ON_OTHER_PODS = ['NodeVolumeLimits', 'VolumeRestrictions']

/** A way in which new nodes differ from the one that they are like, and the blocker that this removes. */
interface Variation {
  readonly phrase: string
  readonly blocker: PluginBlocker
  vary(template: NodeObject): NodeObject
}

export function addsOnlyNodes(hint: FixHint): boolean {
  return hint.every(({ topic }) => topic === NEW_NODES)
}

function takenByDaemons({ pods }: Node, resource: string): number {
  return sumOf(pods, ({ shape }) => (shape.isDaemon ? (shape.demands.requests.get(resource) ?? 0) : 0))
}

/** Whether a new node like this one would not have the blocker. */
function isAbsentOnNewNode({ cause, plugin }: PluginBlocker, node: Node): boolean {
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
      return isHealthTaint(cause.taint)
    case 'shortage':
      return cause.requested <= cause.allocatable - takenByDaemons(node, cause.resource)
    case 'spread':
      return cause.topologyKey === HOSTNAME_LABEL
    case 'pod-anti-affinity':
    case 'others-anti-affinity':
      return cause.term.topologyKey === HOSTNAME_LABEL
    default:
      return false
  }
}

/** More of a resource of which the node has some, but too little for the pod even if it were empty. */
function larger(node: Node, blocker: PluginBlocker): Variation[] {
  const { cause } = blocker
  if (cause?.type !== 'shortage' || cause.requested > MOST_GROWTH * cause.allocatable) return []
  const { resource } = cause
  const amount = cause.requested + takenByDaemons(node, resource)
  const vary = ({ status, ...rest }: NodeObject) => ({
    ...rest,
    status: { ...status, allocatable: { ...status?.allocatable, [resource]: formatAmount(resource, amount) } },
  })
  return [{ phrase: `with ${describeAmount(resource, amount)} ${resource} allocatable`, blocker, vary }]
}

/** The zone of a volume of the pod that no node can reach, as when a node group has scaled to zero. */
function inZoneOfVolume({ sim, shape }: PendingPodContext, node: Node, blocker: PluginBlocker): Variation[] {
  const { cluster, failedZones } = sim
  if (blocker.plugin !== 'VolumeBinding') return []
  const zone = podClaimsOf(shape, cluster)
    .map(({ volume }) => volume?.spec?.nodeAffinity?.required)
    .filter((selector) => accessibleNodesOf(selector, cluster.index).nodes.length === 0)
    .flatMap((selector) => selector?.nodeSelectorTerms?.[0]?.matchExpressions ?? [])
    .find(({ key, operator }) => operator === 'In' && node.zone !== undefined && node.label(key) === node.zone)
    ?.values?.[0]
  // A zone without nodes counts as down only if a step has failed it.
  if (zone === undefined || failedZones.isDown(zone)) return []
  const vary = ({ metadata, ...rest }: NodeObject) => {
    const labels = Object.entries(metadata.labels ?? {}).map(([key, value]) => [
      key,
      value === node.zone ? zone : value,
    ])
    return { ...rest, metadata: { ...metadata, labels: Object.fromEntries(labels) } }
  }
  return [{ phrase: `in zone ${zone}`, blocker, vary }]
}

/** Adds healthy nodes like this one. */
export function addNodes(pending: PendingPodContext, node: Node, variations: readonly Variation[] = []): FixChange[] {
  const { sim, shape, wanted, patchedObjectOf } = pending
  const { object, name, taints, zone, alive } = node
  // Only a worker node of the input is copied. The user does not know one that a trial or the autoscaler has added.
  if (shape.isDaemon || taints.some(isControlPlaneTaint) || !patchedObjectOf({ kind: 'Node', name })) return []
  if (!alive && sim.failedZones.isDown(zone)) return []
  const healthy = { ...object, spec: { taints: object.spec?.taints?.filter((taint) => !isHealthTaint(taint)) } }
  const template = variations.reduce((sofar: NodeObject, { vary }) => vary(sofar), healthy)
  const differences = variations.length > 0 ? `, but ${variations.map(({ phrase }) => phrase).join(' and ')}` : ''
  const addSome = (count: number): FixChange => {
    const summary = `add ${plural(count, 'node')} like ${name}${differences}`
    return {
      topic: NEW_NODES,
      summary,
      action: summary,
      givesUp: 'the price of a larger cluster',
      cost: variations.length > 0 ? COST.otherNodes : COST.newNodes,
      perform(trialSim) {
        const names = unusedNodeNames(trialSim.cluster, NEW_NODE)
        addNodesLike(
          trialSim,
          template,
          Array.from({ length: count }, () => names.next().value),
        )
      },
    }
  }
  // The Pending pods of other workloads may take the new nodes first.
  const enough = Math.max(wanted, pendingPodsOf(sim).length)
  return COUNTS.flatMap((most, step) => {
    const least = (COUNTS[step - 1] ?? 0) + 1
    return least <= enough ? adjustableChange(least, Math.min(most, enough), addSome) : []
  })
}

/** The ways in which new nodes like this one would lack some of its blockers, each with the blockers that remain. */
export function newNodeOptions(pending: PendingPodContext, node: Node, blockers: readonly PluginBlocker[]) {
  const remaining = blockers.filter((blocker) => !isAbsentOnNewNode(blocker, node))
  const variations = remaining.flatMap((blocker) => [
    ...larger(node, blocker),
    ...inZoneOfVolume(pending, node, blocker),
  ])
  const stillRemaining = remaining.filter((blocker) => !variations.some((each) => each.blocker === blocker))
  return [
    ...(remaining.length < blockers.length ? [{ changes: addNodes(pending, node), remaining }] : []),
    ...(variations.length > 0 ? [{ changes: addNodes(pending, node, variations), remaining: stillRemaining }] : []),
  ]
}
