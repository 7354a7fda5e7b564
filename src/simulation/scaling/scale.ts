import { withValueAt } from '../../kube/shape-check.js'
import type { Workload, WorkloadDeps } from '../workloads/workload.js'

/** Whether a workload's size can be set. The owner of a ReplicaSet would set that one's back. */
export function isScalable({ definition, parent }: Workload): boolean {
  return definition.scalePath !== undefined && !parent
}

/** A workload whose own operator may scale it with the load, with no autoscaler's object. */
export interface SelfScaling extends Workload {
  /** Takes the load to hold the workload at its minimum or its maximum. Returns false if its autoscaling is off. */
  holdAt(level: 'min' | 'max'): boolean
}

export function mayScaleItself(workload: Workload): workload is SelfScaling {
  return 'holdAt' in workload
}

/** The value of a workload's `scale` subresource. It counts groups or shards where the kind has those, and not pods. */
export function replicasOf({ scale, desired }: Workload): number {
  return scale ?? desired
}

/** Writes a workload's `scale` subresource. */
export function scale(
  { api, workloads }: Pick<WorkloadDeps, 'api' | 'workloads'>,
  workload: Workload,
  replicas: number,
): void {
  const { key, definition } = workload
  const { scalePath } = definition
  if (!scalePath || replicas === replicasOf(workload)) return
  api.update(key.kind, key, (object) => withValueAt(object, scalePath, replicas))
  workloads.requeue(workload)
}
