import type { Cluster } from '../../../cluster/cluster.js'
import { didYouMean } from '../../../kube/suggest.js'
import { listSome } from '../../../kube/wording.js'
import type { Shortfall } from '../../../scheduler/gangs/gang.js'
import { describeMinimum } from '../../../simulation/gangs/waits.js'
import { describeRounded as amount } from './amounts.js'
import type { Excess, Limit } from './plugins/plugin.js'
import { findQueue, ROOT_QUEUE, stateOf } from './queues.js'

// The messages that say why Volcano refuses a job or keeps it waiting.

/** Why Volcano's webhook would refuse a new Job or PodGroup for this queue. */
export function queueRefusal(cluster: Cluster, name: string, needsLeaf: boolean): string | undefined {
  const queue = findQueue(cluster, name)
  const queues = cluster.objects.list('Queue')
  if (!queue)
    return `queue ${name} does not exist${didYouMean(
      name,
      queues.map(({ metadata }) => metadata.name),
    )}`
  if (stateOf(queue) !== 'Open') return `queue ${name} is ${stateOf(queue)}`
  const isParent = needsLeaf && (name === ROOT_QUEUE || queues.some(({ spec }) => spec?.parent === name))
  return isParent ? `queue ${name} has child queues, and only those take jobs` : undefined
}

function describeExcess({ queue, resource, needed, limit, used, claimed, basis }: Excess): string {
  const limitText = `${queue ? `queue ${queue.name} may hold` : 'Volcano admits up to'} ${amount(resource, limit)} (${basis()})`
  const taken = [
    ...(used > 0 ? [`${amount(resource, used)} in use`] : []),
    ...(claimed > 0 ? [`${amount(resource, claimed)} claimed by admitted gangs`] : []),
  ]
  return `it needs ${amount(resource, needed)} ${resource}, and ${limitText}${taken.length > 0 ? `, with ${taken.join(' and ')}` : ''}.`
}

/** `claimants` are the admitted gangs that have not started, if only their claims keep the job out. */
export function notAdmitted(excess: Excess, claimants: readonly string[]): string {
  const numbers = describeExcess(excess)
  if (claimants.length === 0)
    return `not admitted by ${excess.queue ? `queue ${excess.queue.name}` : 'the cluster'}: ${numbers}`
  return `held out by stuck gang ${listSome(claimants, 1)}: ${numbers} An admitted gang that cannot start keeps its claim for ever.`
}

export function overLimit({ queue, resource, limit, used, isShare, basis }: Limit, shortfall?: Shortfall): string {
  const [noun, verb] = isShare ? ['share', 'deserves'] : ['limit', 'may hold']
  const outcome = shortfall ? `; the ${describeMinimum(shortfall)}, and the ${noun} covers ${shortfall.count}` : ''
  return `over the ${noun} of queue ${queue?.name}: the queue ${verb} ${amount(resource, limit)} ${resource} (${basis()}) and holds ${amount(resource, used)}${outcome}.`
}

export function roomIsKept(gangs: readonly string[]): string {
  return `room is kept for gang ${listSome(gangs, 1)}: it is ahead, and waits for terminating pods or has waited longer than the sla plugin allows.`
}

export function lacksAction(action: string): string {
  return `Volcano does not run the action ${action}: its configuration leaves it out, so it never places such a pod.`
}
