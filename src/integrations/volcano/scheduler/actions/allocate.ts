import type { Node } from '../../../../cluster/node.js'
import type { Pod } from '../../../../cluster/pod.js'
import { getOrCreate } from '../../../../kube/collections.js'
import type { Placer, Turns } from '../../../../scheduler/gangs/turns.js'
import { turnsFor } from '../../topology/turns.js'
import { askedFor } from '../amounts.js'
import type { JobInfo } from '../cache/job-info.js'
import type { Line, PodsNeeded } from '../cache/lines.js'
import type { QueueInfo } from '../cache/queue-info.js'
import type { Session } from '../session.js'
import { isOver } from '../tiers.js'
import { admitAll } from './enqueue.js'
import { bindingPlacer, pipeliningPlacer, pluginsFor } from './placers.js'

type JobTurns = Pick<Turns, 'take' | 'hasMore'>

/** Turns of one pod each, whatever the gang's minimum. */
function podByPod(pods: readonly Pod[]): JobTurns {
  const line = pods.toReversed()
  return {
    get hasMore() {
      return line.length > 0
    },
    take(_, placer: Placer) {
      for (let pod = line.pop(); pod; pod = line.pop()) {
        const node = placer.allows?.(pod) !== false && placer.nodeFor(pod)
        if (!node) continue
        placer.bind(pod, node)
        return true
      }
      return false
    },
  }
}

function turnsOf(session: Session, job: JobInfo, isWhole: boolean): JobTurns {
  const pods = session.inOrder(job.pending)
  return isWhole || job.gang.needsSearch ? turnsFor(job.gang, pods, session) : podByPod(pods)
}

/** False if the queue's limits surely leave too little for the pods. */
function mayAllow({ tiers }: Session, queue: QueueInfo, { least, shapes }: PodsNeeded): boolean {
  let most = 0
  for (const [shape, count] of shapes) {
    const wanted = shapes.length === 1 ? least : 1
    const isOverLimit = askedFor(shape.demands.requests).some(([resource, amount]) =>
      tiers.placementLimits(queue, resource).some((limit) => isOver(limit, wanted * amount)),
    )
    if (!isOverLimit) most += count
  }
  return most >= least
}

/** Keeps room for the job's Pending pods, if the job may wait for terminating pods or for the rest of its minimum. */
function pipeline(session: Session, job: JobInfo, releasing: readonly Node[]): void {
  const needsMinimum = session.tiers.needsMinimum(job)
  if (job.placed === job.size || (releasing.length === 0 && (needsMinimum || job.isReady))) return
  const turns = turnsOf(session, job, needsMinimum)
  const placer = pipeliningPlacer(session, job.queue, releasing)
  while (turns.hasMore && turns.take(session.cluster.journal, placer));
}

/**
 * The first job of the first queue takes a turn, and then both are sorted again. A turn places a gang's minimum, or one
 * more pod if it has that.
 */
export function allocate(session: Session): void {
  const { cache, tiers, cluster } = session
  if (!session.config.actions.includes('enqueue')) admitAll(session)
  const failed = new Set<Line<PodsNeeded> | undefined>()
  const lineups = session.lineups(cache.admitted, (queue) =>
    tiers.whyPlacesNone(queue)
      ? undefined
      : (line) => cache.rooms.mayHold(line.needs) && !failed.has(line) && mayAllow(session, queue, line.needs),
  )
  if (lineups.size === 0) return
  const releasing = cache.nodes.releasingNodes
  const turnsByJob = new Map<JobInfo, JobTurns>()

  /** Returns whether the job gets another turn. */
  const takeTurn = (job: JobInfo): boolean => {
    const turns = getOrCreate(turnsByJob, job, () => turnsOf(session, job, tiers.placesWhole))
    // An earlier action may have pipelined a part of the minimum, and no pod starts before those.
    const mayBind = job.pipelined === 0 || job.isReady
    if (mayBind && turns.take(cluster.journal, bindingPlacer(session, job.queue)) && turns.hasMore) return true
    pipeline(session, job, releasing)
    const line = cache.admitted.lineOf(job)
    if (job.placed === job.size || !line) return false
    // From now on it is known how much room there is for such pods.
    for (const [shape] of line.needs.shapes) cache.rooms.for(shape)
    const failsAlike =
      line.jobs.length > 1 &&
      job.placed === 0 &&
      job.pending.every((pod) => pluginsFor(session, pod).podFilters.length === 0)
    if (failsAlike) failed.add(line)
    return false
  }

  while (lineups.size > 0) {
    const [queue, lineup] = [...lineups].reduce((first, each) =>
      tiers.queueOrder(each[0], first[0]) < 0 ? each : first,
    )
    const job = tiers.isOverused(queue) ? undefined : lineup.next()
    if (job && takeTurn(job)) lineup.putBack(job)
    if (!job || lineup.isEmpty) lineups.delete(queue)
  }
}
