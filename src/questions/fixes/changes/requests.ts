import { own } from '../../../kube/collections.js'
import type { Container, PodSpec } from '../../../kube/objects/pod.js'
import { amountOf, formatAmount, isMeasuredInBytes } from '../../../kube/quantity.js'
import { isExtendedResource, isHugePages, podRequests } from '../../../kube/requests.js'
import type { FieldPath } from '../../../kube/source.js'
import type { Cause } from '../../../scheduler/causes.js'
import { type Edit, remove, set } from '../edits.js'
import { adjustableChange, COST, type FixChange } from '../fix-change.js'
import type { PatchTarget } from '../trial-context.js'

/** A container or a pod spec. Either can have `resources`. */
type ResourceHolder = Pick<Container, 'resources'>

/** For many replicas, the search covers about `AMOUNTS_TRIED` amounts, down to `SMALLEST_SHARE` of the request. */
const AMOUNTS_TRIED = 100
const SMALLEST_SHARE = 0.1

/** The unit to which a new request is rounded down. */
function unitOf(resource: string): number {
  if (isHugePages(resource)) return amountOf(resource, resource.slice('hugepages-'.length))
  return isMeasuredInBytes(resource) ? 2 ** 20 : 1
}

function requestOf({ resources }: ResourceHolder, resource: string): number {
  return amountOf(resource, own(resources?.requests, resource) ?? 0)
}

/**
 * The pod spec and the containers that the user wrote, each with its path. Containers that a webhook added are left
 * out.
 */
function writtenHolders({ patched, spec, shape }: PatchTarget): Map<ResourceHolder, FieldPath> {
  const containers = (['initContainers', 'containers'] as const).flatMap((list) =>
    patched.itemsOf(...spec, list).flatMap((path) => {
      const container = shape.spec[list]?.find(({ name }) => name === patched.at(...path, 'name'))
      return container ? [[container, path] as const] : []
    }),
  )
  return new Map<ResourceHolder, FieldPath>([[shape.spec, spec], ...containers])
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

/**
 * The edits that set one request. For extended resources and huge pages the limit must equal the request, so it is set
 * too. Other limits stay.
 */
function editsFor({ patched }: PatchTarget, holder: FieldPath, resource: string, amount: number): Edit[] {
  const at = (side: string) => [...holder, 'resources', side, resource]
  const quantity = formatAmount(resource, amount)
  if (!isExtendedResource(resource) && !isHugePages(resource)) return [set(at('requests'), quantity)]
  const written = [at('requests'), at('limits')].filter((path) => patched.at(...path) !== undefined)
  return written.map((path) => (amount === 0 ? remove(path) : set(path, quantity)))
}

function consequenceOf(resource: string, amount: number): string {
  if (isExtendedResource(resource) || isHugePages(resource))
    return `pods then get ${amount === 0 ? 'no' : `only ${formatAmount(resource, amount)}`} ${resource}`
  return resource === 'cpu'
    ? 'pods are then sure of less CPU when their node is busy'
    : `pods that use more ${resource} than they request are then evicted first`
}

/** Lowers the largest requests first, until the pod asks for at most `total`. */
function lowerTo(target: PatchTarget, resource: string, requested: number, total: number): FixChange {
  const { spec } = target.shape
  const holders = writtenHolders(target)
  const unit = unitOf(resource)
  const room = Math.max(0, total - amountOf(resource, own(spec.overhead, resource) ?? 0))
  const ceiling = ceilingFor(spec, holders, resource, room)
  const edits = [...holders].flatMap(([holder, path]) => {
    const most = holder === spec ? room - (room % unit) : ceiling
    return requestOf(holder, resource) > most ? editsFor(target, path, resource, most) : []
  })
  const amount = Math.max(0, total - (total % unit))
  const topic = `request ${resource}`
  const from = target.patched.earlierChange(target.spec, topic)?.from ?? requested
  const range = `from ${formatAmount(resource, from)} to ${formatAmount(resource, amount)}`
  const description = {
    topic,
    from,
    summary: amount === 0 ? `request no ${resource}` : `lower the pod's ${resource} request ${range}`,
    givesUp: consequenceOf(resource, amount),
    cost: ceiling === 0 ? COST.drastic : COST.amount + COST.requestShare * (1 - amount / from),
  }
  return target.patched.propose(description, ...edits)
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
  const lower = (total: number) => lowerTo(target, resource, requested, total)
  const step = stepFor(resource, requested)
  const first = (Math.ceil(Math.min(requested, allocatable + 1) / step) - 1) * step
  const last = Math.max(step, Math.min(requested, allocatable) * SMALLEST_SHARE)
  const searched = target.wanted > 1 && first >= last ? [adjustableChange(first, last, lower, step)] : []
  return [...searched, lower(free)].filter(({ patch }) => patch?.edits.length)
}
