import { getOrCreate } from '../kube/collections.js'
import { controllerOf } from '../kube/objects/meta.js'
import { type Container, isSidecar, type PodObject, type PodSpec, type ResourceList } from '../kube/objects/pod.js'
import { toNanos } from '../kube/quantity.js'
import { PodShape } from './pod-shape.js'
import type { ObjectStore } from './store.js'

function largest(lists: (ResourceList | undefined)[]): ResourceList {
  const entries = lists.flatMap((list) => Object.entries(list ?? {}))
  return Object.fromEntries(entries.sort(([, a], [, b]) => Number(toNanos(a) - toNanos(b))))
}

/** While a pod is being resized in place, the scheduler counts the larger of what it asks for and what it holds. */
function withHeldResources(spec: PodSpec, { status }: PodObject): PodSpec {
  const statuses = [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])]
  if (!statuses.some((each) => each.resources)) return spec
  const infeasible = status?.conditions?.some(
    ({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible',
  )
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

/** Gives the pods of a dump their shapes, so that equal pods share one. */
export class StoredShapes {
  readonly #objects: ObjectStore
  /** One shape for each spec, from which those with other labels or owners take their demands. */
  readonly #bySpec = new Map<string, { first: PodShape; byMetadata: Map<string, PodShape> }>()

  constructor(objects: ObjectStore) {
    this.#objects = objects
  }

  of(object: PodObject): PodShape {
    const { namespace = 'default', labels = {}, annotations, name } = object.metadata
    const claims = (object.status?.resourceClaimStatuses ?? []).map((claim) => [claim.name, claim.resourceClaimName])
    const ownsClaims = claims.length > 0 || object.spec.volumes?.some((volume) => volume.ephemeral)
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
    const { priority, priorityClassName = '' } = object.spec
    // Only a dump that was written by hand lacks the number.
    const resolved = priority ?? this.#objects.get('PriorityClass', priorityClassName)?.value
    return withHeldResources({ ...object.spec, nodeName: undefined, priority: resolved }, object)
  }
}

function specKey({ spec, status }: PodObject): string {
  const resize = status?.conditions?.find(({ type }) => type === 'PodResizePending')?.reason
  return JSON.stringify([
    { ...spec, nodeName: undefined },
    status?.containerStatuses,
    status?.initContainerStatuses,
    resize,
  ])
}
