import { compareText, sumOf } from '../../../kube/collections.js'
import { formatAmount } from '../../../kube/quantity.js'
import { SYSTEM_PRIORITIES } from '../../../kube/well-known.js'
import { quoted } from '../../../questions/fixes/changes/commands.js'
import { set } from '../../../questions/fixes/edits.js'
import { adjustableChange, COST, eachAlone, type FixChange, type FixHint } from '../../../questions/fixes/fix-change.js'
import type { PatchedObject } from '../../../questions/fixes/patched-object.js'
import type { QueuedContext } from '../../../questions/fixes/trial-context.js'
import { askedFor } from '../scheduler/amounts.js'
import type { JobInfo } from '../scheduler/cache/job-info.js'
import type { QueueInfo } from '../scheduler/cache/queue-info.js'
import { queueRefusal } from '../scheduler/messages.js'
import { VolcanoQueues } from './queue-system.js'
import type { Standing } from './standings.js'

// Changes to a waiting gang, or to its queues, after which it might start.

/** How many other queues, and how many priority classes, are tried. */
const MOST_CHOICES = 4
/** A weight is raised to at most this multiple of all the others together. */
const MOST_WEIGHT_FACTOR = 20
const LARGEST_WEIGHT = 65535

function otherQueues(group: PatchedObject, { gang, session }: Standing): FixChange[] {
  if (group.earlierChange('queue')) return []
  const { cache, cluster, tiers } = session
  const takesJobs = ({ name }: QueueInfo) => cluster.objects.get('Queue', name) && !queueRefusal(cluster, name, true)
  const others = cache.queues.all.filter((queue) => queue.name !== gang.queueName && takesJobs(queue))
  return others
    .sort(tiers.queueOrder)
    .slice(0, MOST_CHOICES)
    .map(({ name }) => {
      const givesUp = `the job then uses what belongs to queue ${name}`
      const description = { topic: 'queue', summary: `set queue: ${name}`, givesUp, cost: COST.otherQueue }
      return group.propose(description, set(['spec', 'queue'], name))
    })
}

function higherPriorities(group: PatchedObject, { session }: Standing, { priority }: JobInfo): FixChange[] {
  const { cluster, config } = session
  const preempts = config.actions.includes('preempt')
  const higher = cluster.objects
    .list('PriorityClass')
    .filter(({ metadata, value = 0 }) => value > priority && !Object.hasOwn(SYSTEM_PRIORITIES, metadata.name))
    .sort((a, b) => (a.value ?? 0) - (b.value ?? 0) || compareText(a.metadata.name, b.metadata.name))
  return higher.slice(-MOST_CHOICES).map(({ metadata: { name } }, position) => {
    const description = {
      topic: 'priority',
      summary: `set priorityClassName: ${name}`,
      givesUp: `the job then ${preempts ? 'preempts' : 'goes before'} those of lower priority in its queue`,
      cost: COST.queuePriority + position / MOST_CHOICES,
      recreates: false,
      ...(preempts && { preempts }),
    }
    return group.propose(description, set(['spec', 'priorityClassName'], name))
  })
}

function raiseAmount(
  patched: PatchedObject,
  queue: QueueInfo,
  field: string,
  resource: string,
  amount: number,
): FixChange {
  const from = patched.unpatched.at<string | number>('spec', field, resource) ?? 0
  const to = formatAmount(resource, Math.ceil(amount))
  const description = {
    topic: `${field} ${resource}`,
    summary: `raise ${field}.${resource} of Queue ${queue.name} from ${from} to ${to}`,
    givesUp: 'other queues may then get less',
    cost: COST.sharedQuota,
  }
  return patched.propose(description, set(['spec', field, resource], to))
}

/** One hint that raises every capability that the job would pass. */
function higherCapabilities(queueOf: (queue: QueueInfo) => PatchedObject | undefined, { excesses }: Standing): FixHint {
  return excesses.flatMap(({ queue, resource, needed, used, claimed }) => {
    const [patched, wanted] = [queue && queueOf(queue), needed + used + claimed]
    const isTooLow = (queue?.capability.get(resource) ?? wanted) < wanted
    return queue && patched && isTooLow ? raiseAmount(patched, queue, 'capability', resource, wanted) : []
  })
}

function higherWeight(patched: PatchedObject, { excesses, session }: Standing, queue: QueueInfo): FixChange[] {
  const rivals = session.cache.queues.all.filter((each) => each !== queue && each.jobCount > 0)
  const most = Math.min(LARGEST_WEIGHT, MOST_WEIGHT_FACTOR * sumOf(rivals, ({ weight }) => weight))
  if (most <= queue.weight || !excesses.some(({ isShare }) => isShare)) return []
  const from = patched.unpatched.at<number>('spec', 'weight') ?? 1
  const raiseTo = (weight: number) => {
    const summary = `raise the weight of Queue ${queue.name} from ${from} to ${weight}`
    const description = { topic: 'weight', summary, givesUp: 'other queues then deserve less', cost: COST.sharedQuota }
    return patched.propose({ ...description, preempts: true }, set(['spec', 'weight'], weight))
  }
  return [adjustableChange(queue.weight + 1, most, raiseTo)]
}

/** To reclaim, a queue needs to deserve only one of the resources, so each that is short is a hint of its own. */
function moreDeserved(patched: PatchedObject, { session, needs, wait }: Standing, queue: QueueInfo): FixChange[] {
  if (!session.config.plugin('capacity')) return []
  return askedFor(needs).flatMap(([resource, needed]) => {
    const wanted = queue.held.of(resource) + needed
    const isShort = wait.shortages.some((each) => each.resource === resource)
    const isTooLow = wanted > (session.tiers.deservedBy(queue)?.of(resource) ?? 0)
    return isShort && isTooLow && wanted <= (queue.capability.get(resource) ?? wanted)
      ? { ...raiseAmount(patched, queue, 'deserved', resource, wanted), preempts: true as const }
      : []
  })
}

function openQueue({ name, isOpen }: QueueInfo): FixChange[] {
  if (isOpen) return []
  return [
    {
      topic: `open queue ${name}`,
      summary: `open Queue ${name}`,
      givesUp: 'its other jobs may start too',
      cost: COST.sharedQuota,
      actions: [`vcctl queue operate --action open --name ${quoted(name)}`],
      perform: ({ api }) => api.update('Queue', { name }, (queue) => ({ ...queue, status: { state: 'Open' } })),
    },
  ]
}

export function queueHints({ system, workload, sim, patchedObjectOf }: QueuedContext): FixHint[] {
  const standing = system instanceof VolcanoQueues ? system.standingOf(workload) : undefined
  if (!standing) return []
  const { gang, session } = standing
  const { key } = sim.workloads.ofGang(gang) ?? {}
  // Other kinds name their queue and priority in fields of their own.
  const group = key?.kind === 'VolcanoJob' || key?.kind === 'VolcanoPodGroup' ? patchedObjectOf(key) : undefined
  const job = session.cache.jobs.get(gang)
  const queueOf = ({ name }: QueueInfo) => patchedObjectOf({ kind: 'Queue', name })
  const queue = job && queueOf(job.queue)
  const capabilities = higherCapabilities(queueOf, standing)
  return [
    ...eachAlone([
      ...(group ? otherQueues(group, standing) : []),
      ...(group && job ? higherPriorities(group, standing, job) : []),
      ...(queue
        ? [
            ...higherWeight(queue, standing, job.queue),
            ...moreDeserved(queue, standing, job.queue),
            ...openQueue(job.queue),
          ]
        : []),
    ]),
    ...(capabilities.length > 0 ? [capabilities] : []),
  ]
}
