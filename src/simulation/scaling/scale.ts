import { withValueAt } from '../../kube/shape-check.js'
import type { ControlPlane } from '../control-plane.js'
import type { Workload } from '../workloads/workload.js'

/** Whether a workload's size can be set. The owner of a ReplicaSet would set that one's back. */
export function isScalable({ definition, parent }: Workload): boolean {
  return definition.scalePath !== undefined && !parent
}

/** The value of a workload's `scale` subresource. It counts groups or shards where the kind has those, and not pods. */
export function replicasOf({ scale, desired }: Workload): number {
  return scale ?? desired
}

/** Writes a workload's `scale` subresource. */
export function scale(
  { api, workloads }: Pick<ControlPlane, 'api' | 'workloads'>,
  workload: Workload,
  replicas: number,
): void {
  const { key, definition } = workload
  const { scalePath } = definition
  if (!scalePath || replicas === replicasOf(workload)) return
  api.update(key.kind, key, (object) => withValueAt(object, scalePath, replicas))
  workloads.requeue(workload)
}
