import type { Cluster } from '../../cluster/cluster.js'
import { ExtendedResources } from '../../cluster/devices/extended-resources.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import { absentDevices } from '../../scheduler/devices/caveats.js'
import { podClaimsOf } from '../../scheduler/devices/pod-claims.js'

// The doubts about extended resources that a DeviceClass stands in for.

/** A quota counts a device both as a request for the resource and as a device of its class. stowage counts one way. */
function quotaCaveat(shape: PodShape, cluster: Cluster): Caveat | undefined {
  const classes = [...cluster.part(ExtendedResources).classes()]
  const uncounted = podClaimsOf(shape, cluster)
    .flatMap(({ requests }) => requests.flat())
    .flatMap(({ className, extendedResource }) => [
      ...(extendedResource ? [`${className}.deviceclass.resource.k8s.io/devices`] : []),
      ...classes.flatMap(([resource, ofClass]) =>
        ofClass === className && resource !== extendedResource ? `requests.${resource}` : [],
      ),
    ])
  for (const { metadata, spec } of cluster.objects.list('ResourceQuota', shape.namespace)) {
    const name = uncounted.find((each) => Object.hasOwn(spec?.hard ?? {}, each))
    if (!name) continue
    const message = `ResourceQuota ${keyOf(metadata)} counts these pods' devices as ${name} too, which is not modelled. Compare its use with its limit.`
    return { code: 'devices-unknown', message }
  }
  return undefined
}

/** Whether pods of the input hold such a resource on a node that offers none, and so have devices for it. */
class HeldThroughClaims {
  readonly isAny: boolean

  constructor(cluster: Cluster) {
    const extended = cluster.part(ExtendedResources)
    this.isAny = [...cluster.shapes.all].some(
      (shape) =>
        extended.requestedBy(shape).length > 0 &&
        [...shape.pods].some(
          ({ stored, node }) => stored?.spec.nodeName && node && extended.neededOn(node, shape).length > 0,
        ),
    )
  }
}

/** The caveats for a placed pod that claims devices. */
export function extendedResourceCaveats(shape: PodShape, cluster: Cluster): (Caveat | undefined)[] {
  if (!cluster.features.version || cluster.part(ExtendedResources).classes().size === 0) return []
  const mayBeTaken = !cluster.coverage.isComplete('ResourceClaim') && cluster.part(HeldThroughClaims).isAny
  return [mayBeTaken ? absentDevices(cluster, 'ResourceClaim') : undefined, quotaCaveat(shape, cluster)]
}
