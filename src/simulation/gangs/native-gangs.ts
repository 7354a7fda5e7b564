import type { Cluster } from '../../cluster/cluster.js'
import type { Pod } from '../../cluster/pod.js'
import type { ShapeFields } from '../../cluster/pod-shape.js'
import type { GroupName } from '../../scheduler/gangs/gang.js'
import { Gang } from '../../scheduler/gangs/gang.js'
import { Gangs } from './gangs.js'

/** A gang of Kubernetes' native gang scheduling: the pods that name one PodGroup, or one group of a Workload. */
export class NativeGang extends Gang {
  inSchedulingOrder(): Pod[] {
    return this.waiting.sort((a, b) => b.shape.priority - a.shape.priority || a.id - b.id)
  }

  /** Once the gang has its minimum, further members are scheduled one by one. */
  decidesAbout(pod: Pod): boolean {
    return this.awaits(pod) && !this.placedCount.isMet
  }

  /** Reads the minimum from the PodGroup or Workload, which may be absent. The `basic` policy has a minimum of 0. */
  readSpec({ objects, journal }: Cluster): this {
    const { kind, name, namespace, part } = this.group
    const ofWorkload = () =>
      objects.get('Workload', name, namespace)?.spec?.podGroups?.find((each) => each.name === part)
    const ofPodGroup = () => {
      const podGroup = objects.get('PodGroup', name, namespace)
      return podGroup && { policy: podGroup.spec?.schedulingPolicy }
    }
    const group = kind === 'Workload' ? ofWorkload() : ofPodGroup()
    journal.set<NativeGang, 'spec'>(this, 'spec', group && { minMember: group.policy?.gang?.minCount ?? 0 })
    return this
  }
}

/** Finds or creates the gang of a group. */
export function nativeGang(cluster: Cluster, group: GroupName): Gang {
  const gangs = cluster.part(Gangs)
  return gangs.find(group) ?? gangs.add(new NativeGang(group).readSpec(cluster))
}

export function nativeGroupNamedBy({
  namespace,
  spec,
}: Pick<ShapeFields, 'namespace' | 'spec'>): GroupName | undefined {
  const { schedulingGroup, workloadRef } = spec
  if (schedulingGroup?.podGroupName) return { kind: 'PodGroup', namespace, name: schedulingGroup.podGroupName }
  if (!workloadRef?.name) return undefined
  const { name, podGroup: part, podGroupReplicaKey: replica } = workloadRef
  return { kind: 'Workload', namespace, name, part, replica }
}
