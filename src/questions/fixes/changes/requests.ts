import { own } from '../../../kube/collections.js'
import { allContainers, type Container, type PodSpec } from '../../../kube/objects/pod.js'
import { amountOf, formatAmount, isMeasuredInBytes } from '../../../kube/quantity.js'
import { isExtendedResource, isHugePages, podRequests } from '../../../kube/requests.js'
import { valueAt } from '../../../kube/shape-check.js'
import type { FieldPath } from '../../../kube/source.js'
import type { Cause } from '../../../scheduler/causes.js'
import { set } from '../edits.js'
import { adjustableChange, COST, type FixChange, leastKeptOf, withheld } from '../fix-change.js'
import type { PatchTarget } from '../trial-context.js'

/** A container or a pod spec. Either can have `resources`. */
type ResourceHolder = Pick<Container, 'resources'>

/** For many replicas, the search covers about so many amounts. */
const AMOUNTS_TRIED = 100

/** The unit to which a new request is rounded down. */
function unitOf(resource: string): number {
  return isMeasuredInBytes(resource) ? 2 ** 20 : 1
}

function requestOf({ resources }: ResourceHolder, resource: string): number {
  return amountOf(resource, own(resources?.requests, resource) ?? 0)
}

/**
 * The pod spec and the containers whose request the user can set, each with the request's path. Containers that a
 * webhook added are left out.
 */
function writtenHolders({ template, shape }: PatchTarget, resource: string): Map<ResourceHolder, FieldPath> {
  const holders = [['spec'], ...template.containerPaths].map(
    (path) => [valueAt(shape, path) as ResourceHolder, [...path, 'resources', 'requests', resource]] as const,
  )
  return new Map(holders.filter(([, path]) => template.canSet(...path)))
}

/** The highest ceiling on each container's request that keeps their total within `total`. */
function ceilingFor(spec: PodSpec, editable: Map<ResourceHolder, unknown>, resource: string, total: number): number {
  const unit = unitOf(resource)
  const fitsUnder = (ceiling: number) => {
    const capped = (container: Container) => {
      const amount = Math.min(requestOf(container, resource), editable.has(container) ? ceiling : Infinity)
      return { ...container, resources: { requests: { [resource]: formatAmount(resource, amount) } } }
    }
    const parts = { containers: spec.containers?.map(capped), initContainers: spec.initContainers?.map(capped) }
    return (podRequests(parts).get(resource) ?? 0) <= total
  }
  let [fitting, tooHigh] = [0, Math.floor(total / unit) + 1]
  while (tooHigh - fitting > 1) {
    const middle = Math.floor((fitting + tooHigh) / 2)
    if (fitsUnder(middle * unit)) fitting = middle
    else tooHigh = middle
  }
  return fitting * unit
}

function consequenceOf(resource: string): string {
  return resource === 'cpu'
    ? 'pods are then sure of less CPU when their node is busy'
    : `pods that use more ${resource} than they request are then evicted first`
}

/** Lowers the largest requests first, until the pod asks for at most `total`. */
function lowerTo(target: PatchTarget, resource: string, requested: number, total: number): FixChange {
  const { spec } = target.shape
  const holders = writtenHolders(target, resource)
  const unit = unitOf(resource)
  const room = Math.max(0, total - amountOf(resource, own(spec.overhead, resource) ?? 0))
  const ceiling = ceilingFor(spec, holders, resource, room)
  const mostFor = (holder: ResourceHolder) => (holder === spec ? room - (room % unit) : ceiling)
  const lowered = [...holders].filter(([holder]) => requestOf(holder, resource) > mostFor(holder))
  const edits = lowered.map(([holder, path]) => set(path, formatAmount(resource, mostFor(holder))))
  const amount = Math.max(0, total - (total % unit))
  const topic = `request ${resource}`
  const from = target.template.earlierChange(topic)?.from ?? requested
  const starves =
    amount < leastKeptOf(from) || lowered.some(([holder]) => mostFor(holder) < leastKeptOf(requestOf(holder, resource)))
  const wasGuaranteed = allContainers(spec).every((container) =>
    ['cpu', 'memory'].every((each) => {
      const limit = own(container.resources?.limits, each)
      return limit !== undefined && amountOf(each, limit) === requestOf(container, each)
    }),
  )
  const tradeoff = starves
    ? { givesUp: 'less than half of a request would starve the pod', cost: COST.never }
    : {
        givesUp:
          consequenceOf(resource) +
          (wasGuaranteed && resource !== 'ephemeral-storage' ? ', and lose the QoS class Guaranteed' : ''),
        cost: COST.request + COST.share * (1 - amount / from),
      }
  const summary = `lower the pod's ${resource} request from ${formatAmount(resource, from)} to ${formatAmount(resource, amount)}`
  return target.template.propose({ topic, from, summary, ...tradeoff }, ...edits)
}

/** A round step that divides the amount into no more than `AMOUNTS_TRIED` parts. */
function stepFor(resource: string, requested: number): number {
  const base = isMeasuredInBytes(resource) ? 2 : 10
  let step = unitOf(resource)
  while (step * AMOUNTS_TRIED < requested) step *= base
  return step
}

export function resourceRequestChanges(
  target: PatchTarget,
  shortage: Extract<Cause, { type: 'shortage' }>,
): FixChange[] {
  const { resource, requested, free, allocatable } = shortage
  if (resource === 'pods') return []
  // A program is set up for its GPUs or huge pages, and does not make do with fewer.
  if (isExtendedResource(resource) || isHugePages(resource))
    return [withheld(`request fewer ${resource}`, 'the pod needs them for its work')]
  const lower = (total: number) => lowerTo(target, resource, requested, total)
  const step = stepFor(resource, requested)
  const first = (Math.ceil(Math.min(requested, allocatable + 1) / step) - 1) * step
  // The pod's own containers have to keep half, and a webhook's sidecars keep all.
  const from = target.template.earlierChange(`request ${resource}`)?.from ?? requested
  let last = Math.ceil(leastKeptOf(from) / step) * step
  while (last <= first && lower(last).cost >= COST.never) last += step
  const searched = target.wanted > 1 && first >= last ? [adjustableChange(first, last, lower, step)] : []
  return [...searched, lower(free)].filter(({ patch }) => patch?.edits.length)
}
