import { getOrCreate } from '../kube/collections.js'
import { controllerOf } from '../kube/objects/meta.js'
import { hasEphemeralVolume, type PodObject, type PodSpec } from '../kube/objects/pod.js'
import { pendingResizeOf, withHeldResources } from '../kube/pod-status.js'
import type { Cluster } from './cluster.js'
import { PodShape } from './pod-shape.js'

/** Makes the `PodShape`s of the pods that are read from a cluster dump, so that equal pods share one. */
export class StoredShapes {
  readonly #cluster: Cluster
  /** The shapes for each distinct spec. They differ in labels or owner, and reuse the `demands` of the first. */
  readonly #bySpec = new Map<string, { first: PodShape; byMetadata: Map<string, PodShape> }>()
  #last: { readonly object: PodObject; readonly shape: PodShape } | undefined

  constructor(cluster: Cluster) {
    this.#cluster = cluster
  }

  of(object: PodObject): PodShape {
    const last = this.#last
    const shape = last && !last.shape.podName && sharesAll(last.object, object) ? last.shape : this.#lookUp(object)
    this.#last = { object, shape }
    return shape
  }

  #lookUp(object: PodObject): PodShape {
    const { namespace = 'default', labels = {}, annotations, name } = object.metadata
    const claims = (object.status?.resourceClaimStatuses ?? []).map((claim) => [claim.name, claim.resourceClaimName])
    const ownsClaims = claims.length > 0 || hasEphemeralVolume(object.spec)
    const fields = {
      namespace,
      labels,
      annotations,
      controller: controllerOf(object.metadata),
      podName: ownsClaims ? name : undefined,
      generatedClaims: claims.length > 0 ? Object.fromEntries(claims) : undefined,
    }
    const { first, byMetadata } = getOrCreate(this.#bySpec, specKey(object), () => ({
      first: new PodShape({ ...fields, spec: this.#specOf(object) }),
      byMetadata: new Map<string, PodShape>(),
    }))
    return getOrCreate(byMetadata, JSON.stringify(fields), () => first.with(fields))
  }

  #specOf(object: PodObject): PodSpec {
    const { objects, features } = this.#cluster
    const { priority, priorityClassName = '' } = object.spec
    // Only a dump that was written by hand lacks the number.
    const resolved = priority ?? objects.get('PriorityClass', priorityClassName)?.value
    const spec = { ...object.spec, nodeName: undefined, priority: resolved }
    if (!features.has('InPlacePodVerticalScaling')) return spec
    // During a resize the scheduler counts the larger of what a pod holds and what it may yet be given.
    return withHeldResources(spec, object, { orAsked: pendingResizeOf(object) !== 'Infeasible' })
  }
}

function specKey(object: PodObject): string {
  const { spec, status } = object
  const held = [status?.containerStatuses, status?.initContainerStatuses, pendingResizeOf(object)]
  return JSON.stringify([{ ...spec, nodeName: undefined }, held])
}

/**
 * A quick check that two pods have the same shape. Replicas in a snapshot follow each other and share the very same
 * objects, so comparing references is enough.
 */
function sharesAll(a: PodObject, b: PodObject): boolean {
  const isShared = (key: string) =>
    key === 'nodeName' ? key in b.spec : Reflect.get(a.spec, key) === Reflect.get(b.spec, key)
  const keys = Object.keys(a.spec)
  return (
    a.metadata.labels === b.metadata.labels &&
    a.metadata.namespace === b.metadata.namespace &&
    a.metadata.annotations === b.metadata.annotations &&
    a.metadata.ownerReferences === b.metadata.ownerReferences &&
    a.status?.containerStatuses === b.status?.containerStatuses &&
    a.status?.initContainerStatuses === b.status?.initContainerStatuses &&
    a.status?.resourceClaimStatuses === b.status?.resourceClaimStatuses &&
    pendingResizeOf(a) === pendingResizeOf(b) &&
    keys.length === Object.keys(b.spec).length &&
    keys.every(isShared)
  )
}
