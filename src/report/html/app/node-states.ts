// Reads a node's state and resource use from the cluster map.
import { describeAmount } from '../../../kube/quantity.js'
import type { ClusterMap, MapDevice, MapNode, NodeState } from '../../../questions/cluster-map.js'
import { at, type Side } from './view.js'

/** A made-up resource name under which DRA devices are counted. No real resource can have it. */
export const DEVICES = 'DRA devices'

export function stateOf({ states }: ClusterMap, node: MapNode, side: Side): NodeState | undefined {
  const index = node[side]
  return index === undefined ? undefined : states[index]
}

/** A word for a node that is down, cordoned, new or absent. `undefined` for any other. */
export function conditionOf(map: ClusterMap, node: MapNode, side: Side) {
  const status = stateOf(map, node, side)?.status
  if (!status) return side === 'before' ? 'not there yet' : 'deleted'
  if (status !== 'ready') return status
  return node.before === undefined ? 'new' : undefined
}

export function devicesIn(map: ClusterMap, indexes: readonly number[] = []): MapDevice[] {
  return indexes.map((index) => at(map.devices, index))
}

/** How much of a resource is requested on a node, and how much is allocatable. */
export function loadOf(map: ClusterMap, state: NodeState | undefined, resource: string): readonly [number, number] {
  if (resource !== DEVICES) return state?.load[map.resources.indexOf(resource)] ?? [0, 0]
  const devices = devicesIn(map, state?.devices)
  return [devices.filter(({ taken }) => taken).length, devices.length]
}

/** The requested share of a resource, from 0 to 1. `undefined` if the node has none of it. */
export function shareOf(map: ClusterMap, state: NodeState | undefined, resource: string): number | undefined {
  const [requested, allocatable] = loadOf(map, state, resource)
  return allocatable > 0 ? Math.min(1, requested / allocatable) : undefined
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`
}

export function amountText(resource: string, amount: number): string {
  return resource === 'cpu' ? String(amount / 1000) : describeAmount(resource, amount)
}
