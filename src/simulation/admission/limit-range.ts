import { own } from '../../kube/collections.js'
import { allContainers, type PodSpec, type ResourceList } from '../../kube/objects/pod.js'
import type { LimitRangeItem, LimitRangeObject } from '../../kube/objects/policy.js'
import type { VolumeClaimObject } from '../../kube/objects/storage.js'
import { amountOf, formatAmount, type Quantity, toMillis } from '../../kube/quantity.js'
import { type Amounts, podLimits, podRequests } from '../../kube/requests.js'

// The LimitRanger admission plugin: the default requests and limits of pods, and the bounds on pods and claims.

function itemsOfType(range: LimitRangeObject, type: string): LimitRangeItem[] {
  return (range.spec?.limits ?? []).filter((item) => item.type === type)
}

/** Merges resource lists. Of two amounts for one resource, the later wins. */
function merged(lists: readonly (ResourceList | undefined)[]): ResourceList {
  return Object.assign({}, ...lists)
}

export function applyLimitRangeDefaults(spec: PodSpec, ranges: readonly LimitRangeObject[]): void {
  for (const range of ranges) {
    // The default limit falls back to `max`. The default request falls back to that limit, and then to `min`.
    const items = itemsOfType(range, 'Container')
    const limits = merged(items.flatMap((item) => [item.max, item.default]))
    const requests = merged(items.flatMap((item) => [item.min, item.max, item.default, item.defaultRequest]))
    for (const container of items.length > 0 ? allContainers(spec) : []) {
      const written = container.resources
      container.resources = {
        ...written,
        limits: { ...limits, ...written?.limits },
        requests: { ...requests, ...written?.requests },
      }
    }
  }
}

export function wouldGainDefaults(spec: PodSpec, ranges: readonly LimitRangeObject[]): boolean {
  if (ranges.length === 0) return false
  const countAmounts = (of: PodSpec) =>
    allContainers(of)
      .flatMap(({ resources }) => [resources?.requests, resources?.limits])
      .flatMap((list) => Object.keys(list ?? {})).length
  const defaulted = structuredClone(spec)
  applyLimitRangeDefaults(defaulted, ranges)
  return countAmounts(defaulted) > countAmounts(spec)
}

function amountsOf(list: ResourceList = {}): Amounts {
  return new Map(Object.entries(list).map(([resource, quantity]) => [resource, amountOf(resource, quantity)]))
}

function violation(item: LimitRangeItem, requests: Amounts, limits: Amounts): string | undefined {
  for (const resource of Object.keys({ ...item.min, ...item.max, ...item.maxLimitRequestRatio })) {
    const [request, limit] = [requests.get(resource), limits.get(resource)]
    const [min, max, ratio] = [item.min, item.max, item.maxLimitRequestRatio].map((list) => own(list, resource))
    const found = (side: string, amount: number | undefined) =>
      amount === undefined ? `it has no ${side}` : `its ${side} is ${formatAmount(resource, amount)}`

    if (min !== undefined && (request ?? -1) < amountOf(resource, min)) {
      return `must request at least ${min} ${resource}, but ${found('request', request)}`
    }
    if (min !== undefined && limit !== undefined && limit < amountOf(resource, min)) {
      return `must be limited to at least ${min} ${resource}, but ${found('limit', limit)}`
    }
    if (max !== undefined && (limit === undefined || limit > amountOf(resource, max))) {
      return `must be limited to at most ${max} ${resource}, but ${found('limit', limit)}`
    }
    if (max !== undefined && (request ?? 0) > amountOf(resource, max)) {
      return `may request at most ${max} ${resource}, but ${found('request', request)}`
    }
    if (ratio !== undefined && (!request || !limit || (limit / request) * 1000 > toMillis(ratio))) {
      return `may have a ${resource} limit of at most ${ratio} times its request, but ${found('request', request)} and ${found('limit', limit)}`
    }
  }
  return undefined
}

export function limitRangeViolation(spec: PodSpec, ranges: readonly LimitRangeObject[]): string | undefined {
  for (const range of ranges) {
    const describe = (who: string, problem: string) => `LimitRange ${range.metadata.name}: ${who} ${problem}`
    for (const item of itemsOfType(range, 'Container')) {
      for (const { name, resources } of allContainers(spec)) {
        const problem = violation(item, amountsOf(resources?.requests), amountsOf(resources?.limits))
        if (problem) return describe(`container ${name}`, problem)
      }
    }
    for (const item of itemsOfType(range, 'Pod')) {
      const bare = { ...spec, overhead: undefined }
      const problem = violation(item, podRequests(bare), podLimits(bare))
      if (problem) return describe('the pod', problem)
    }
  }
  return undefined
}

/** A claim is bounded by its request alone. */
export function claimLimitViolation(
  { spec }: VolumeClaimObject,
  ranges: readonly LimitRangeObject[],
): string | undefined {
  const request = spec?.resources?.requests?.storage ?? 0
  const exceeds = (a: Quantity, b: Quantity) => amountOf('storage', a) > amountOf('storage', b)
  for (const range of ranges) {
    for (const { min: { storage: min = request } = {}, max: { storage: max = request } = {} } of itemsOfType(
      range,
      'PersistentVolumeClaim',
    )) {
      const bound = exceeds(min, request)
        ? `must request at least ${min}`
        : exceeds(request, max) && `may request at most ${max}`
      if (bound)
        return `LimitRange ${range.metadata.name}: a PersistentVolumeClaim ${bound} storage, but its request is ${request}`
    }
  }
  return undefined
}
