import type { Pod } from '../../../../cluster/pod.js'
import { getOrCreate } from '../../../../kube/collections.js'
import { askedFor, POD_COUNT, ResourceSum } from '../amounts.js'
import type { QueueInfo, QueueTree } from '../cache/queue-info.js'
import type { VictimRule } from './plugin.js'

/** A queue's nearest ancestors, without the root. */
export function ancestorsWithin({ path }: QueueInfo, levels: number): QueueInfo[] {
  return path.slice(1, -1).slice(0, levels)
}

function resourcesOf({ shape }: Pod): string[] {
  return askedFor(shape.demands.requests).map(([resource]) => resource)
}

/** Whether a queue deserves some of what the pod takes. */
function covers(deserved: ResourceSum, pod: Pod): boolean {
  return [POD_COUNT, ...resourcesOf(pod)].some((resource) => deserved.of(resource) > 0)
}

/** Only what `deserved` names counts. For CPU and memory, 0 is as good as not naming them. */
function isBorrowed(resource: string, held: ResourceSum, deserved: ResourceSum): boolean {
  const isNamed = resource === 'cpu' || resource === 'memory' ? deserved.of(resource) > 0 : deserved.has(resource)
  return isNamed && held.of(resource) > deserved.of(resource)
}

/**
 * The capacity plugin's victims: pods that use what their queue has borrowed, down to its guarantee. With `levels`, so
 * many of the queue's ancestors must have borrowed too, except for those that it shares with the preemptor.
 */
export function overDeserved(
  queues: QueueTree,
  deservedBy: (queue: QueueInfo) => ResourceSum,
  levels: number,
): VictimRule {
  return {
    victims(preemptor, candidates) {
      const wanted = resourcesOf(preemptor.pod)
      const own = preemptor.job.queue
      const ownAncestors = ancestorsWithin(own, levels)
      const left = new Map<QueueInfo, ResourceSum>()
      const heldBy = (queue: QueueInfo) => getOrCreate(left, queue, () => new ResourceSum(queue.held))
      return candidates.filter(({ pod, job: { queue } }) => {
        const taken = resourcesOf(pod)
        if (!taken.some((resource) => wanted.includes(resource))) return false
        const without = new ResourceSum(heldBy(queue)).addPod(pod, -1)
        if ([...queue.guarantee].some(([resource, amount]) => without.of(resource) < amount)) return false

        const ancestors = ancestorsWithin(queue, levels)
        // Of two relatives that both deserve nothing, neither has the better claim.
        const isRelative = ancestors.some((each) => ownAncestors.includes(each))
        if (isRelative && !covers(deservedBy(queue), pod) && !covers(deservedBy(own), preemptor.pod)) return false
        const givers = [queue, ...ancestors.filter((each, level) => each !== ownAncestors[level])]
        const hasBorrowed = (each: QueueInfo) =>
          !covers(deservedBy(each), pod) ||
          taken.some((resource) => isBorrowed(resource, heldBy(each), deservedBy(each)))
        if (!givers.every(hasBorrowed)) return false
        for (const each of givers) heldBy(each).addPod(pod, -1)
        return true
      })
    },
    suspects() {
      const borrowers = queues.all.filter((queue) =>
        [...deservedBy(queue).keys()].some((resource) => isBorrowed(resource, queue.held, deservedBy(queue))),
      )
      return {
        key: `in ${borrowers.map(({ name }) => name)}`,
        has: ({ pod, job }) => borrowers.includes(job.queue) || !covers(deservedBy(job.queue), pod),
      }
    },
  }
}
