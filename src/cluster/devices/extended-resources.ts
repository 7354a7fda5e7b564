import { compareText } from '../../kube/collections.js'
import type { DeviceClassObject } from '../../kube/objects/devices.js'
import type { Cluster } from '../cluster.js'
import type { PodShape } from '../pod-shape.js'

/** With a class's name after it, this is a resource that asks for devices of that class. */
const IMPLICIT_PREFIX = 'deviceclass.resource.kubernetes.io/'

/** Of two classes for one resource the newer counts, and then the first by name. This order puts it last. */
function byPrecedence({ metadata: a }: DeviceClassObject, { metadata: b }: DeviceClassObject): number {
  return compareText(a.creationTimestamp ?? 'new', b.creationTimestamp ?? 'new') || compareText(b.name, a.name)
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

  constructor({ objects, features }: Cluster) {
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
  requestedBy({ demands }: PodShape): { resource: string; className: string; count: number }[] {
    const classes = this.classes()
    if (classes.size === 0) return []
    return [...demands.requests]
      .flatMap(([resource, count]) => {
        const className = classes.get(resource)
        return className && count > 0 ? { resource, className, count } : []
      })
      .sort((a, b) => compareText(a.resource, b.resource))
  }
}

/** Whether a pod of this shape has ResourceClaims, or may get one for its extended resources. */
export function claimsDevices(shape: PodShape, cluster: Cluster): boolean {
  return Boolean(shape.spec.resourceClaims?.length) || cluster.part(ExtendedResources).requestedBy(shape).length > 0
}
