import { getOrCreate } from '../../kube/collections.js'
import type { DeviceAttribute, ResourceSliceObject } from '../../kube/objects/devices.js'
import type { NodeSelector, Taint } from '../../kube/objects/pod.js'
import { parseNanos, type Quantity } from '../../kube/quantity.js'
import { type LabelledNode, matchesNodeSelector } from '../../kube/selectors.js'

// Reads a ResourceSlice, of any API version, into one form.

/** All that a CEL selector can read of a device. Devices with equal traits share one object. */
export interface DeviceTraits {
  readonly driver: string
  readonly attributes: Readonly<Record<string, DeviceAttribute>>
  readonly capacity: Readonly<Record<string, { readonly value: Quantity }>>
  readonly allowMultipleAllocations: boolean
}

/** Which nodes can use a device: one by name, those that match a selector, or all. */
export interface NodeAccess {
  readonly nodeName?: string | undefined
  readonly nodeSelector?: NodeSelector | undefined
  readonly allNodes?: boolean | undefined
}

/** Amounts of the counters that partitions of a device share, in billionths, by `driver/pool/set/counter`. */
export type Counters = ReadonlyMap<string, bigint>

/** One device that a ResourceSlice publishes, such as a GPU. */
export interface Device {
  /** `driver/pool/name` */
  readonly id: string
  readonly driver: string
  readonly pool: string
  readonly name: string
  readonly traits: DeviceTraits
  readonly access: NodeAccess
  /** The node that its whole slice belongs to, if there is one. */
  readonly localTo: string | undefined
  /** The taints that its driver has set. DeviceTaintRules may add more. */
  readonly taints: readonly Taint[]
  /** The shared counters that it uses when it is allocated. */
  readonly consumes: Counters
}

/** A ResourceSlice: some of the devices of one driver's pool. */
export interface Slice {
  readonly name: string
  /** `driver/pool` */
  readonly poolId: string
  readonly generation: number
  readonly slicesInPool: number
  /** Absent if each device has its own. */
  readonly access: NodeAccess | undefined
  readonly devices: readonly Device[]
  readonly counters: Counters
}

export function deviceIdOf({ driver, pool, device }: { driver: string; pool: string; device: string }): string {
  return `${driver}/${pool}/${device}`
}

export function isAccessibleFrom({ nodeName, nodeSelector, allNodes }: NodeAccess, node: LabelledNode): boolean {
  if (nodeName) return nodeName === node.name
  return allNodes === true || (nodeSelector !== undefined && matchesNodeSelector(nodeSelector, node))
}

const NO_COUNTERS: Counters = new Map()

function countersOf(
  poolId: string,
  sets: readonly { name?: string; counterSet?: string; counters?: DeviceTraits['capacity'] }[] | undefined,
): Counters {
  if (!sets) return NO_COUNTERS
  return new Map(
    sets.flatMap(({ name, counterSet = name, counters = {} }) =>
      Object.entries(counters).map(([counter, { value }]) => [
        `${poolId}/${counterSet}/${counter}`,
        parseNanos(value) ?? 0n,
      ]),
    ),
  )
}

/** `knownTraits` is a cache through which devices with equal traits share one object. */
export function toSlice({ metadata, spec }: ResourceSliceObject, knownTraits: Map<string, DeviceTraits>): Slice {
  const { driver = '', pool } = spec
  const poolId = `${driver}/${pool.name}`
  const access = spec.perDeviceNodeSelection ? undefined : spec
  const devices = (spec.devices ?? []).map(({ name, basic, ...direct }): Device => {
    const device = basic ?? direct
    const { attributes = {}, capacity = {}, allowMultipleAllocations = false, taints = [] } = device
    const traits = { driver, attributes, capacity, allowMultipleAllocations }
    return {
      id: deviceIdOf({ driver, pool: pool.name, device: name }),
      driver,
      pool: pool.name,
      name,
      traits: getOrCreate(knownTraits, JSON.stringify(traits), () => traits),
      access: access ?? device,
      localTo: access?.nodeName,
      taints,
      consumes: countersOf(poolId, device.consumesCounters),
    }
  })
  return {
    name: metadata.name,
    poolId,
    generation: pool.generation ?? 0,
    slicesInPool: pool.resourceSliceCount ?? 1,
    access,
    devices,
    counters: countersOf(poolId, spec.sharedCounters),
  }
}
