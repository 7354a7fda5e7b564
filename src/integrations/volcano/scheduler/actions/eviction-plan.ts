import type { Node } from '../../../../cluster/node.js'
import type { Pod } from '../../../../cluster/pod.js'
import type { PodShape } from '../../../../cluster/pod-shape.js'
import { sumOf } from '../../../../kube/collections.js'
import { isResolvable } from '../../../../scheduler/plugin.js'
import { drawLevel, hashOfShape } from '../../../../scheduler/ranking.js'
import { inPodOrder, isPreemptable, isRequestless } from '../../gang.js'
import type { JobInfo, Task } from '../cache/job-info.js'
import type { QueueInfo } from '../cache/queue-info.js'
import type { Rooms } from '../cache/rooms.js'
import type { Session } from '../session.js'
import type { VictimTiers } from '../victim-tiers.js'
import { hasFutureIdle, pluginsFor } from './placers.js'

// The search for victims that the actions preempt and reclaim share.

/** What sets one way to evict apart from the others. */
export interface Evictor {
  readonly name: 'preempt' | 'reclaim'
  readonly rules: VictimTiers
  /** Whether a job of one queue may take pods from the other. */
  reaches(own: QueueInfo, other: QueueInfo): boolean
  /** Whether a job takes its own pods, and no others. */
  readonly isWithinJob?: boolean
  /** Whether pods of this shape may evict for a job of this queue. */
  mayEvictIn(queue: QueueInfo, shape: PodShape): boolean
  mayEvictFor?(preemptor: Task): boolean
  /** Whether the pod may be pipelined on a node that has no candidate for eviction. */
  readonly usesAnyNode: boolean
  /** Whether the best nodes are tried first. */
  readonly scoresNodes: boolean
  /** Whether enough pods have been evicted from the node. */
  fits(preemptor: Task, node: Node): boolean
}

/** A pod that is pipelined on a node, and the pods that must leave for it. */
export interface Move {
  readonly pod: Pod
  readonly node: Node
  readonly victims: readonly Pod[]
  /** How many nodes might have served. */
  readonly choices: number
}

function candidatesOn({ cache, groups }: Session, node: Node, mayTakeFrom: (other: JobInfo) => boolean): Task[] {
  const candidates: Task[] = []
  for (const pod of node.alive ? node.pods : []) {
    const job = pod.terminating ? undefined : cache.jobOf(pod)
    if (job && mayTakeFrom(job) && isPreemptable(pod) && !groups.pipelined.has(pod)) candidates.push({ pod, job })
  }
  return candidates
}

/** The room that evictions could make for this job, or for another of its queue and priority. */
export function roomsFor(session: Session, evictor: Evictor, job: JobInfo): Rooms {
  const { key, among } = evictor.rules.suspects(job)
  // All queues that reclaim share their rooms, though each then counts its own suspects too.
  const queue = evictor.name === 'preempt' ? job.queue : undefined
  return session.cache.roomsAfterEvictions(`${queue?.name ?? ''} ${key}`, (node) => {
    const candidates = candidatesOn(session, node, (other) =>
      queue ? other.queue === queue : other.queue.isReclaimable,
    )
    return candidates.length > 0 ? among(candidates).map(({ pod }) => pod) : []
  })
}

/** The last in the order of queues, jobs and pods goes first. */
function inVictimOrder({ tiers }: Session, tasks: Task[], preemptor: JobInfo): Task[] {
  const pods = inPodOrder(
    tasks.map(({ pod }) => pod),
    undefined,
    tiers.ordersPodsByPriority,
  )
  return tasks.sort(({ pod: podA, job: a }, { pod: podB, job: b }) => {
    if (a.queue !== b.queue) return tiers.victimQueueOrder(a.queue, b.queue, preemptor.queue)
    return (a === b ? 0 : tiers.compareJobs(b, a)) || pods.indexOf(podB) - pods.indexOf(podA)
  })
}

/** Volcano takes equal nodes in no particular order, so a seed shuffles them. */
function inNodeOrder(session: Session, { scoresNodes }: Evictor, pod: Pod, nodes: readonly Node[]): readonly Node[] {
  const { tieBreaker } = session.cluster.chance
  if (!scoresNodes && !tieBreaker) return nodes
  const plugins = pluginsFor(session, pod)
  const groups = nodes.map((node) => ({ node, size: 1 }))
  const relative = (scoresNodes ? plugins.relativeScorers : []).map(({ weight, scorer }) => ({
    weight,
    scores: scorer.scores(groups),
  }))
  const shapeHash = tieBreaker ? hashOfShape(pod.shape) : 0
  const rows = nodes.map((node, row) => ({
    node,
    score: scoresNodes
      ? plugins.nodeScore(node) + sumOf(relative, ({ weight, scores }) => weight * (scores[row] ?? 0))
      : 0,
    draw: tieBreaker ? drawLevel(tieBreaker, shapeHash, node) : 0,
  }))
  return rows.sort((a, b) => b.score - a.score || b.draw - a.draw).map(({ node }) => node)
}

/** Marks victims on the node as terminating until the pod fits. Returns them, or changes nothing if it never does. */
function makeRoomOn(session: Session, evictor: Evictor, preemptor: Task, node: Node): Pod[] | undefined {
  const { cluster } = session
  const { pod, job } = preemptor
  const candidates = candidatesOn(
    session,
    node,
    (other) => evictor.reaches(job.queue, other.queue) && (other === job) === Boolean(evictor.isWithinJob),
  ).filter((each) => evictor.name === 'reclaim' || !isRequestless(pod) || isRequestless(each.pod))
  if (candidates.length === 0 && !evictor.usesAnyNode) return undefined
  const allowed = evictor.rules.victims(preemptor, inVictimOrder(session, candidates, job)).map((each) => each.pod)
  if (!hasFutureIdle(session, pod, node, allowed) || !pluginsFor(session, pod).blockers(node).every(isResolvable))
    return undefined
  const evict = () => {
    for (let count = 0; ; count++) {
      if (evictor.fits(preemptor, node)) return allowed.slice(0, count)
      const next = allowed[count]
      if (!next) return undefined
      cluster.markTerminating(next)
    }
  }
  return cluster.journal.trial(evict, (victims) => victims !== undefined)
}

/** Makes room for one pod on the first of the nodes where that can be done, and pipelines it there. Call it in a trial. */
export function tryMove(session: Session, evictor: Evictor, preemptor: Task, nodes: readonly Node[]): Move | undefined {
  const { pod } = preemptor
  const mayEvict = evictor.mayEvictIn(preemptor.job.queue, pod.shape) && evictor.mayEvictFor?.(preemptor) !== false
  if (!mayEvict || pod.shape.spec.preemptionPolicy === 'Never') return undefined
  for (const node of inNodeOrder(session, evictor, pod, nodes)) {
    const victims = makeRoomOn(session, evictor, preemptor, node)
    if (!victims) continue
    session.pipeline(pod, node)
    return { pod, node, victims, choices: nodes.length }
  }
  return undefined
}

/** The moves after which the job no longer starves, or has no pod left. Empty unless it may keep them. Changes nothing. */
export function planEvictions(session: Session, evictor: Evictor, job: JobInfo): Move[] {
  const { cluster, tiers } = session
  const rooms = roomsFor(session, evictor, job)
  return cluster.journal.trial(() => {
    const moves: Move[] = []
    const hopeless = new Set<PodShape>()
    for (const pod of session.inOrder([...job.pending, ...job.requestless])) {
      if (!tiers.isStarving(job)) break
      if (hopeless.has(pod.shape)) continue
      const move = tryMove(session, evictor, { pod, job }, rooms.for(pluginsFor(session, pod).shape).nodes)
      if (move) moves.push(move)
      else if (!session.groups.nominations.has(pod)) hopeless.add(pod.shape)
    }
    return moves.length > 0 && tiers.isPipelined(job) ? moves : []
  })
}
