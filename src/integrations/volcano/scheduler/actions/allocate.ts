import type { Node } from '../../../../cluster/node.js'
import type { Pod } from '../../../../cluster/pod.js'
import { getOrCreate } from '../../../../kube/collections.js'
import type { Placer, Turns } from '../../../../scheduler/gangs/turns.js'
import { turnsFor } from '../../topology/turns.js'
import type { JobInfo } from '../cache/job-info.js'
import type { Line, PodsNeeded } from '../cache/lines.js'
import type { QueueInfo } from '../cache/queue-info.js'
import type { Session } from '../session.js'
import { admitAll } from './enqueue.js'
import { Headroom } from './headroom.js'
import { bindingPlacer, failsAlike, pipeliningPlacer } from './placers.js'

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
  const headroomOf = (queue: QueueInfo) => new Headroom((resource) => tiers.placementLimits(queue, resource))
  const queues = session.queuesWith(
    cache.admitted,
    (queue, floor) => headroomOf(queue).allows(floor) && !tiers.whyPlacesNone(queue),
  )
  const headrooms: Headroom[] = []
  const lineups = session.lineups(cache.admitted, queues, (queue) => {
    const headroom = headroomOf(queue)
    headrooms.push(headroom)
    return (line) => cache.rooms.mayHold(line.needs) && headroom.allows(line.minimum) && !failed.has(line)
  })
  if (lineups.length === 0) return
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
    for (const { shape } of line.needs.shapes) cache.rooms.for(shape)
    if (line.jobs.length > 1 && failsAlike(session, job)) failed.add(line)
    return false
  }

  while (lineups.length > 0) {
    const first = lineups.reduce((a, b) => (tiers.queueOrder(b.queue, a.queue) < 0 ? b : a))
    const { queue, lineup } = first
    const job = tiers.isOverused(queue) ? undefined : lineup.next()
    if (job && takeTurn(job)) lineup.putBack(job)
    for (const headroom of headrooms) headroom.forget()
    if (!job || lineup.isEmpty) lineups.splice(lineups.indexOf(first), 1)
  }
}
