import { getOrCreate, sumOf } from '../../../../kube/collections.js'
import { dominantShare } from '../../../../kube/requests.js'
import { amountsIn, askedFor, exceeds, POD_COUNT, ResourceSum } from '../amounts.js'
import type { QueueInfo } from '../cache/queue-info.js'
import { ancestorsWithin, overDeserved } from './capacity-victims.js'
import { admissionLimit, type Ceilings, flatCeilings, OWN_CAPABILITY, whyClosed } from './ceilings.js'
import type { PluginMaker } from './plugin.js'

/** A nested queue's capability, or else that of its nearest ancestor that has one. */
function inheritedCapability({ path }: QueueInfo, resource: string): number {
  const limiter = path.find(({ capability }) => capability.has(resource))
  return limiter?.capability.of(resource) ?? Number.POSITIVE_INFINITY
}

/** For nested queues: the parent's ceiling less the siblings' guarantees, or the queue's capability if that is lower. */
function nestedCeilings(): Ceilings {
  const known = new Map<QueueInfo, ResourceSum>()
  const workOut = (queue: QueueInfo, resource: string): number => {
    const { parent, capability, guarantee } = queue
    // The root is not held to the cluster's size. If it has a capability, it has none of what that leaves out.
    if (!parent) return askedFor(capability).length > 0 ? capability.of(resource) : Number.POSITIVE_INFINITY
    const guaranteed = sumOf(parent.children, (child) => child.guarantee.of(resource))
    const reachable = Math.max(0, of(parent, resource) - guaranteed) + guarantee.of(resource)
    return Math.min(reachable, inheritedCapability(queue, resource))
  }
  const of = (queue: QueueInfo, resource: string) =>
    getOrCreate(
      getOrCreate(known, queue, () => new ResourceSum()),
      resource,
      () => workOut(queue, resource),
    )
  return {
    of,
    basisOf(queue, resource) {
      const { parent, capability } = queue
      if (!parent || of(queue, resource) === capability.get(resource)) return OWN_CAPABILITY
      const isReduced = of(queue, resource) < of(parent, resource)
      return `what its parent ${parent.name} may hold${isReduced ? ", less other queues' guarantees" : ''}`
    },
  }
}

/** How many ancestors two queues have in common. */
function kinship(a: QueueInfo, b: QueueInfo): number {
  return a.path.filter((each) => each !== a && each !== b && b.path.includes(each)).length
}

/** The ancestor of `queue`, or itself, at which it branches off from `other`. */
function branchOf(queue: QueueInfo, other: QueueInfo): QueueInfo {
  return queue.path.findLast((each) => !other.path.includes(each)) ?? queue
}

/** Each queue deserves what its `spec.deserved` says. It may borrow up to its ceiling, until others reclaim that. */
export const capacity: PluginMaker = (sums, args) => {
  const { nodes, queues } = sums
  const ceilings = queues.isNested ? nestedCeilings() : flatCeilings(sums)
  const levels = queues.isNested ? Math.max(0, args.integer('ancestorReclaimLevel') ?? 0) : 0
  let known = { totals: {}, deserved: new Map<QueueInfo, ResourceSum>() }
  let fault: string | undefined

  const workOutDeserved = (queue: QueueInfo): ResourceSum => {
    if (queues.isNested && !queue.parent)
      return queue.children.reduce((sum, child) => sum.add(deservedBy(child)), new ResourceSum())
    const deserved = amountsIn(queue.object.spec?.deserved)
    for (const [name, amount] of queues.isNested ? [] : deserved)
      deserved.set(name, Math.min(amount, ceilings.of(queue, name)))
    for (const [name, amount] of queue.guarantee) deserved.set(name, Math.max(amount, deserved.of(name)))
    return deserved
  }
  const deservedBy = (queue: QueueInfo) => getOrCreate(known.deserved, queue, () => workOutDeserved(queue))
  const deservesNothing = (queue: QueueInfo) => {
    for (const [resource, amount] of deservedBy(queue)) if (amount > 0 && resource !== POD_COUNT) return false
    return true
  }
  const shareOf = (queue: QueueInfo) =>
    deservesNothing(queue) ? 1 : dominantShare(queue.held, (resource) => deservedBy(queue).of(resource))
  const byShare = (a: QueueInfo, b: QueueInfo) =>
    shareOf(a) - shareOf(b) || Number(deservesNothing(a)) - Number(deservesNothing(b))
  const whyShut = (queue: QueueInfo) => whyClosed(queue) ?? fault

  return {
    open() {
      if (known.totals !== nodes.version) known = { totals: nodes.version, deserved: new Map() }
      const parent = queues.all.find(({ children, jobCount }) => children.length > 0 && jobCount > 0)
      const cause = queues.faults[0] ?? (parent && `queue ${parent.name} has both child queues and PodGroups`)
      fault = cause && `${cause}, which stops all queues`
    },
    deservedBy,
    queueOrder: (a, b) => b.priority - a.priority || byShare(branchOf(a, b), branchOf(b, a)),
    victimQueueOrder: (a, b, preemptor) => kinship(b, preemptor) - kinship(a, preemptor),
    whyShut,
    admissionLimits: ({ path }, resource) => path.map((queue) => admissionLimit(ceilings, queue, resource)),
    placementLimits: ({ path }, resource) =>
      path.map((queue) => ({
        ...admissionLimit(ceilings, queue, resource),
        used: queue.held.of(resource),
        claimed: 0,
      })),
    mayReclaim(queue, requests) {
      const asked = askedFor(requests)
      const isBeyond = asked.some(([name, amount]) => exceeds(queue.held.of(name) + amount, ceilings.of(queue, name)))
      // It is enough that one of the pod's resources stays within what is deserved.
      const isOwed = (each: QueueInfo) =>
        asked.some(([name, amount]) => each.held.of(name) + amount <= deservedBy(each).of(name))
      return !whyShut(queue) && !isBeyond && [queue, ...ancestorsWithin(queue, levels)].some(isOwed)
    },
    isOwedAnything: (queue) =>
      [queue, ...ancestorsWithin(queue, levels)].some((each) =>
        [...deservedBy(each)].some(([name, amount]) => each.held.of(name) < amount),
      ),
    reclaimable: overDeserved(queues, deservedBy, levels),
  }
}
