import { own, sumOf } from '../../kube/collections.js'
import type { Container, PodSpec, ResourceList } from '../../kube/objects/pod.js'
import type { LimitRangeObject } from '../../kube/objects/policy.js'
import { amountOf, formatAmount } from '../../kube/quantity.js'
import { policyFor, RESOURCES, type Resource, recommendationFor, type VpaObject } from './objects.js'

// The requests and limits that the admission controller gives a pod. As upstream, an amount of 0 stands for none.

interface Bounds {
  readonly min: number
  readonly max: number
}

/** One resource of one container: what the pod came with, and the request that it is to get. */
interface Sizing {
  readonly container: Container
  readonly request: number
  readonly limit: number
  readonly target: number
}

function amountIn(list: ResourceList | undefined, resource: Resource): number {
  return amountOf(resource, own(list, resource) ?? 0)
}

/** `amount * to / from` in whole units. Products of byte counts are past what a number holds exactly. */
function scaled(amount: number, from: number, to: number, round: 'down' | 'up' = 'down'): number {
  if (![amount, from, to].every(Number.isFinite) || from === 0) return amount
  const divisor = BigInt(from)
  return Number((BigInt(amount) * BigInt(to) + (round === 'up' ? divisor - 1n : 0n)) / divisor)
}

function within(amount: number, { min, max }: Bounds): number {
  return Math.min(Math.max(amount, min), max || Number.POSITIVE_INFINITY)
}

/** The tightest bounds of a namespace's LimitRanges. */
function boundsOf(ranges: readonly LimitRangeObject[], type: string, resource: Resource): Bounds {
  const items = ranges.flatMap(({ spec }) => spec?.limits ?? []).filter((item) => item.type === type)
  const maxima = items.map(({ max }) => amountIn(max, resource)).filter(Boolean)
  return {
    min: Math.max(0, ...items.map(({ min }) => amountIn(min, resource))),
    max: maxima.length > 0 ? Math.min(...maxima) : 0,
  }
}

/** The limit that keeps its proportion to the request. */
function limitFor({ request, limit }: Sizing, target: number): number {
  return limit === 0 ? 0 : request === 0 ? target : scaled(limit, request, target)
}

/** The request at which the proportional limit reaches a bound. */
function requestAt({ request, limit }: Sizing, bound: number): number {
  return limit === 0 ? 0 : request === 0 ? bound : scaled(request, limit, bound)
}

/** Scales all targets alike, so that the pod's requests reach the minimum and its limits stay below the maximum. */
function withinPodBounds(all: readonly Sizing[], { min, max }: Bounds): Sizing[] {
  const requests = sumOf(all, ({ target }) => target)
  const limits = sumOf(all, (each) => limitFor(each, each.target))
  const scaleAll = (from: number, to: number, round?: 'up') =>
    all.map((each) => ({ ...each, target: scaled(each.target, from, to, round) }))
  if (limits === 0) return [...all]
  if (requests < min) return scaleAll(requests, min, 'up')
  if (max > 0 && limits > max) return scaleAll(limits, max)
  return limits < min ? scaleAll(limits, min) : [...all]
}

function resize(sizing: Sizing, resource: Resource, vpa: VpaObject, { min, max }: Bounds): void {
  const { container, limit } = sizing
  const { minAllowed, maxAllowed, controlledValues } = policyFor(vpa, container.name)
  const inRange = within(sizing.target, { min: Math.max(min, requestAt(sizing, min)), max: requestAt(sizing, max) })
  // The policy comes last, so it can put a pod outside its LimitRange.
  const allowed = within(inRange, { min: amountIn(minAllowed, resource), max: amountIn(maxAllowed, resource) })
  const keepsLimit = controlledValues === 'RequestsOnly'
  const request = keepsLimit ? within(allowed, { min: 0, max: limit }) : allowed
  const { requests, limits } = container.resources ?? {}
  container.resources = {
    ...container.resources,
    requests: { ...requests, [resource]: formatAmount(resource, request) },
  }
  if (keepsLimit || limit === 0) return
  container.resources.limits = { ...limits, [resource]: formatAmount(resource, limitFor(sizing, request)) }
}

/** Gives a new pod's containers the recommendation, in place. Init containers keep what they have. */
export function applyRecommendation(spec: PodSpec, vpa: VpaObject, ranges: readonly LimitRangeObject[]): void {
  for (const resource of RESOURCES) {
    const targetOf = ({ name }: Container) => amountIn(recommendationFor(vpa, name, resource)?.target, resource)
    const sizings = (spec.containers ?? []).map((container): Sizing => {
      const request = amountIn(container.resources?.requests, resource)
      const limit = amountIn(container.resources?.limits, resource)
      return { container, request, limit, target: targetOf(container) || request }
    })
    for (const sizing of withinPodBounds(sizings, boundsOf(ranges, 'Pod', resource))) {
      const isScaled = sizing.target !== sizing.request
      if (isScaled || targetOf(sizing.container) > 0)
        resize(sizing, resource, vpa, boundsOf(ranges, 'Container', resource))
    }
  }
}
