import { type Counters, type Device, isAccessibleFrom, type Slice } from '../../cluster/devices/slices.js'
import { compareText, groupBy } from '../../kube/collections.js'
import type { LabelledNode } from '../../kube/selectors.js'

/** A driver's resource pool as one node sees it, from the ResourceSlices of the pool's newest generation. */
export interface Pool {
  readonly id: string
  readonly devices: readonly Device[]
  /** Devices that draw on the pool's counters, including those that only other nodes can use. */
  readonly consumers: readonly Device[]
  readonly counters: Counters
  /** False while some of its slices are yet to be published. */
  readonly complete: boolean
  /** A name that two devices have, which makes the pool unusable. */
  readonly duplicate: string | undefined
}

function toPool(id: string, published: Slice[], node: LabelledNode): Pool {
  const newest = Math.max(...published.map(({ generation }) => generation))
  const slices = published.filter(({ generation }) => generation === newest).sort((a, b) => compareText(a.name, b.name))
  const devices = slices.flatMap((slice) => slice.devices)
  const names = new Set<string>()
  return {
    id,
    devices: devices.filter(({ access }) => isAccessibleFrom(access, node)),
    consumers: devices.filter(({ consumes }) => consumes.size > 0),
    counters: new Map(slices.flatMap(({ counters }) => [...counters])),
    complete: slices.length === slices[0]?.slicesInPool,
    duplicate: devices.find(({ name }) => names.size === names.add(name).size)?.name,
  }
}

function isOffered({ access, devices }: Slice, node: LabelledNode): boolean {
  if (access) return isAccessibleFrom(access, node)
  return devices.length === 0 || devices.some((device) => isAccessibleFrom(device.access, node))
}

/** The pools that a node can use, in order of name. kube-scheduler takes pools and slices in no fixed order. */
export function poolsOn(node: LabelledNode, slices: readonly Slice[]): Pool[] {
  const offered = slices.filter((slice) => isOffered(slice, node))
  return [...groupBy(offered, ({ poolId }) => poolId)]
    .map(([id, published]) => toPool(id, published, node))
    .sort((a, b) => compareText(a.id, b.id))
}
