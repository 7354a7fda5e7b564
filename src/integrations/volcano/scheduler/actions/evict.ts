import { distinct, getOrCreate } from '../../../../kube/collections.js'
import type { Caveat } from '../../../../kube/notes.js'
import { isResolvable } from '../../../../scheduler/plugin.js'
import { PREEMPTED } from '../../../../scheduler/scheduler.js'
import type { JobInfo, Task } from '../cache/job-info.js'
import type { Line, PodsNeeded } from '../cache/lines.js'
import type { QueueInfo } from '../cache/queue-info.js'
import type { Rooms } from '../cache/rooms.js'
import type { Session } from '../session.js'
import { type Evictor, type Move, planEvictions, roomsFor, tryMove } from './eviction-plan.js'
import { failsAlike, fitsInFuture, hasFutureIdle, pluginsFor } from './placers.js'

// The actions that evict: preempt within a queue, and reclaim between queues.

/** How often a gang may evict, beside twice for each of its pods. Jobs that go on beyond that evict each other in turn. */
const MOST_EVICTIONS = 20

const ENDLESS: Caveat = {
  code: 'volcano-configuration',
  message:
    "With Volcano's configuration, this job and others evict each other over and over, so stowage has stopped it. " +
    'Put the plugin that should choose the victims in the first tier that has a say in them.',
}

/** A pod that has had others evicted does not preempt again, as long as its node could take it. */
function awaitsVictims(session: Session, { pod }: Task): boolean {
  const node = session.groups.nominations.get(pod)
  return (
    node !== undefined && session.cluster.index.has(node) && pluginsFor(session, pod).blockers(node).every(isResolvable)
  )
}

function preemptor(session: Session): Evictor {
  const { tiers } = session
  return {
    name: 'preempt',
    rules: tiers.preemptable,
    reaches: (own, other) => own === other,
    mayEvictIn: (queue) => !tiers.whyPlacesNone(queue),
    mayEvictFor: (task) => !task.job.gang.hasNetworkTopology && !awaitsVictims(session, task),
    usesAnyNode: true,
    scoresNodes: true,
    fits: ({ pod, job }, node) =>
      !tiers.limitAgainst(job.queue, pod.shape.demands.requests) && fitsInFuture(session, pod, node),
  }
}

function reclaimer(session: Session): Evictor {
  const { tiers } = session
  return {
    name: 'reclaim',
    rules: tiers.reclaimable,
    reaches: (own, other) => own !== other && other.isReclaimable,
    mayEvictIn: (queue, { demands }) => tiers.mayReclaim(queue, demands.requests),
    usesAnyNode: false,
    scoresNodes: false,
    fits: ({ pod }, node) => hasFutureIdle(session, pod, node),
  }
}

/** Evicts the victims and pipelines the pods. Moves without any victim are left to allocate. */
function carryOut(session: Session, { name }: Evictor, { gang, queue, size }: JobInfo, moves: readonly Move[]): void {
  const { cluster, pods, doubts, workloads } = session.deps
  const first = moves.find(({ victims }) => victims.length > 0)
  const allowed = MOST_EVICTIONS + 2 * size
  if (!first || gang.evictions > allowed) return
  cluster.journal.set(gang, 'evictions', gang.evictions + 1)
  session.groups.markChanged(gang)
  if (gang.evictions > allowed) {
    doubts.raise(ENDLESS, workloads.ofGang(gang) ?? workloads.ownerOf(first.pod).root)
    return
  }
  for (const { pod, node, victims, choices } of moves) {
    const reason = `to make room for ${pod.key}${name === 'reclaim' ? `, which reclaims it for queue ${queue.name}` : ''}`
    for (const victim of victims) pods.terminate(victim, { type: 'Preempted', reason, disruption: PREEMPTED, by: pod })
    if (pod.terminating) continue
    if (victims.length > 0) session.groups.nominations.set(pod, node)
    cluster.chance.log.record(node, choices, true)
    session.pipeline(pod, node)
  }
}

/** Lets each starving job of these queues evict from other jobs, if that gets it far enough. */
function evictForJobs(session: Session, evictor: Evictor, queues: readonly QueueInfo[]): void {
  const { cache, tiers } = session
  const failed = new Set<Line<PodsNeeded> | undefined>()
  const ofAllQueues = new Map<number, Rooms>()
  const testFor = () => {
    const roomsByPriority = evictor.name === 'reclaim' ? ofAllQueues : new Map<number, Rooms>()
    return (line: Line<PodsNeeded>) => {
      const { needs, jobs } = line
      const job = jobs[0]
      // The other jobs of a line starve even if this one has had its turn.
      if (!job || (jobs.length === 1 && !tiers.isStarving(job)) || failed.has(line)) return false
      const rooms =
        roomsByPriority.get(job.priority) ??
        getOrCreate(roomsByPriority, job.priority, () => roomsFor(session, evictor, job))
      if (!rooms.hasSuspects || !rooms.mayHold(needs)) return false
      return needs.shapes.some(
        ({ shape }) => evictor.mayEvictIn(job.queue, shape) && rooms.for(shape).withSuspects.size > 0,
      )
    }
  }
  for (const { lineup } of session.lineups(cache.admitted, queues, testFor)) {
    for (const job of lineup) {
      if (!tiers.isStarving(job)) continue
      const moves = planEvictions(session, evictor, job)
      carryOut(session, evictor, job, moves)
      if (moves.length === 0 && failsAlike(session, job)) failed.add(cache.admitted.lineOf(job))
    }
  }
}

/** Lets a job's Pending pods evict its own placed ones, one at a time. */
function preemptWithin(session: Session, job: JobInfo): void {
  const evictor = { ...preemptor(session), isWithinJob: true }
  const nodes = distinct(job.gang.placed.flatMap(({ node }) => node ?? [])).filter((node) =>
    session.cluster.index.has(node),
  )
  for (const pod of session.inOrder(job.pending)) {
    const move = session.cluster.journal.trial(() => tryMove(session, evictor, { pod, job }, nodes))
    if (!move) return
    carryOut(session, evictor, job, [move])
  }
}

export function preempt(session: Session): void {
  const { cache, tiers } = session
  const evictor = preemptor(session)
  const starving = (jobs: Iterable<JobInfo>) => [...jobs].filter((job) => tiers.isStarving(job)).sort(tiers.jobOrder)
  const started = starving(cache.partlyPlaced)
  evictForJobs(session, evictor, session.queuesWith(cache.admitted))
  // Jobs that wait only for pods without requests stand in no line.
  for (const job of starving(cache.backfillable)) {
    const isCrowdedOut =
      job.pending.length === 0 && job.requestless.some(({ shape }) => !cache.scheduler.bestNode(shape))
    if (isCrowdedOut) carryOut(session, evictor, job, planEvictions(session, evictor, job))
  }
  for (const job of started) preemptWithin(session, job)
}

export function reclaim(session: Session): void {
  const { cache, tiers } = session
  evictForJobs(
    session,
    reclaimer(session),
    session.queuesWith(cache.admitted, (queue) => !tiers.isOverused(queue) && tiers.isOwedAnything(queue)),
  )
}

/** The moves that the configured actions would make for this job, if it were the only one that waits. */
export function wouldEvictFor(session: Session, job: JobInfo): readonly Move[] {
  const { tiers, config } = session
  for (const action of config.actions) {
    const evictor =
      action === 'preempt'
        ? preemptor(session)
        : action === 'reclaim' && !tiers.isOverused(job.queue) && reclaimer(session)
    const moves = evictor && job.isAdmitted && tiers.isValid(job) ? planEvictions(session, evictor, job) : []
    if (moves.some(({ victims }) => victims.length > 0)) return moves
  }
  return []
}
