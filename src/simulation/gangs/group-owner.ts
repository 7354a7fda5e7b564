import { controllerOf } from '../../kube/objects/meta.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { ControlPlane } from '../control-plane.js'
import type { Workload } from '../workloads/workload.js'

/** The workload that answers for a gang: the one that the gang is reported as, or else the one that made its group. */
export function ownerOfGang(
  gang: Gang,
  { cluster, workloads }: Pick<ControlPlane, 'cluster' | 'workloads'>,
): Workload | undefined {
  const reported = workloads.ofGang(gang)
  const group = reported ? undefined : cluster.objects.find(gang.group)
  const owner = group && controllerOf(group.object.metadata)
  return owner ? workloads.findLive(cluster.registry.keyOfOwner(owner, gang.group.namespace)) : reported
}
