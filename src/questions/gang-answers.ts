import type { Pod } from '../cluster/pod.js'
import type { Scheduler } from '../scheduler/scheduler.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'

export interface GangJudgement {
  readonly verdict: 'fits' | 'pending' | 'refused' | 'unknown'
  /** What the gang waits for, with the numbers; `null` if the pod would be placed. */
  readonly message: string | null
  /** Its filters and scores explain the nodes for this one pod. It never preempts. */
  readonly scheduler: Scheduler
}

/**
 * Whether a Pending pod would be placed, given its whole gang; `undefined` for a pod that is in none. Members that its
 * Volcano Job has yet to make are made for the trial. The cluster is left as it was.
 */
export function judgeGang(_sim: Simulation, _pod: Pod): GangJudgement | undefined {
  return undefined
}

/**
 * The same for a Volcano Job or a PodGroup as a whole, which may have no pods since it was not admitted; `undefined`
 * for any other workload. `workload.specimens()` has one pod of each task to explain the nodes with.
 */
export function judgeGangOf(_sim: Simulation, _workload: Workload): GangJudgement | undefined {
  return undefined
}
