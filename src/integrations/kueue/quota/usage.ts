import { addTo, compareText, sumOf } from '../../../kube/collections.js'
import type { QueueUsage, QuotaUsage } from '../../../simulation/queues/queue-system.js'
import { type Account, quotaKey } from './account.js'
import { ClusterQueue } from './cluster-queue.js'
import type { Demand } from './demand.js'
import type { QuotaNode } from './node.js'

/** What waiting workloads ask of their queue, and how many of them. */
export type Waiting = readonly { readonly demand: Demand; readonly count: number }[]

/** By `quotaKey`. A request counts against the first flavor that suits it. */
function requestedBy(waiting: Waiting): Map<string, number> {
  const requested = new Map<string, number>()
  for (const { demand, count } of waiting) {
    for (const { options, amounts } of demand.needs) {
      const { accounts = [] } = options.find(({ mismatch }) => !mismatch) ?? {}
      for (const [at, { key }] of accounts.entries()) addTo(requested, key, count * (amounts[at] ?? 0))
    }
  }
  return requested
}

function borrowedBy({ used, quota, parent }: Account): number {
  return parent ? Math.max(0, used - quota.total) : 0
}

/**
 * Kueue does not say whose quota a borrower uses. Here a cohort's own quota and what its children leave unused give
 * equal parts of themselves, in whole amounts.
 */
function lentByChildren({ children }: QuotaNode, account: Account, lentOutside: number): number[] {
  const accounts = children.map((child) => child.counterpartOf(account))
  const idle = accounts.map((each) => (each ? Math.max(0, each.quota.total - Math.max(each.used, each.quota.kept)) : 0))
  let supply = account.quota.nominal + sumOf(idle, (amount) => amount)
  let taken = Math.min(supply, lentOutside + sumOf(accounts, (each) => (each ? borrowedBy(each) : 0)))
  return idle.map((amount) => {
    const lent = amount && Math.min(amount, Math.round((taken * amount) / supply))
    supply -= amount
    taken -= lent
    return lent
  })
}

/** `lent` is what the node lends, by `quotaKey`. */
export function usageOfTree(
  node: QuotaNode,
  waitingIn: (queue: ClusterQueue) => Waiting,
  lent: ReadonlyMap<string, number> = new Map(),
): QueueUsage {
  const accounts = node.resources.flatMap((each) => each.accounts)
  const lentBelow = accounts.map((account) => lentByChildren(node, account, lent.get(account.key) ?? 0))
  const children = node.children.map((child, position) =>
    usageOfTree(child, waitingIn, new Map(accounts.map(({ key }, at) => [key, lentBelow[at]?.[position] ?? 0]))),
  )
  const queue = node instanceof ClusterQueue ? node : undefined
  const waiting = queue ? waitingIn(queue) : []
  const requested = requestedBy(waiting)
  const deservedBelow = new Map<string, number>()
  for (const below of children.flatMap((child) => child.resources)) {
    const key = quotaKey(below.flavor ?? '', below.resource)
    addTo(requested, key, below.waiting)
    addTo(deservedBelow, key, below.deserved)
  }
  const resources = accounts.map((account): QuotaUsage => {
    const { key, quota, parent } = account
    const { flavor, resource, nominal, borrowingLimit } = quota
    const deserved = nominal + (deservedBelow.get(key) ?? 0)
    return {
      flavor,
      resource,
      deserved,
      used: account.heldUpTo(Infinity),
      borrowed: borrowedBy(account),
      lent: lent.get(key) ?? 0,
      waiting: requested.get(key) ?? 0,
      limit: parent && borrowingLimit < Infinity ? deserved + borrowingLimit : undefined,
    }
  })
  return {
    kind: queue ? 'ClusterQueue' : 'Cohort',
    name: node.name,
    inactive: queue?.inactive,
    admittedJobs: (queue?.holders.length ?? 0) + sumOf(children, (child) => child.admittedJobs),
    waitingJobs: sumOf(waiting, ({ count }) => count) + sumOf(children, (child) => child.waitingJobs),
    resources: resources.sort((a, b) => compareText(a.flavor ?? '', b.flavor ?? '')),
    children,
  }
}
