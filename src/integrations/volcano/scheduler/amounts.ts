import type { Pod } from '../../../cluster/pod.js'
import type { ResourceList } from '../../../kube/objects/pod.js'
import { amountOf, describeAmount } from '../../../kube/quantity.js'
import { type Amounts, isExtendedResource, isHugePages } from '../../../kube/requests.js'

// Resource arithmetic for Volcano's scheduler.

/** The resource that counts pods. It affects the order of queues and jobs, but no limit on it is enforced. */
export const POD_COUNT = 'pods'

/** A sum of amounts, in which an absent resource counts as 0. */
export class ResourceSum extends Map<string, number> {
  of(resource: string): number {
    return this.get(resource) ?? 0
  }

  add(amounts: Iterable<readonly [string, number]>, times = 1): this {
    for (const [resource, amount] of amounts) this.set(resource, this.of(resource) + times * amount)
    return this
  }

  /** Adds a pod's requests, and counts the pod. */
  addPod({ shape }: Pod, times: number): this {
    return this.add(shape.demands.requests, times).set(POD_COUNT, this.of(POD_COUNT) + times)
  }

  equals(other: ResourceSum): boolean {
    const hasAll = (a: ResourceSum, b: ResourceSum) => [...a].every(([resource, amount]) => amount === b.of(resource))
    return hasAll(this, other) && hasAll(other, this)
  }

  /** For each resource, the lesser of this sum and `other`. */
  upTo(other: ResourceSum): ResourceSum {
    const lesser = new ResourceSum()
    for (const [resource, amount] of this) lesser.set(resource, Math.min(amount, other.of(resource)))
    return lesser
  }

  /** For each resource, the amount by which this sum exceeds `other`, or 0. */
  beyond(other: Amounts): ResourceSum {
    const excess = new ResourceSum()
    for (const [resource, amount] of this) excess.set(resource, Math.max(0, amount - (other.get(resource) ?? 0)))
    return excess
  }
}

export function totalRequestsOf(pods: readonly Pod[]): ResourceSum {
  const sum = new ResourceSum()
  for (const pod of pods) sum.addPod(pod, 1)
  return sum
}

/** Parses a resource list. As in Volcano, quota names such as `requests.cpu` and `count/pods` are ignored. */
export function amountsIn(list: ResourceList = {}): ResourceSum {
  const isResource = (name: string) =>
    /^(cpu|memory|ephemeral-storage|pods)$/.test(name) ||
    isHugePages(name) ||
    (isExtendedResource(name) && !name.startsWith('count/'))
  const resources = Object.entries(list).filter(([name]) => isResource(name))
  return new ResourceSum(resources.map(([name, quantity]) => [name, amountOf(name, quantity)]))
}

/** The amounts that are checked against limits: those above 0, except the pod count. */
export function askedFor(amounts: Amounts): [string, number][] {
  return [...amounts].filter(([resource, amount]) => amount > 0 && resource !== POD_COUNT)
}

/** Whether an amount is above a limit, with a tolerance for rounding, since limits are computed by division. */
export function exceeds(amount: number, limit: number): boolean {
  return amount > limit * (1 + 1e-12)
}

/** Formats an amount, rounded, since shares and overcommitted totals have fractions. */
export function describeRounded(resource: string, value: number): string {
  const isCounted = resource !== 'cpu' && value < 1024
  return describeAmount(resource, isCounted ? Number(value.toFixed(2)) : Math.round(value))
}
