import type { Cluster } from '../../../cluster/cluster.js'
import { sumOf } from '../../../kube/collections.js'
import { describeAmount } from '../../../kube/quantity.js'
import { didYouMean } from '../../../kube/suggest.js'
import { listSome } from '../../../kube/wording.js'
import type { Shortfall } from '../../../scheduler/gangs/gang.js'
import { describeMinimum } from '../../../simulation/gangs/waits.js'
import type { Workloads } from '../../../simulation/workloads/workloads.js'
import type { VolcanoGang } from '../gang.js'
import { exceeds } from './amounts.js'
import { type Excess, OVERCOMMIT } from './enqueue.js'
import { DEFAULT_QUEUE, findQueue, type QueueShare, stateOf } from './queues.js'
import type { JobInfo, Session } from './session.js'

// The messages that say why Volcano refuses a job or keeps it waiting.

/** Formats an amount, rounded, since shares and overcommitted totals have fractions. */
function amount(resource: string, value: number): string {
  const isCounted = resource !== 'cpu' && value < 1024
  return describeAmount(resource, isCounted ? Number(value.toFixed(2)) : Math.round(value))
}

/** Why Volcano's webhook would refuse a new Job or PodGroup for this queue. */
export function queueRefusal(cluster: Cluster, name: string, needsLeaf: boolean): string | undefined {
  const queue = findQueue(cluster, name)
  const queues = cluster.objects.list('Queue')
  const names = queues.map(({ metadata }) => metadata.name)
  if (!queue) return `queue ${name} does not exist${didYouMean(name, names)}`
  if (stateOf(queue) !== 'Open') return `queue ${name} is ${stateOf(queue)}`
  const isParent = needsLeaf && queues.some(({ spec }) => spec?.parent === name)
  return isParent ? `queue ${name} has child queues, and only those take jobs` : undefined
}

export function queueProblem(cluster: Cluster, { spec }: VolcanoGang): string {
  return `${queueRefusal(cluster, spec?.queue || DEFAULT_QUEUE, false)}: Volcano places no pod of it.`
}

function describeCeiling(session: Session, queue: QueueShare, resource: string): string {
  const ceiling = queue.ceiling(resource)
  if (ceiling === queue.capability.get(resource)) return 'its capability'
  return ceiling < session.total(resource) ? "the cluster less other queues' guarantees" : 'all that the cluster has'
}

function describeExcess(session: Session, queue: QueueShare, excess: Excess): string {
  const { by, resource, needed, limit, used, claimed } = excess
  const limitText =
    by === 'cluster'
      ? `Volcano admits up to ${amount(resource, limit)} (${OVERCOMMIT} times the cluster's ${amount(resource, session.total(resource))})`
      : `queue ${queue.name} may hold ${amount(resource, limit)} (${describeCeiling(session, queue, resource)})`
  const taken = [
    ...(used > 0 ? [`${amount(resource, used)} in use`] : []),
    ...(claimed > 0 ? [`${amount(resource, claimed)} claimed by admitted gangs`] : []),
  ]
  return `it needs ${amount(resource, needed)} ${resource}, and ${limitText}${taken.length > 0 ? `, with ${taken.join(' and ')}` : ''}.`
}

export function notAdmitted(
  workloads: Pick<Workloads, 'ofGang'>,
  session: Session,
  { queue }: JobInfo,
  excesses: readonly Excess[],
): string {
  const withoutClaims = excesses.find(({ needed, used, limit }) => exceeds(needed + used, limit))
  const excess = withoutClaims ?? (excesses[0] as Excess)
  const numbers = describeExcess(session, queue, excess)
  const claimants = withoutClaims ? [] : excess.claimants()
  if (claimants.length === 0)
    return `not admitted by ${excess.by === 'cluster' ? 'the cluster' : `queue ${queue.name}`}: ${numbers}`
  const names = claimants.map((gang) => {
    const { namespace, name } = workloads.ofGang(gang) ?? gang.group
    return `${namespace}/${name}`
  })
  return `held out by stuck gang ${listSome(names, 1)}: ${numbers} An admitted gang that cannot start keeps its claim for ever.`
}

export function overShare(session: Session, { queue }: JobInfo, resource: string, shortfall?: Shortfall): string {
  const deserved = queue.deserved.of(resource)
  const competing = [...session.queues.values()].filter(({ demand }) => demand.of(resource) > 0)
  const basis = exceeds(queue.ceiling(resource), deserved)
    ? `by weight ${queue.weight} of ${sumOf(competing, ({ weight }) => weight)}, from the cluster's ${amount(resource, session.total(resource))}`
    : describeCeiling(session, queue, resource)
  const outcome = shortfall ? `; the ${describeMinimum(shortfall)}, and the share covers ${shortfall.count}` : ''
  return `over the share of queue ${queue.name}: the queue deserves ${amount(resource, deserved)} ${resource} (${basis}) and holds ${amount(resource, queue.held.of(resource))}${outcome}.`
}
