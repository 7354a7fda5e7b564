import type { Node } from '../../../cluster/node.js'
import type { Pod } from '../../../cluster/pod.js'
import { groupBy } from '../../../kube/collections.js'
import { hashOf } from '../../../kube/random.js'
import { isGated } from '../../../scheduler/gangs/gang.js'
import { type Placer, Turns } from '../../../scheduler/gangs/turns.js'
import { inPodOrder, isRequestless, type VolcanoGang } from '../gang.js'
import { POD_COUNT, Sum } from './amounts.js'
import { Gate } from './enqueue.js'
import { inQueueOrder, type QueueShare } from './queues.js'
import { byQueueThenJob, inJobOrder, type Session, type Standing } from './session.js'

interface Contestant {
  readonly standing: Standing
  readonly turns: Turns
}

/** Keeps one turn within what the queue deserves. `taken` is what the turn has bound. */
export function withinShare(placer: Placer, queue: QueueShare, taken = new Sum()) {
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
function takeTurn(session: Session, { standing, turns }: Contestant, placer: Placer): boolean {
  const taken = new Sum()
  if (!turns.take(session.cluster.journal, withinShare(placer, standing.queue, taken))) return false
  standing.queue.held.add(taken)
  standing.share = session.shareOf(standing.held.add(taken))
  standing.isReady = true
  return turns.hasMore
}

/** The first gang of the first queue takes a turn, and then both orders are taken again. */
function allocate(session: Session, standings: readonly Standing[], placer: Placer): void {
  const { tieBreaker } = session.cluster.chance
  const [anyNode] = session.cluster.nodes
  const drawOf = tieBreaker && anyNode && ((pod: Pod) => tieBreaker(hashOf(pod.key), anyNode))
  const contestants = standings
    .toSorted((a, b) => inJobOrder(b, a))
    .map((standing) => ({ standing, turns: new Turns(standing.gang, standing.gang.inSchedulingOrder(drawOf)) }))
  // In each line, the next to go is last.
  const lines = groupBy(contestants, ({ standing }) => standing.queue)
  while (lines.size > 0) {
    const [queue, line] = [...lines].reduce((first, each) => (inQueueOrder(each[0], first[0]) < 0 ? each : first))
    const next = line.pop()
    if (!next) {
      lines.delete(queue)
    } else if (takeTurn(session, next, placer)) {
      line.splice(line.findLastIndex(({ standing }) => inJobOrder(standing, next.standing) > 0) + 1, 0, next)
    }
  }
}

/** Pods without requests go wherever the filters allow, whatever their queue holds. */
function backfill(standings: readonly Standing[], placer: Placer): void {
  for (const { gang } of standings.filter(({ isReady }) => isReady).sort(byQueueThenJob)) {
    for (const pod of inPodOrder(gang.waiting.filter((each) => isRequestless(each) && !isGated(each)))) {
      const node = placer.nodeFor(pod)
      if (node) placer.bind(pod, node)
    }
  }
}

/** One cycle of Volcano's default actions for these gangs. Gives those that it admitted. */
export function runCycle(session: Session, gangs: readonly VolcanoGang[], placer: Placer): VolcanoGang[] {
  const standings = gangs.flatMap((gang) => session.standings.get(gang) ?? [])
  const outside = standings.filter(({ gang }) => gang.phase === 'Pending')
  const admitted = outside.length > 0 ? new Gate(session).admit(outside) : []
  const eligible = standings.filter(({ gang }) => gang.phase !== 'Pending' && gang.present.isMet)
  allocate(session, eligible, placer)
  backfill(eligible, placer)
  return admitted
}
