import { compareText, distinct, groupBy, sumOf } from '../../../kube/collections.js'
import type { QueueUsage, QuotaUsage } from '../../../simulation/queues/queue-system.js'
import { askedFor, ResourceSum } from '../scheduler/amounts.js'
import type { JobInfo } from '../scheduler/cache/job-info.js'
import type { QueueInfo } from '../scheduler/cache/queue-info.js'
import { ROOT_QUEUE } from '../scheduler/queues.js'
import type { Session } from '../scheduler/session.js'

/** What a job's Pending pods ask for, or its minimum while it has no pods. */
function waitingOf({ demand, held, size, isAdmitted, spec }: JobInfo): ResourceSum {
  return size === 0 && !isAdmitted ? new ResourceSum(spec.minResources) : demand.beyond(held)
}

/** What each queue deserves and uses, with the queues below it. */
export function usageOf({ cache, cluster, tiers }: Session): QueueUsage[] {
  const jobsByQueue = groupBy(cache.jobs.values(), ({ queue }) => queue)
  const jobsBelow = (queue: QueueInfo): JobInfo[] => [
    ...(jobsByQueue.get(queue) ?? []),
    ...queue.children.flatMap(jobsBelow),
  ]
  const deservedBy = (queue: QueueInfo) => tiers.deservedBy(queue) ?? new ResourceSum()

  const quotaOf = (queue: QueueInfo, siblings: readonly QueueInfo[], resource: string, waiting: number): QuotaUsage => {
    const surplusOf = (each: QueueInfo) => each.held.of(resource) - Math.floor(deservedBy(each).of(resource))
    const borrowed = sumOf(siblings, (each) => Math.max(0, surplusOf(each)))
    const unused = sumOf(siblings, (each) => Math.max(0, -surplusOf(each)))
    // Volcano does not record whose room a borrower has, so all siblings lend the same part of what they leave unused.
    const lent = surplusOf(queue) < 0 ? Math.round(-surplusOf(queue) * Math.min(1, borrowed / unused)) : 0
    return {
      resource,
      deserved: Math.floor(deservedBy(queue).of(resource)),
      used: queue.held.of(resource),
      borrowed: tiers.deservedBy(queue) ? Math.max(0, surplusOf(queue)) : 0,
      lent,
      waiting,
      limit: queue.capability.get(resource),
    }
  }

  // Volcano makes the root even if queues are not nested, and a queue that the input lacks may be left from a trial.
  const isShown = (queue: QueueInfo): boolean =>
    queue.jobCount > 0 ||
    queue.children.some(isShown) ||
    (queue.name !== ROOT_QUEUE && cluster.objects.get('Queue', queue.name) !== undefined)

  const usageOfEach = (siblings: readonly QueueInfo[]): QueueUsage[] =>
    siblings
      .filter(isShown)
      .sort((a, b) => compareText(a.name, b.name))
      .map((queue) => {
        const jobs = jobsBelow(queue)
        const waiting = jobs.reduce((sum, job) => sum.add(waitingOf(job)), new ResourceSum())
        const named = [deservedBy(queue), queue.held, queue.capability, waiting].flatMap(askedFor)
        const resources = distinct(named.map(([resource]) => resource)).sort(compareText)
        const waitingJobs = jobs.filter(({ isAdmitted, isReady }) => !isAdmitted || !isReady).length
        return {
          kind: 'Queue',
          name: queue.name,
          inactive: tiers.whyPlacesNone(queue),
          admittedJobs: jobs.length - waitingJobs,
          waitingJobs,
          resources: resources.map((resource) => quotaOf(queue, siblings, resource, waiting.of(resource))),
          children: usageOfEach(queue.children),
        }
      })

  return usageOfEach(cache.queues.all.filter(({ parent }) => !parent))
}
