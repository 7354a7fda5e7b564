import type { Node } from '../../../../cluster/node.js'
import type { Pod } from '../../../../cluster/pod.js'
import { bestNodeAmong, type NodeChoice } from '../../../../scheduler/gangs/node-choice.js'
import type { Placer } from '../../../../scheduler/gangs/turns.js'
import type { PreparedPlugins } from '../../../../scheduler/prepared-plugins.js'
import { SharedShapes } from '../../../../scheduler/shared-shapes.js'
import { totalRequestsOf } from '../amounts.js'
import type { JobInfo } from '../cache/job-info.js'
import type { QueueInfo } from '../cache/queue-info.js'
import type { Session } from '../session.js'

export function pluginsFor({ cluster, cache }: Session, { shape }: Pod): PreparedPlugins {
  return cache.scheduler.pluginsFor(cluster.part(SharedShapes).acrossJobs(shape))
}

/** Whether a job's failure holds for the rest of its line. It may not if filters tell their pods apart by label. */
export function failsAlike(session: Session, { placed, pending }: JobInfo): boolean {
  return placed === 0 && pending.every((pod) => pluginsFor(session, pod).podFilters.length === 0)
}

/** Whether the node will have the pod's resources free once its terminating pods, and these others, have gone. */
export function hasFutureIdle({ cache }: Session, pod: Pod, node: Node, others: readonly Pod[] = []): boolean {
  const freed = totalRequestsOf(others)
  for (const [resource, amount] of totalRequestsOf([pod]))
    if (amount > 0 && amount > cache.nodes.futureIdle(resource, node) + freed.of(resource)) return false
  return true
}

/** Whether the pod will fit the node once its terminating pods have gone. */
export function fitsInFuture(session: Session, pod: Pod, node: Node): boolean {
  const { cluster } = session
  if (!cluster.index.has(node) || !hasFutureIdle(session, pod, node)) return false
  const plugins = pluginsFor(session, pod)
  const leaving = node.alive ? node.pods.filter(({ terminating }) => terminating) : []
  for (const each of leaving) cluster.occupy(node, each, -1)
  const fits = plugins.isCandidate(node) && plugins.fitsOn(node)
  for (const each of leaving) cluster.occupy(node, each, 1)
  return fits
}

/** The node on which pods were evicted for this pod, if it is among the choice. */
function nominatedNode({ groups }: Session, pod: Pod, choice: NodeChoice | undefined): Node | undefined {
  const node = groups.nominations.get(pod)
  return node && choice?.nodes.includes(node) !== false ? node : undefined
}

/** Binds pods to nodes that have room now, within the limits of their queue. */
export function bindingPlacer(session: Session, queue: QueueInfo): Required<Placer> {
  return {
    allows: ({ shape }) => !session.tiers.limitAgainst(queue, shape.demands.requests),
    nodeFor(pod, choice) {
      const nominated = nominatedNode(session, pod, choice)
      if (!nominated || !fitsInFuture(session, pod, nominated))
        return bestNodeAmong(session.cache.scheduler, pod.shape, choice)
      // It waits for its victims, even if another node has room by now.
      return pluginsFor(session, pod).fitsOn(nominated) ? nominated : undefined
    },
    bind: (pod, node) => session.bind(pod, node),
  }
}

/** Pipelines pods: it keeps room for them, on nodes that have it or on those of `releasing`, which soon will. */
export function pipeliningPlacer(session: Session, queue: QueueInfo, releasing: readonly Node[]): Required<Placer> {
  return {
    allows: bindingPlacer(session, queue).allows,
    nodeFor(pod, choice) {
      const nominated = nominatedNode(session, pod, choice)
      if (nominated && fitsInFuture(session, pod, nominated)) return nominated
      const later = choice ? choice.nodes.filter((node) => session.cache.nodes.releasingOn(node)) : releasing
      return (
        bestNodeAmong(session.cache.scheduler, pod.shape, choice) ??
        later.find((node) => fitsInFuture(session, pod, node))
      )
    },
    bind: (pod, node) => session.pipeline(pod, node),
  }
}
