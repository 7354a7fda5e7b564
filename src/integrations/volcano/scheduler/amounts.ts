import type { Pod } from '../../../cluster/pod.js'
import { groupBy } from '../../../kube/collections.js'
import type { ResourceList } from '../../../kube/objects/pod.js'
import { amountOf } from '../../../kube/quantity.js'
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

  /** For each resource, the amount by which this sum exceeds `other`, or 0. */
  beyond(other: Amounts): ResourceSum {
    return new ResourceSum(
      [...this].map(([resource, amount]) => [resource, Math.max(0, amount - (other.get(resource) ?? 0))]),
    )
  }
}

export function totalRequestsOf(pods: readonly Pod[]): ResourceSum {
  const sum = new ResourceSum([[POD_COUNT, pods.length]])
  for (const [{ requests }, alike] of groupBy(pods, ({ shape }) => shape.demands)) sum.add(requests, alike.length)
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
