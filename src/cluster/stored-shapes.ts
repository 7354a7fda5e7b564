import { getOrCreate } from '../kube/collections.js'
import { controllerOf } from '../kube/objects/meta.js'
import {
  type Container,
  hasEphemeralVolume,
  isSidecar,
  type PodObject,
  type PodSpec,
  type ResourceList,
} from '../kube/objects/pod.js'
import { toNanos } from '../kube/quantity.js'
import type { Cluster } from './cluster.js'
import { PodShape } from './pod-shape.js'

function largest(lists: (ResourceList | undefined)[]): ResourceList {
  const entries = lists.flatMap((list) => Object.entries(list ?? {}))
  return Object.fromEntries(entries.sort(([, a], [, b]) => Number(toNanos(a) - toNanos(b))))
}

/** While a pod is being resized in place, the scheduler counts the larger of what it asks for and what it holds. */
function withHeldResources(spec: PodSpec, object: PodObject): PodSpec {
  const { status } = object
  const statuses = [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])]
  if (!statuses.some((each) => each.resources)) return spec
  const infeasible = resizeOf(object) === 'Infeasible'
  const resized = (container: Container): Container => {
    const held = statuses.find(({ name }) => name === container.name)
    if (!held?.resources) return container
    const asked = infeasible ? undefined : container.resources?.requests
    const requests = largest([held.resources.requests, held.allocatedResources, asked])
    return { ...container, resources: { ...container.resources, requests } }
  }
  return {
    ...spec,
    containers: spec.containers?.map(resized),
    initContainers: spec.initContainers?.map((container) => (isSidecar(container) ? resized(container) : container)),
  }
}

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
    return features.has('InPlacePodVerticalScaling') ? withHeldResources(spec, object) : spec
  }
}

function resizeOf({ status }: PodObject): string | undefined {
  return status?.conditions?.find(({ type }) => type === 'PodResizePending')?.reason
}

function specKey(object: PodObject): string {
  const { spec, status } = object
  const held = [status?.containerStatuses, status?.initContainerStatuses, resizeOf(object)]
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
    resizeOf(a) === resizeOf(b) &&
    keys.length === Object.keys(b.spec).length &&
    keys.every(isShared)
  )
}
