import type { Cluster } from '../../cluster/cluster.js'
import type { Pod } from '../../cluster/pod.js'
import type { ShapeFields } from '../../cluster/pod-shape.js'
import type { GroupName } from '../../scheduler/gangs/gang.js'
import { Gang } from '../../scheduler/gangs/gang.js'
import { Gangs } from './gangs.js'

// Kubernetes' own gangs: the pods that name one PodGroup, or one group of a Workload.

export class NativeGang extends Gang {
  inSchedulingOrder(): Pod[] {
    return this.waiting.sort((a, b) => b.shape.priority - a.shape.priority || a.id - b.id)
  }

  /** Past the minimum, a member is a pod like any other. */
  decidesAbout(pod: Pod): boolean {
    return this.awaits(pod) && !this.placedCount.isMet
  }

  /** Reads its group's object, which may be absent. One with the `basic` policy asks for nothing. */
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
