import { describeAmount } from '../../../kube/quantity.js'
import type { ClusterMap, MapDevice, MapNode, NodeState } from '../../../questions/cluster-map.js'
import { at, type Side } from './view.js'

/** Stands beside the resources, for DRA devices. No resource has this name. */
export const DEVICES = 'DRA devices'

export function stateOf({ states }: ClusterMap, node: MapNode, side: Side): NodeState | undefined {
  const place = node[side]
  return place === undefined ? undefined : states[place]
}

/** What is out of the ordinary about a node, if anything. */
export function conditionOf(map: ClusterMap, node: MapNode, side: Side) {
  const status = stateOf(map, node, side)?.status
  if (!status) return side === 'before' ? 'not there yet' : 'deleted'
  if (status !== 'ready') return status
  return node.before === undefined ? 'new' : undefined
}

export function devicesIn(map: ClusterMap, places: readonly number[] = []): MapDevice[] {
  return places.map((place) => at(map.devices, place))
}

export function loadOf(map: ClusterMap, state: NodeState | undefined, resource: string): readonly [number, number] {
  if (resource !== DEVICES) return state?.load[map.resources.indexOf(resource)] ?? [0, 0]
  const devices = devicesIn(map, state?.devices)
  return [devices.filter(({ taken }) => taken).length, devices.length]
}

/** From 0 to 1, and `undefined` if the node has none of the resource. */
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
