import type { Caveat } from '../../kube/notes.js'
import { judge } from '../judgement.js'
import type { Shortfall, ShortWorkload, StrandedWorkload } from '../results.js'
import type { OwnerHistory } from './history.js'
import type { Reading, TopOwner } from './reading.js'
import { type Stranded, UndoTrial } from './trial.js'

// Which workloads lack pods in each reading, and what keeps those pods from running.

/** How many workloads get the causes of every node, which take long to work out and to read. */
export const MAX_WITH_CAUSES = 50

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

/** The workload as stranded, if it lacks more pods than it did, or its Pending pods could be placed and now cannot. */
export function strandedOf(history: OwnerHistory, [earlier, later]: readonly [Reading, Reading]): Stranded | undefined {
  if (!isShort(history.after)) return undefined
  const [before, after] = [shortfallOf(history.before), shortfallOf(history.after)]
  const stuckBefore = countStuck(history.before, earlier)
  const isNowStuck = stuckBefore < before.pending && countStuck(history.after, later) > stuckBefore
  const excused = isNowStuck ? { ...before, pending: stuckBefore } : before
  return after.pending > excused.pending || after.unmade > excused.unmade ? { history, excused } : undefined
}

/** What keeps a stranded workload's pods from running. `explanation` is set if there is no change to look for. */
export interface Symptoms extends Pick<StrandedWorkload, 'message' | 'causes'> {
  readonly caveat?: Caveat | undefined
  readonly explanation?: 'fits' | 'unknown' | undefined
}

export function symptomsOf(stranded: Stranded, readings: readonly [Reading, Reading], withCauses: boolean): Symptoms {
  const { sim, cluster } = readings[1]
  const { owner } = stranded.history
  return cluster.journal.trial((): Symptoms => {
    const trial = new UndoTrial(readings, [], [])
    const left = trial.placePending(owner)
    const pod = left.length > stranded.excused.pending ? left.at(-1) : undefined
    if (!pod) {
      if (trial.mends(stranded)) return { message: null, causes: [], explanation: 'fits' }
      return { message: owner.unmade?.message ?? null, causes: [] }
    }
    const explanation = sim.schedulers.schedulerFor(pod.shape) ? undefined : 'unknown'
    if (!withCauses) return { ...sim.whyPending(pod), explanation }
    const { message, causes, caveat } = judge(sim, pod)
    return { message, causes, caveat, explanation }
  })
}
