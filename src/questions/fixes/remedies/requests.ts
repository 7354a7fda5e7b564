import { own } from '../../../kube/collections.js'
import type { Container, PodSpec } from '../../../kube/objects/pod.js'
import { amountOf, formatAmount, isMeasuredInBytes } from '../../../kube/quantity.js'
import { isExtendedResource, isHugePages, podRequests } from '../../../kube/requests.js'
import type { FieldPath } from '../../../kube/source.js'
import type { Cause } from '../../../scheduler/causes.js'
import { type Edit, remove, set } from '../edits.js'
import { COST, dial, type Remedy } from '../remedy.js'
import type { Site } from '../site.js'

type Holder = Pick<Container, 'resources'>

/** For many replicas an amount is searched for: among about this many, down to this share of what was asked. */
const AMOUNTS_TRIED = 100
const SMALLEST_SHARE = 0.1

/** The smallest amount worth writing. */
function grainOf(resource: string): number {
  if (isHugePages(resource)) return amountOf(resource, resource.slice('hugepages-'.length))
  return isMeasuredInBytes(resource) ? 2 ** 20 : 1
}

function requestOf({ resources }: Holder, resource: string): number {
  return amountOf(resource, own(resources?.requests, resource) ?? 0)
}

/** The parts of the admitted spec that the user wrote, each with its path. A webhook may have added others. */
function writtenHolders({ draft, spec, shape }: Site): Map<Holder, FieldPath> {
  const containers = (['initContainers', 'containers'] as const).flatMap((list) =>
    draft.itemsOf(...spec, list).flatMap((path) => {
      const container = shape.spec[list]?.find(({ name }) => name === draft.at(...path, 'name'))
      return container ? [[container, path] as const] : []
    }),
  )
  return new Map<Holder, FieldPath>([[shape.spec, spec], ...containers])
}

/** The highest ceiling on each container's request that keeps their total within `total`. */
function ceilingFor(spec: PodSpec, editable: Map<Holder, unknown>, resource: string, total: number): number {
  const grain = grainOf(resource)
  const fitsUnder = (ceiling: number) => {
    const capped = (container: Container) => {
      const amount = Math.min(requestOf(container, resource), editable.has(container) ? ceiling : Infinity)
      return { ...container, resources: { requests: { [resource]: formatAmount(resource, amount) } } }
    }
    const parts = { containers: spec.containers?.map(capped), initContainers: spec.initContainers?.map(capped) }
    return (podRequests(parts).get(resource) ?? 0) <= total
  }
  let [fitting, tooHigh] = [0, Math.floor(total / grain) + 1]
  while (tooHigh - fitting > 1) {
    const middle = Math.floor((fitting + tooHigh) / 2)
    if (fitsUnder(middle * grain)) fitting = middle
    else tooHigh = middle
  }
  return fitting * grain
}

/** What cannot be overcommitted has its limit for a request, so the two move together. Other limits stay. */
function editsFor({ draft }: Site, holder: FieldPath, resource: string, amount: number): Edit[] {
  const at = (side: string) => [...holder, 'resources', side, resource]
  const quantity = formatAmount(resource, amount)
  if (!isExtendedResource(resource) && !isHugePages(resource)) return [set(at('requests'), quantity)]
  const written = [at('requests'), at('limits')].filter((path) => draft.at(...path) !== undefined)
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
function lowerTo(site: Site, resource: string, requested: number, total: number): Remedy {
  const { spec } = site.shape
  const holders = writtenHolders(site)
  const grain = grainOf(resource)
  const room = Math.max(0, total - amountOf(resource, own(spec.overhead, resource) ?? 0))
  const ceiling = ceilingFor(spec, holders, resource, room)
  const edits = [...holders].flatMap(([holder, path]) => {
    const most = holder === spec ? room - (room % grain) : ceiling
    return requestOf(holder, resource) > most ? editsFor(site, path, resource, most) : []
  })
  const amount = Math.max(0, total - (total % grain))
  const topic = `request ${resource}`
  const from = site.draft.earlierRemedy(site.spec, topic)?.from ?? requested
  const change = `from ${formatAmount(resource, from)} to ${formatAmount(resource, amount)}`
  const description = {
    topic,
    from,
    summary: amount === 0 ? `request no ${resource}` : `lower the pod's ${resource} request ${change}`,
    givesUp: consequenceOf(resource, amount),
    cost: ceiling === 0 ? COST.drastic : COST.amount + COST.requestShare * (1 - amount / from),
  }
  return site.draft.remedy(description, ...edits)
}

/** A round step that divides the amount into no more than `AMOUNTS_TRIED` parts. */
function stepFor(resource: string, requested: number): number {
  const base = isMeasuredInBytes(resource) ? 2 : 10
  let step = grainOf(resource)
  while (step * AMOUNTS_TRIED < requested) step *= base
  return step
}

export function requestRemedies(site: Site, shortage: Extract<Cause, { type: 'shortage' }>): Remedy[] {
  const { resource, requested, free, allocatable } = shortage
  if (resource === 'pods') return []
  const lower = (total: number) => lowerTo(site, resource, requested, total)
  const step = stepFor(resource, requested)
  const mildest = (Math.ceil(Math.min(requested, allocatable + 1) / step) - 1) * step
  const furthest = Math.max(step, Math.min(requested, allocatable) * SMALLEST_SHARE)
  const searched = site.wanted > 1 && mildest >= furthest ? [dial(mildest, furthest, lower, step)] : []
  return [...searched, lower(free)].filter(({ patch }) => patch?.edits.length)
}
