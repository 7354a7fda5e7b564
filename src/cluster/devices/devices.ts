import { getOrCreate } from '../../kube/collections.js'
import type { AllocatedDevice, ResourceClaimObject } from '../../kube/objects/devices.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { NodeSelector } from '../../kube/objects/pod.js'
import { EXTENDED_RESOURCE_CLAIM_ANNOTATION } from '../../kube/well-known.js'
import type { Cluster } from '../cluster.js'
import type { Pod } from '../pod.js'
import { claimKeysOf } from './claims.js'
import { type Device, type DeviceTraits, deviceIdOf, type Slice, toSlice } from './slices.js'

/** The devices that one ResourceClaim holds, as in its `status.allocation`. */
export interface Allocation {
  readonly claimKey: string
  readonly devices: readonly AllocatedDevice[]
  /** The nodes that can use them all; every node if absent. */
  readonly nodeSelector: NodeSelector | undefined
  /** The keys of the pods that use it, and of whatever else has reserved it. */
  readonly consumers: string[]
  /** For the claim that the scheduler made for a pod's extended resources: the key of that pod. */
  readonly madeFor?: string | undefined
}

/** All ResourceSlices of the cluster, indexed. */
export interface PublishedSlices {
  readonly byNodeName: ReadonlyMap<string, readonly Slice[]>
  /** Those that do not belong to one node. */
  readonly shared: readonly Slice[]
  /** By id, from each pool's newest generation. */
  readonly devices: ReadonlyMap<string, Device>
}

/**
 * Which devices exist, and which claims hold them. A stored claim's status is read once, when the cluster is loaded;
 * from then on allocations live here, so applying a claim again does not free its devices.
 */
export class Devices {
  readonly published: () => PublishedSlices
  /** Grows when a device that several nodes can use is taken or freed, undos included. */
  sharedRevision = 0
  readonly #cluster: Cluster
  readonly #allocations = new Map<string, Allocation>()
  /** Those with `madeFor`, by it. A pod's spec does not name such a claim. */
  readonly #forExtendedResources = new Map<string, Allocation>()
  readonly #holders = new Map<string, Allocation>()
  readonly #slices = new WeakMap<object, Slice>()
  readonly #traits = new Map<string, DeviceTraits>()

  constructor(cluster: Cluster) {
    this.#cluster = cluster
    this.published = cluster.objects.derived(['ResourceSlice'], () => this.#readSlices())
    for (const claim of cluster.objects.list('ResourceClaim')) this.#readStatus(claim)
    if (this.#allocations.size > 0) for (const pod of cluster.podsByKey.values()) if (pod.node) this.reserve(pod)
    cluster.releasers.push((pod) => this.#release(pod))
  }

  #readSlices(): PublishedSlices {
    const byNodeName = new Map<string, Slice[]>()
    const shared: Slice[] = []
    const slices = this.#cluster.objects.list('ResourceSlice').map((object) => {
      const slice = getOrCreate(this.#slices, object, () => toSlice(object, this.#traits))
      const nodeName = slice.access?.nodeName
      if (nodeName) getOrCreate(byNodeName, nodeName, () => []).push(slice)
      else shared.push(slice)
      return slice
    })
    const oldestFirst = slices.sort((a, b) => a.generation - b.generation)
    const newest = new Map(oldestFirst.map(({ poolId, generation }) => [poolId, generation]))
    const current = oldestFirst.filter(({ poolId, generation }) => newest.get(poolId) === generation)
    const devices = new Map(current.flatMap((slice) => slice.devices.map((device) => [device.id, device] as const)))
    return { byNodeName, shared, devices }
  }

  #readStatus({ metadata, status }: ResourceClaimObject): void {
    if (!status?.allocation) return
    const consumers = (status.reservedFor ?? []).flatMap(({ resource, name = '' }) => {
      const key = keyOf({ namespace: metadata.namespace, name })
      if (resource !== 'pods') return [`${resource} ${key}`]
      return this.#cluster.podsByKey.has(key) ? [key] : []
    })
    const { devices, nodeSelector } = status.allocation
    const madeFor = metadata.annotations?.[EXTENDED_RESOURCE_CLAIM_ANNOTATION] ? consumers[0] : undefined
    this.allocate({ claimKey: keyOf(metadata), devices: devices?.results ?? [], nodeSelector, consumers, madeFor })
  }

  /** All allocations, in no fixed order. */
  get allocations(): Iterable<Allocation> {
    return this.#allocations.values()
  }

  allocationOf(claimKey: string): Allocation | undefined {
    return this.#allocations.get(claimKey)
  }

  allocationsOf(pod: Pod): Allocation[] {
    const named = claimKeysOf(pod).flatMap((key) => this.#allocations.get(key) ?? [])
    const made = this.#forExtendedResources.get(pod.key)
    return made ? [...named, made] : named
  }

  /** `driver/pool/device` of each device that a placed pod has. */
  devicesOf(pod: Pod): string[] {
    return pod.node ? this.allocationsOf(pod).flatMap(({ devices }) => devices.map(deviceIdOf)) : []
  }

  /** Whether a claim holds the device. A deleted claim keeps its devices for as long as a pod uses it. */
  isTaken({ id }: Device): boolean {
    const holder = this.#holders.get(id)
    return (
      holder !== undefined &&
      (holder.consumers.length > 0 || this.#cluster.objects.get('ResourceClaim', holder.claimKey) !== undefined)
    )
  }

  allocate(allocation: Allocation): void {
    this.#record(allocation, allocation)
  }

  free(allocation: Allocation): void {
    this.#record(allocation, undefined)
  }

  /** Counts the pod among the users of its claims, which must have been allocated. */
  reserve(pod: Pod): void {
    for (const { consumers } of this.allocationsOf(pod)) {
      if (!consumers.includes(pod.key)) this.#cluster.journal.push(consumers, pod.key)
    }
  }

  #release(pod: Pod): void {
    if (this.#allocations.size === 0) return
    for (const allocation of this.allocationsOf(pod)) {
      if (!allocation.consumers.includes(pod.key)) continue
      this.#cluster.journal.remove(allocation.consumers, pod.key)
      if (allocation.consumers.length === 0) this.free(allocation)
    }
  }

  #record({ claimKey, devices, madeFor }: Allocation, holder: Allocation | undefined): void {
    const { journal } = this.#cluster
    journal.put(this.#allocations, claimKey, holder)
    if (madeFor) journal.put(this.#forExtendedResources, madeFor, holder)
    for (const device of devices) {
      if (device.adminAccess) continue
      const id = deviceIdOf(device)
      journal.put(this.#holders, id, holder)
      this.#invalidate(this.published().devices.get(id))
    }
  }

  /** Tells the scheduler's caches that a device was taken or freed. */
  #invalidate(device: Device | undefined): void {
    if (device?.localTo) {
      const node = this.#cluster.nodesByName.get(device.localTo)
      if (node) this.#cluster.touch(node)
    } else if (device) {
      this.sharedRevision++
      this.#cluster.journal.onUndo(() => this.sharedRevision++)
    }
  }
}
