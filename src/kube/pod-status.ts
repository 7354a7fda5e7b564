import { type Container, isSidecar, type PodObject, type PodSpec, type ResourceList } from './objects/pod.js'
import { toNanos } from './quantity.js'

// Reads what the real scheduler and kubelet have recorded in a pod's status.

export type PodCondition = NonNullable<NonNullable<PodObject['status']>['conditions']>[number]

/** The `PodScheduled` condition of a pod that has no node. It says why, as of the scheduler's last attempt. */
export function unscheduledCondition({ spec, status }: PodObject): PodCondition | undefined {
  if (spec.nodeName) return undefined
  return status?.conditions?.find((each) => each.type === 'PodScheduled' && each.status === 'False')
}

export function isPendingResize(state: string | undefined): state is 'Deferred' | 'Infeasible' {
  return state === 'Deferred' || state === 'Infeasible'
}

export function resizeCondition({ status }: PodObject): PodCondition | undefined {
  return status?.conditions?.find(({ type }) => type === 'PodResizePending')
}

/** Why the kubelet has not granted an in-place resize. Before 1.33 that was in `status.resize`. */
export function pendingResizeOf(pod: PodObject): 'Deferred' | 'Infeasible' | undefined {
  const state = resizeCondition(pod)?.reason ?? pod.status?.resize
  return isPendingResize(state) ? state : undefined
}

function largest(lists: (ResourceList | undefined)[]): ResourceList {
  const entries = lists.flatMap((list) => Object.entries(list ?? {}))
  return Object.fromEntries(entries.sort(([, a], [, b]) => Number(toNanos(a) - toNanos(b))))
}

/**
 * The spec with the requests that its containers hold, which differ during an in-place resize. With `orAsked`, a
 * container that asks for more than it holds keeps that.
 */
export function withHeldResources(spec: PodSpec, { status }: PodObject, { orAsked = false } = {}): PodSpec {
  const statuses = [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])]
  if (!statuses.some((each) => each.resources)) return spec
  const resized = (container: Container): Container => {
    const held = statuses.find(({ name }) => name === container.name)
    if (!held?.resources) return container
    const asked = orAsked ? container.resources?.requests : undefined
    const requests = largest([held.resources.requests, held.allocatedResources, asked])
    return { ...container, resources: { ...container.resources, requests } }
  }
  return {
    ...spec,
    containers: spec.containers?.map(resized),
    initContainers: spec.initContainers?.map((container) => (isSidecar(container) ? resized(container) : container)),
  }
}
