import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import { Stage, stageOf } from '../../simulation/workloads/stages.js'
import type { StatefulSet } from '../../simulation/workloads/stateful-set.js'
import { REVISION_LABEL } from './objects.js'

/** A leader and its workers, as they are at one moment. */
export interface Group {
  readonly leader: Pod | undefined
  /** Absent until they are made, and for ever in a group of one. */
  readonly workers: StatefulSet | undefined
  readonly needsWorkers: boolean
}

export function revisionKeyOf(pod: Pod | undefined): string | undefined {
  return own(pod?.shape.labels, REVISION_LABEL)
}

/** Whether the group is whole, with every pod at this stage or a later one. */
export function hasReached({ leader, workers, needsWorkers }: Group, stage: Stage): boolean {
  if (!leader || stageOf(leader) < stage) return false
  return workers ? workers.countFrom(stage) >= workers.desired : !needsWorkers
}

/** Whether every pod of the group exists, and has left the phase Pending. */
export function hasStarted({ leader, workers }: Group): boolean {
  const isStarted = (pod: Pod) => pod.node && (pod.ready || (pod.stored && pod.stored.status?.phase !== 'Pending'))
  return Boolean(
    leader && workers && workers.pods.length === workers.desired && [leader, ...workers.pods].every(isStarted),
  )
}

/** What a group that is not Ready lacks. */
export function whyNotReady({ leader, workers }: Group): string {
  if (!leader) return 'it has no leader'
  if (stageOf(leader) < Stage.ready) return `its leader ${leader.name} is not Ready`
  const lacking = workers?.pods.find((pod) => stageOf(pod) < Stage.ready)
  return lacking ? `its worker ${lacking.name} is not Ready` : 'it lacks workers'
}
