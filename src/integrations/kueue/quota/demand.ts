import { distinct, getOrCreate, groupBy, sumOf, type WeakCache } from '../../../kube/collections.js'
import { asksForTopology, flavorMismatch, podSetGroupOf } from '../topology/request.js'
import type { Account } from './account.js'
import type { ClusterQueue, ResourceGroup } from './cluster-queue.js'
import { type Flavor, nodeMismatch } from './flavor.js'
import type { QuotaPodSet, QuotaWorkload } from './workload.js'

/** A flavor as one way to meet a need. */
export interface Option {
  readonly flavor: Flavor
  /** In the order of the need's resources. */
  readonly accounts: readonly Account[]
  /** Why the pods cannot use the flavor, whatever its quota. */
  readonly mismatch: string | undefined
}

/** What one pod set, or one group of them, asks of one resource group. One flavor must meet it all. */
export interface Need {
  /** Positions in the workload's pod sets. */
  readonly podSets: readonly number[]
  readonly resources: readonly string[]
  /** By resource, at the pod sets' full and least counts. */
  readonly amounts: readonly number[]
  readonly least: readonly number[]
  readonly options: readonly Option[]
}

/** What a workload asks of its queue, as far as that does not depend on what is in use. */
export interface Demand {
  readonly queue: ClusterQueue
  readonly needs: readonly Need[]
  /** The requested resources that no resource group covers. */
  readonly uncovered: readonly string[]
}

function requestsOf({ quotaRequests, requests }: QuotaPodSet) {
  return quotaRequests ?? requests
}

/** What one pod is charged. `undefined` if it needs no flavor for the resource, which a request of 0 does. */
export function chargeOf(podSet: QuotaPodSet, resource: string): number | undefined {
  return resource === 'pods' ? 1 : requestsOf(podSet).get(resource)
}

export function leastCountOf({ count, minCount = count }: QuotaPodSet): number {
  return Math.min(count, minCount)
}

export function amountsAt(
  { podSets, resources }: Pick<Need, 'podSets' | 'resources'>,
  workload: QuotaWorkload,
  counts: readonly number[],
): number[] {
  return resources.map((resource) =>
    sumOf(podSets, (at) => (chargeOf(workload.podSets[at] as QuotaPodSet, resource) ?? 0) * (counts[at] ?? 0)),
  )
}

export function needsTopology({ annotations }: QuotaPodSet, queue: ClusterQueue): boolean {
  return queue.hasOnlyTopologyFlavors || asksForTopology(annotations)
}

function mismatchOf(podSet: QuotaPodSet, flavor: Flavor, group: ResourceGroup, queue: ClusterQueue) {
  // A group that only counts, such as one of `pods` or of credits, needs no topology of its own.
  const onlyCounts = !flavor.topology && !group.resources.some((resource) => podSet.requests.has(resource))
  const ofTopology = onlyCounts ? undefined : flavorMismatch(podSet, flavor, queue.hasOnlyTopologyFlavors)
  return ofTopology ?? nodeMismatch(podSet.spec, flavor)
}

export function demandOf(workload: QuotaWorkload, queue: ClusterQueue, ignoresUndeclared = false): Demand {
  const all = workload.podSets
  const [full, least] = [all.map(({ count }) => count), all.map(leastCountOf)]
  const together = groupBy(all.entries(), ([at, podSet]) => podSetGroupOf(podSet) ?? at)
  const needs = [...together.values()].flatMap((members) => {
    const podSets = members.map(([at]) => at)
    return queue.groups.flatMap((group): Need[] => {
      const resources = group.resources.filter((each) => members.some(([, set]) => chargeOf(set, each) !== undefined))
      if (resources.length === 0) return []
      const options = group.flavors.map((flavor) => ({
        flavor,
        accounts: resources.map((resource) => queue.account(flavor.name, resource)),
        mismatch: members.map(([, podSet]) => mismatchOf(podSet, flavor, group, queue)).find(Boolean),
      }))
      const at = (counts: readonly number[]) => amountsAt({ podSets, resources }, workload, counts)
      return [{ podSets, resources, amounts: at(full), least: at(least), options }]
    })
  })
  const requested = all.flatMap((podSet) => [...requestsOf(podSet)].filter(([, amount]) => amount * podSet.count > 0))
  const uncovered = distinct(requested.map(([resource]) => resource)).filter(
    (resource) => !ignoresUndeclared && !queue.groups.some(({ resources }) => resources.includes(resource)),
  )
  return { queue, needs, uncovered }
}

/** Whether `a` asks for the same kinds of thing as `b`, can do with no more of any, and suits every flavor that `b` does. */
export function asksNoMore(a: Demand, b: Demand): boolean {
  const isWithin = ({ least, options }: Need, other: Need | undefined) =>
    least.length === other?.least.length &&
    least.every((amount, at) => amount <= (other.least[at] ?? 0)) &&
    options.length === other.options.length &&
    options.every(({ accounts, mismatch }, at) => {
      const others = other.options[at] as Option
      return (!mismatch || others.mismatch) && accounts.every((account, each) => account === others.accounts[each])
    })
  return a.needs.every((need, at) => isWithin(need, b.needs[at]))
}

const LIKENESSES: WeakCache<QuotaWorkload, string> = new WeakMap()

/** Equal for workloads that fare alike in admission, and differ only in age. */
export function likenessOf(workload: QuotaWorkload): string {
  return getOrCreate(LIKENESSES, workload, () => describe(workload))
}

function describe({ queue, priority, podSets }: QuotaWorkload): string {
  const sets = podSets.map(({ name, count, minCount, requests, quotaRequests = [], spec, annotations = {} }) => [
    [name, count, minCount, ...requests],
    [...quotaRequests],
    [spec.nodeSelector, spec.affinity?.nodeAffinity, spec.tolerations],
    Object.entries(annotations).filter(([key]) => key.startsWith('kueue.x-k8s.io/podset-')),
  ])
  return JSON.stringify([queue, priority, sets])
}
