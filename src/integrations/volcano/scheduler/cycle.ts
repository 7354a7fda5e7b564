import type { Journal } from '../../../cluster/journal.js'
import type { Node } from '../../../cluster/node.js'
import type { Pod } from '../../../cluster/pod.js'
import { groupBy } from '../../../kube/collections.js'
import { hashOf } from '../../../kube/random.js'
import { isGated } from '../../../scheduler/gangs/gang.js'
import type { Placer } from '../../../scheduler/gangs/turns.js'
import { inPodOrder, isRequestless, type VolcanoGang } from '../gang.js'
import { turnsFor } from '../topology/turns.js'
import { POD_COUNT, ResourceSum } from './amounts.js'
import { Enqueue } from './enqueue.js'
import { inQueueOrder, type QueueShare } from './queues.js'
import { byQueueThenJob, inJobOrder, type JobInfo, type Session } from './session.js'

/** A job in the allocate action, with its progress through its Pending pods. */
interface QueuedJob {
  readonly job: JobInfo
  readonly turns: ReturnType<typeof turnsFor>
}

/** Wraps a placer so that it stays within the queue's deserved share. Adds what it binds to `taken`. */
export function withinShare(placer: Placer, queue: QueueShare, taken = new ResourceSum(), journal?: Journal) {
  const overdrawnBy = ({ shape }: Pod) => queue.overdrawnBy(shape.demands.requests, taken)
  return {
    overdrawnBy,
    allows: (pod: Pod) => queue.isOpen && !overdrawnBy(pod),
    nodeFor: placer.nodeFor,
    bind(pod: Pod, node: Node) {
      placer.bind(pod, node)
      const count = (times: number) => taken.add(pod.shape.demands.requests, times).add([[POD_COUNT, 1]], times)
      count(1)
      journal?.onUndo(() => count(-1))
    },
  }
}

/** Places a gang's minimum, or one more pod if it has that. Returns whether the gang gets another turn. */
function takeTurn(session: Session, { job, turns }: QueuedJob, placer: Placer): boolean {
  const taken = new ResourceSum()
  if (!turns.take(session.cluster.journal, withinShare(placer, job.queue, taken, session.cluster.journal))) return false
  job.queue.held.add(taken)
  job.share = session.shareOf(job.held.add(taken))
  job.isReady = true
  return turns.hasMore
}

/** Volcano's allocate action. The first job of the first queue takes a turn, and then both are sorted again. */
function allocate(session: Session, jobs: readonly JobInfo[], placer: Placer): void {
  const { tieBreaker } = session.cluster.chance
  const [anyNode] = session.cluster.nodes
  const drawOf = tieBreaker && anyNode && ((pod: Pod) => tieBreaker(hashOf(pod.key), anyNode))
  const queued = jobs
    .toSorted((a, b) => inJobOrder(b, a))
    .map((job) => ({ job, turns: turnsFor(job.gang, job.gang.inSchedulingOrder(drawOf), session) }))
  // Each queue's jobs are in reverse order, so that the next one comes off the end.
  const jobsByQueue = groupBy(queued, ({ job }) => job.queue)
  while (jobsByQueue.size > 0) {
    const [queue, queueJobs] = [...jobsByQueue].reduce((first, each) =>
      inQueueOrder(each[0], first[0]) < 0 ? each : first,
    )
    const next = queueJobs.pop()
    if (!next) {
      jobsByQueue.delete(queue)
    } else if (takeTurn(session, next, placer)) {
      queueJobs.splice(queueJobs.findLastIndex(({ job }) => inJobOrder(job, next.job) > 0) + 1, 0, next)
    }
  }
}

/** Volcano's backfill action. It places pods without requests wherever the filters allow, ignoring queue shares. */
function backfill(jobs: readonly JobInfo[], placer: Placer): void {
  for (const { gang } of jobs.filter(({ isReady }) => isReady).sort(byQueueThenJob)) {
    for (const pod of inPodOrder(gang.waiting.filter((each) => isRequestless(each) && !isGated(each)))) {
      const node = placer.nodeFor(pod)
      if (node) placer.bind(pod, node)
    }
  }
}

/** Runs enqueue, allocate and backfill, Volcano's default actions, for these gangs. Returns the newly admitted. */
export function runCycle(session: Session, gangs: readonly VolcanoGang[], placer: Placer): VolcanoGang[] {
  const jobs = gangs.flatMap((gang) => session.jobs.get(gang) ?? [])
  const unadmitted = jobs.filter(({ gang }) => gang.phase === 'Pending')
  const admitted = unadmitted.length > 0 ? new Enqueue(session).admit(unadmitted) : []
  const eligible = jobs.filter(({ gang }) => gang.phase !== 'Pending' && gang.existingCount.isMet)
  allocate(session, eligible, placer)
  backfill(eligible, placer)
  return admitted
}
