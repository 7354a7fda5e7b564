import { compareText, getOrCreate, own } from '../../kube/collections.js'
import type { DeviceClassObject } from '../../kube/objects/devices.js'
import { toUnits } from '../../kube/quantity.js'
import type { Cluster } from '../cluster.js'
import type { Node } from '../node.js'
import type { PodShape } from '../pod-shape.js'

/** With a class's name after it, this is a resource that asks for devices of that class. */
const IMPLICIT_PREFIX = 'deviceclass.resource.kubernetes.io/'

/** A pod's request for an extended resource, as a number of devices of a class. */
interface ExtendedRequest {
  readonly resource: string
  readonly className: string
  readonly count: number
}

/** Of two classes for one resource the newer counts, and then the first by name. This order puts it last. */
function byPrecedence({ metadata: a }: DeviceClassObject, { metadata: b }: DeviceClassObject): number {
  return compareText(a.creationTimestamp ?? 'new', b.creationTimestamp ?? 'new') || compareText(b.name, a.name)
}

/** Whether a device plugin offers the resource on this node. */
export function isOfferedBy({ allocatable }: Node, resource: string): boolean {
  return toUnits(own(allocatable, resource) ?? 0) > 0
}

/** Whether the pod requests a resource that a DeviceClass could stand in for. */
export function mayAskForDevices({ demands }: PodShape): boolean {
  return [...demands.requests.keys()].some((resource) => resource.includes('/'))
}

/**
 * The extended resources, such as `nvidia.com/gpu`, that a DeviceClass stands in for. On a node that has none of such a
 * resource from a device plugin, the scheduler makes a claim for the pod.
 */
export class ExtendedResources {
  /** The name of each resource's DeviceClass. It is a new map after every change to a class. */
  readonly classes: () => ReadonlyMap<string, string>
  readonly #requests: () => WeakMap<PodShape['demands'], readonly ExtendedRequest[]>

  constructor({ objects, features }: Cluster) {
    this.#requests = objects.derived(['DeviceClass'], () => new WeakMap())
    this.classes = objects.derived(['DeviceClass'], () => {
      const classes = features.has('DRAExtendedResource') ? objects.list('DeviceClass') : []
      return new Map(
        classes.toSorted(byPrecedence).flatMap(({ metadata: { name }, spec }) => {
          const resources = [IMPLICIT_PREFIX + name, spec?.extendedResourceName]
          return resources.flatMap((resource) => (resource ? [[resource, name] as const] : []))
        }),
      )
    })
  }

  /** A test of whether the classes have changed since now, if that could matter to a pod of this shape. */
  watch(shape: PodShape): (() => boolean) | undefined {
    if (!mayAskForDevices(shape)) return undefined
    const classes = this.classes()
    return () => this.classes() !== classes
  }

  /** What a pod of this shape requests of these resources, in order of their names. */
  requestedBy({ demands }: PodShape): readonly ExtendedRequest[] {
    return getOrCreate(this.#requests(), demands, () =>
      [...demands.requests]
        .flatMap(([resource, count]) => {
          const className = this.classes().get(resource)
          return className && count > 0 ? { resource, className, count } : []
        })
        .sort((a, b) => compareText(a.resource, b.resource)),
    )
  }

  /** The resources for which a pod of this shape needs a claim on this node. */
  neededOn(node: Node, shape: PodShape): string[] {
    return this.requestedBy(shape).flatMap(({ resource }) => (isOfferedBy(node, resource) ? [] : resource))
  }
}

/** Whether a pod of this shape has ResourceClaims, or may get one for its extended resources. */
export function claimsDevices(shape: PodShape, cluster: Cluster): boolean {
  return Boolean(shape.spec.resourceClaims?.length) || cluster.part(ExtendedResources).requestedBy(shape).length > 0
}
