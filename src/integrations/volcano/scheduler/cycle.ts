import type { Node } from '../../../cluster/node.js'
import type { Pod } from '../../../cluster/pod.js'
import { groupBy } from '../../../kube/collections.js'
import { hashOf } from '../../../kube/random.js'
import { isGated } from '../../../scheduler/gangs/gang.js'
import { type Placer, Turns } from '../../../scheduler/gangs/turns.js'
import { inPodOrder, isRequestless, type VolcanoGang } from '../gang.js'
import { POD_COUNT, ResourceSum } from './amounts.js'
import { Enqueue } from './enqueue.js'
import { inQueueOrder, type QueueShare } from './queues.js'
import { byQueueThenJob, inJobOrder, type JobInfo, type Session } from './session.js'

interface QueuedJob {
  readonly job: JobInfo
  readonly turns: Turns
}

/** Keeps one turn within what the queue deserves. `taken` is what the turn has bound. */
export function withinShare(placer: Placer, queue: QueueShare, taken = new ResourceSum()) {
  const overdrawnBy = ({ shape }: Pod) => queue.overdrawnBy(shape.demands.requests, taken)
  return {
    overdrawnBy,
    allows: (pod: Pod) => queue.isOpen && !overdrawnBy(pod),
    nodeFor: placer.nodeFor,
    bind(pod: Pod, node: Node) {
      placer.bind(pod, node)
      taken.add(pod.shape.demands.requests).add([[POD_COUNT, 1]])
    },
  }
}

/** Whether the gang gets another turn. */
function takeTurn(session: Session, { job, turns }: QueuedJob, placer: Placer): boolean {
  const taken = new ResourceSum()
  if (!turns.take(session.cluster.journal, withinShare(placer, job.queue, taken))) return false
  job.queue.held.add(taken)
  job.share = session.shareOf(job.held.add(taken))
  job.isReady = true
  return turns.hasMore
}

/** The first gang of the first queue takes a turn, and then both orders are taken again. */
function allocate(session: Session, jobs: readonly JobInfo[], placer: Placer): void {
  const { tieBreaker } = session.cluster.chance
  const [anyNode] = session.cluster.nodes
  const drawOf = tieBreaker && anyNode && ((pod: Pod) => tieBreaker(hashOf(pod.key), anyNode))
  const queued = jobs
    .toSorted((a, b) => inJobOrder(b, a))
    .map((job) => ({ job, turns: new Turns(job.gang, job.gang.inSchedulingOrder(drawOf)) }))
  // In each line, the next to go is last.
  const lines = groupBy(queued, ({ job }) => job.queue)
  while (lines.size > 0) {
    const [queue, line] = [...lines].reduce((first, each) => (inQueueOrder(each[0], first[0]) < 0 ? each : first))
    const next = line.pop()
    if (!next) {
      lines.delete(queue)
    } else if (takeTurn(session, next, placer)) {
      line.splice(line.findLastIndex(({ job }) => inJobOrder(job, next.job) > 0) + 1, 0, next)
    }
  }
}

/** Pods without requests go wherever the filters allow, whatever their queue holds. */
function backfill(jobs: readonly JobInfo[], placer: Placer): void {
  for (const { gang } of jobs.filter(({ isReady }) => isReady).sort(byQueueThenJob)) {
    for (const pod of inPodOrder(gang.waiting.filter((each) => isRequestless(each) && !isGated(each)))) {
      const node = placer.nodeFor(pod)
      if (node) placer.bind(pod, node)
    }
  }
}

/** One cycle of Volcano's default actions for these gangs. Gives those that it admitted. */
export function runCycle(session: Session, gangs: readonly VolcanoGang[], placer: Placer): VolcanoGang[] {
  const jobs = gangs.flatMap((gang) => session.jobs.get(gang) ?? [])
  const outside = jobs.filter(({ gang }) => gang.phase === 'Pending')
  const admitted = outside.length > 0 ? new Enqueue(session).admit(outside) : []
  const eligible = jobs.filter(({ gang }) => gang.phase !== 'Pending' && gang.existingCount.isMet)
  allocate(session, eligible, placer)
  backfill(eligible, placer)
  return admitted
}
