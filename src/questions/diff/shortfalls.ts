import { targetOf } from '../../simulation/workloads/daemon-pods.js'
import type { Shortfall, ShortWorkload } from '../results.js'
import type { OwnerHistory } from './history.js'
import type { Reading, Readings, TopOwner } from './reading.js'
import { type Stranded, UndoTrial } from './trial.js'

// Which workloads lack pods in each reading.

function shortfallOf(owner: TopOwner | undefined): Shortfall {
  return { pending: owner?.pending.length ?? 0, unmade: owner?.unmadeCount ?? 0 }
}

export function isShort(owner: TopOwner | undefined): boolean {
  const { pending, unmade } = shortfallOf(owner)
  return pending + unmade > 0
}

export function shortWorkloadOf(history: OwnerHistory, before = shortfallOf(history.before)): ShortWorkload {
  const { kind, namespace, name } = history.identity
  const { key, workloads } = history.owner
  const label = workloads.find((each) => each.key.kind === key.kind)?.definition.label
  const { pending = [] } = (isShort(history.after) ? history.after : history.before) ?? {}
  return {
    kind,
    label,
    namespace,
    name,
    before,
    after: shortfallOf(history.after),
    pods: pending.map((pod) => pod.key),
  }
}

/** How many of an owner's Pending pods fit no node, as opposed to those that the scheduler has not got to yet. */
function countStuck(owner: TopOwner | undefined, reading: Reading): number {
  if (!owner || owner.pending.length === 0) return 0
  return reading.cluster.journal.trial(() => new UndoTrial([reading, reading], [], []).placePending(owner).length)
}

/** How many places it has lost. A DaemonSet's pods cannot stand in for each other, so there each node counts alone. */
function countDisplaced({ before, after, left, arrived, isDaemon }: OwnerHistory): number {
  if (!before || !after) return 0
  if (!isDaemon) return Math.max(0, left.length - arrived.length)
  const vacated = new Set(left.map(({ node }) => node?.name))
  return after.pending.filter((pod) => vacated.has(targetOf(pod))).length
}

/**
 * The workload as stranded, if it lacks more pods than it did, has fewer placed while it lacks any, or its Pending pods
 * could be placed and now cannot.
 */
export function strandedOf(history: OwnerHistory, [earlier, later]: Readings): Stranded | undefined {
  if (!isShort(history.after)) return undefined
  const [before, after] = [shortfallOf(history.before), shortfallOf(history.after)]
  const stuckBefore = countStuck(history.before, earlier)
  const isNowStuck = stuckBefore < before.pending && countStuck(history.after, later) > stuckBefore
  const displaced = countDisplaced(history)
  const displacedPending = Math.min(displaced, after.pending)
  const displacedUnmade = Math.min(displaced - displacedPending, after.unmade)
  const lessDisplaced = (count: number, then: number, now: number) => (count > 0 ? Math.min(then, now - count) : then)
  const excused = {
    pending: lessDisplaced(displacedPending, isNowStuck ? stuckBefore : before.pending, after.pending),
    unmade: lessDisplaced(displacedUnmade, before.unmade, after.unmade),
  }
  return after.pending > excused.pending || after.unmade > excused.unmade ? { history, excused } : undefined
}

/** How many more pods it lacks than it did. */
export function countLost({ history, excused }: Stranded): number {
  const { pending, unmade } = shortfallOf(history.after)
  return Math.max(0, pending - excused.pending) + Math.max(0, unmade - excused.unmade)
}
