import type { Node } from '../../cluster/node.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { sumOf } from '../../kube/collections.js'
import { templatePaths } from '../../kube/pod-templates.js'
import { formatRequirements } from '../../kube/selectors.js'
import { formatTaint } from '../../kube/tolerations.js'
import { withVolcanoDefaults } from '../../kube/volcano-defaults.js'
import type { Cause } from '../../scheduler/causes.js'
import { taskOf } from '../../scheduler/gangs/gang.js'
import { CORDON_TAINT } from '../../scheduler/plugins/node-unschedulable.js'
import type { PluginBlocker } from '../../scheduler/prepared-plugins.js'
import { type BlockedNode, withoutCordonTaint } from '../causes.js'
import type { Draft } from './draft.js'
import { claimLeads, deviceTaintLeads } from './remedies/devices.js'
import { nodeSelectorRemedies, preferNodeAffinity, requirementRemedies } from './remedies/node-rules.js'
import { addNodes, isGoneOnCopy, uncordon } from './remedies/nodes.js'
import { freePort, liftGates, unpin } from './remedies/pod-fields.js'
import { shedLabel, termRemedies } from './remedies/pod-rules.js'
import { requestRemedies } from './remedies/requests.js'
import { spreadRemedies } from './remedies/spread.js'
import { tolerate } from './remedies/tolerations.js'
import { combinations, eachAlone, type Lead } from './remedy.js'
import type { Site, Stuck } from './site.js'

const MOST_NODES = 40

function changesToPod(site: Site, node: Node, { cause, plugin }: PluginBlocker): Lead[] {
  switch (cause?.type) {
    case 'cordon':
      return [[tolerate(site, CORDON_TAINT, node)]]
    case 'taint':
      return [[tolerate(site, cause.taint, node)]]
    case 'node-selector':
      return eachAlone(nodeSelectorRemedies(site, node, cause.key, cause.value))
    case 'node-affinity': {
      const singly = cause.unmet.map((unmet) => eachAlone(requirementRemedies(site, node, cause.position, unmet)))
      return [...combinations(singly), ...eachAlone(preferNodeAffinity(site))]
    }
    case 'host-port':
      return eachAlone(freePort(site, cause.port))
    case 'shortage':
      return eachAlone(requestRemedies(site, cause))
    case 'spread':
    case 'spread-label':
      return eachAlone(spreadRemedies(site, node, cause))
    case 'pod-affinity':
    case 'pod-anti-affinity':
      return eachAlone(termRemedies(site, cause.position, cause.term))
    case 'others-anti-affinity': {
      // The other pod may be a sibling, which the cure for our own term cures as well.
      const mayBeSibling = site.draft.at(...site.spec, 'affinity', 'podAntiAffinity') !== undefined
      return [...(mayBeSibling ? [[]] : []), ...eachAlone(shedLabel(site, cause.term))]
    }
    case 'scheduling-gates':
      return eachAlone(liftGates(site))
    default:
      return plugin === 'NodeAffinity' ? eachAlone(preferNodeAffinity(site)) : []
  }
}

/** Each way to be rid of one blocker. */
function curesFor(stuck: Stuck | Site, node: Node, blocker: PluginBlocker): Lead[] {
  const { cause, plugin } = blocker
  if (cause?.type === 'device-taint') return [...deviceTaintLeads(stuck, cause), ...claimLeads(stuck)]
  if (plugin === 'DynamicResources') return claimLeads(stuck)
  const onCluster = cause?.type === 'cordon' ? eachAlone(uncordon(stuck, node)) : []
  return [...onCluster, ...('draft' in stuck ? changesToPod(stuck, node, blocker) : [])]
}

function leadsOn(stuck: Stuck | Site, { node, blockers }: BlockedNode): Lead[] {
  const cures = new Map(withoutCordonTaint(blockers).map((blocker) => [blocker, curesFor(stuck, node, blocker)]))
  const lasting = [...cures].filter(([blocker]) => !isGoneOnCopy(blocker, node)).map(([, leads]) => leads)
  const onCopy = lasting.length < cures.size ? combinations([eachAlone(addNodes(stuck, node)), ...lasting]) : []
  return [...combinations([...cures.values()]), ...onCopy]
}

/** Equal for two nodes on which the cause has the same cures, but for their amounts. */
function likenessOf(cause: Cause, node: Node): unknown {
  switch (cause.type) {
    case 'taint':
      return formatTaint(cause.taint)
    case 'device-taint':
      return cause.taints.map(formatTaint)
    case 'node-selector':
      return [cause.key, node.label(cause.key)]
    case 'node-affinity':
      return [formatRequirements(cause.unmet), cause.unmet.map(({ key }) => node.label(key))]
    case 'shortage':
      return [cause.resource, cause.free > 0, cause.requested > cause.allocatable]
    default:
      return 'position' in cause ? cause.position : undefined
  }
}

function distanceOf({ blockers }: BlockedNode): number {
  return sumOf(blockers, ({ cause }) => {
    if (cause?.type === 'shortage') return 1 - cause.free / cause.requested / 2
    return cause?.type === 'spread' ? 2 - 1 / cause.skew : 1
  })
}

/** Of the nodes that are blocked alike, the one that comes closest; and of those, the closest. */
function closestOfEachSort(blocked: readonly BlockedNode[]): BlockedNode[] {
  const closest = new Map<string, { each: BlockedNode; distance: number }>()
  for (const each of blocked) {
    const { node, blockers } = each
    // Why devices are lacking is told only in words.
    const sort = blockers
      .map(({ cause, describe }) => (cause ? `${cause.type} ${likenessOf(cause, node)}` : describe().summary))
      .join()
    const distance = distanceOf(each)
    if (distance < (closest.get(sort)?.distance ?? Infinity)) closest.set(sort, { each, distance })
  }
  const ranked = [...closest.values()].sort((a, b) => a.distance - b.distance)
  return ranked.slice(0, MOST_NODES).map(({ each }) => each)
}

/** What might open one of the nodes to the pod. Without a draft of its spec, only the cluster can change. */
export function leadsFor(stuck: Stuck | Site, blocked: readonly BlockedNode[]): Lead[] {
  const unpinned = 'draft' in stuck ? eachAlone(unpin(stuck)) : []
  return [...closestOfEachSort(blocked).flatMap((each) => leadsOn(stuck, each)), ...unpinned]
}

/** Where the draft has the spec of such a pod. */
export function placeOfSpec(draft: Draft | undefined, shape: PodShape): Pick<Site, 'draft' | 'spec'> | undefined {
  if (!draft) return undefined
  const { kind, object } = draft.original.entry
  const task =
    kind === 'VolcanoJob' ? withVolcanoDefaults(object).spec.tasks.findIndex(({ name }) => name === taskOf(shape)) : 0
  const template = templatePaths(kind, draft.original.written)[task]
  return template && { draft, spec: [...template, 'spec'] }
}
