import { getOrCreate, sumOf } from '../../../../kube/collections.js'
import { dominantShare } from '../../../../kube/requests.js'
import { askedFor, describeRounded, exceeds, ResourceSum } from '../amounts.js'
import type { QueueInfo } from '../cache/queue-info.js'
import { admissionLimit, type Ceilings, flatCeilings, whyClosed } from './ceilings.js'
import type { PluginMaker } from './plugin.js'

/** A queue's claim on one resource. */
interface Bid {
  readonly weight: number
  readonly guarantee: number
  /** The lesser of its ceiling and its demand. */
  readonly most: number
  deserved: number
}

/** Divides a resource by weight, within each queue's ceiling, demand and guarantee, until no queue can take more. */
function shareOut(total: number, bids: readonly Bid[]): void {
  const isPlentiful = sumOf(bids, ({ most, guarantee }) => Math.max(most, guarantee)) <= total
  if (isPlentiful) for (const bid of bids) bid.deserved = Math.max(bid.most, bid.guarantee)
  for (let unsatisfied = isPlentiful ? [] : bids; unsatisfied.length > 0; ) {
    const left = Math.max(0, total - sumOf(bids, ({ deserved }) => deserved))
    const weights = sumOf(unsatisfied, ({ weight }) => weight)
    for (const bid of unsatisfied)
      bid.deserved = Math.max(Math.min(bid.deserved + (left * bid.weight) / weights, bid.most), bid.guarantee)
    const stillUnsatisfied = unsatisfied.filter(({ deserved, most }) => deserved < most)
    if (stillUnsatisfied.length === unsatisfied.length) return
    unsatisfied = stillUnsatisfied
  }
}

function sharesOf(queues: readonly QueueInfo[], ceilings: Ceilings, totalOf: (resource: string) => number) {
  const shares = queues.map(({ guarantee }) => new ResourceSum(guarantee.size > 0 ? guarantee : undefined))
  const resources = new Set<string>()
  for (const { demand } of queues) for (const resource of demand.keys()) resources.add(resource)
  for (const resource of resources) {
    const bids = queues.map((queue) => ({
      weight: queue.weight,
      guarantee: queue.guarantee.of(resource),
      most: Math.min(ceilings.of(queue, resource), queue.demand.of(resource)),
      deserved: 0,
    }))
    shareOut(totalOf(resource), bids)
    for (let each = 0; each < bids.length; each++) shares[each]?.set(resource, bids[each]?.deserved ?? 0)
  }
  return new Map(queues.map((queue, each) => [queue, shares[each] as ResourceSum]))
}

function isAbove(held: ResourceSum, deserved: ResourceSum): boolean {
  for (const [resource, amount] of held) if (exceeds(amount, deserved.of(resource))) return true
  return false
}

/** Divides the cluster by weight among the queues that have jobs. A queue's share is a hard limit. */
export const proportion: PluginMaker = (sums) => {
  const { nodes, queues } = sums
  const ceilings = flatCeilings(sums)
  let known = { demandRevision: -1, totals: {}, shares: new Map<QueueInfo, ResourceSum>() }
  const deservedBy = (queue: QueueInfo) => known.shares.get(queue) ?? queue.guarantee
  const shareOf = (queue: QueueInfo) => dominantShare(queue.held, (resource) => deservedBy(queue).of(resource))

  const basisOf = (queue: QueueInfo, resource: string) => {
    if (!exceeds(ceilings.of(queue, resource), deservedBy(queue).of(resource))) return ceilings.basisOf(queue, resource)
    const weights = sumOf(known.shares.keys(), ({ demand, weight }) => (demand.of(resource) > 0 ? weight : 0))
    return `by weight ${queue.weight} of ${weights}, from the cluster's ${describeRounded(resource, nodes.total(resource))}`
  }

  return {
    open() {
      const { demandRevision } = sums
      if (known.demandRevision === demandRevision && known.totals === nodes.version) return
      const active = queues.all.filter(({ jobCount }) => jobCount > 0)
      known = {
        demandRevision,
        totals: nodes.version,
        shares: sharesOf(active, ceilings, (resource) => nodes.total(resource)),
      }
    },
    deservedBy,
    queueOrder: (a, b) => b.priority - a.priority || shareOf(a) - shareOf(b),
    whyShut: whyClosed,
    admissionLimits: (queue, resource) => [admissionLimit(ceilings, queue, resource)],
    placementLimits(queue, resource) {
      const [limit, used] = [deservedBy(queue).of(resource), queue.held.of(resource)]
      return [{ queue, resource, limit, used, claimed: 0, isShare: true, basis: () => basisOf(queue, resource) }]
    },
    isOverused: (queue) => !isAbove(deservedBy(queue), queue.held),
    mayReclaim: (queue, requests) =>
      queue.isOpen &&
      askedFor(requests).every(([name, amount]) => !exceeds(queue.held.of(name) + amount, deservedBy(queue).of(name))),
    reclaimable: {
      victims(_, candidates) {
        const left = new Map<QueueInfo, ResourceSum>()
        return candidates.filter(({ pod, job: { queue } }) => {
          const held = getOrCreate(left, queue, () => new ResourceSum(queue.held))
          return isAbove(held, deservedBy(queue)) && held.addPod(pod, -1)
        })
      },
      suspects() {
        const borrowers = queues.all.filter((queue) => isAbove(queue.held, deservedBy(queue)))
        return { key: `in ${borrowers.map(({ name }) => name)}`, has: ({ job }) => borrowers.includes(job.queue) }
      },
    },
  }
}
