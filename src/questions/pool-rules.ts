// Tells the blockers that keep a pod to its own pool of nodes from those that block it within that pool.
import type { Node } from '../cluster/node.js'
import { own, sumOf } from '../kube/collections.js'
import { isExtendedResource } from '../kube/requests.js'
import type { Blocker } from '../scheduler/plugin.js'
import type { PluginBlocker } from '../scheduler/prepared-plugins.js'
import { isHealthTaint } from './health.js'
import type { PoolRule } from './results.js'

/** A node whose device plugin is down still lists the resource, with none of it. */
function lacksResource({ object: { status } }: Node, resource: string): boolean {
  return (
    isExtendedResource(resource) &&
    (own(status?.allocatable, resource) ?? own(status?.capacity, resource)) === undefined
  )
}

/** One way in which a node is of another pool, and how far that puts it from the pod's own. */
interface Miss {
  readonly rule: PoolRule
  readonly distance: number
}

// A pod says most about where it belongs by the hardware that it asks for, then by labels, and least by a toleration
// that it lacks.
const MISSES = {
  taint: { rule: 'taints', distance: 1 },
  selector: { rule: 'nodeSelector', distance: 10 },
  affinity: { rule: 'node affinity', distance: 10 },
  otherDevices: { rule: 'devices', distance: 100 },
  noDevices: { rule: 'devices', distance: 1000 },
  noResource: { rule: 'resources', distance: 1000 },
} satisfies Record<string, Miss>

/** How the blocker shows that the node is of another pool, if it does. */
export function missOf({ cause }: Blocker, plugin: string, node: Node): Miss | undefined {
  switch (cause?.type) {
    case 'taint':
      return isHealthTaint(cause.taint) ? undefined : MISSES.taint
    case 'node-selector':
      return MISSES.selector
    case 'shortage':
      return cause.allocatable === 0 && lacksResource(node, cause.resource) ? MISSES.noResource : undefined
    case 'device-shortage': {
      const requests = cause.claims.flatMap((claim) => claim.requests)
      if (requests.some(({ matching }) => matching > 0)) return undefined
      return requests.some(({ selectors }) => selectors.length > 0) ? MISSES.otherDevices : MISSES.noDevices
    }
    default:
      return plugin === 'NodeAffinity' ? MISSES.affinity : undefined
  }
}

/** How far a node with these blockers is from the pod's own pool. It is 0 for a node of that pool. */
export function distanceFromPool(node: Node, blockers: readonly PluginBlocker[]): number {
  return sumOf(blockers, (blocker) => missOf(blocker, blocker.plugin, node)?.distance ?? 0)
}
