import type { Cluster } from '../../../cluster/cluster.js'
import type { Pod } from '../../../cluster/pod.js'
import { groupBy, own } from '../../../kube/collections.js'
import { controllerOf, type Metadata } from '../../../kube/objects/meta.js'
import { taskOf } from '../gang.js'
import type { VolcanoJobObject } from '../objects.js'

// Reads what a cluster dump shows about a Volcano Job: its PodGroup, and its spec if only its pods are there.

/** The name of the Job's PodGroup in the dump. Old releases of Volcano left the uid out of that name. */
export function storedGroupName(
  { objects, registry }: Cluster,
  { name, namespace, uid }: Metadata,
): string | undefined {
  if (objects.get('VolcanoPodGroup', `${name}-${uid}`, namespace)) return `${name}-${uid}`
  const isOwn = ({ metadata }: { metadata: Metadata }) => {
    const owner = controllerOf(metadata)
    return owner?.name === name && registry.find(owner).id === 'VolcanoJob'
  }
  return objects.list('VolcanoPodGroup', namespace).find(isOwn)?.metadata.name
}

/** Infers a Job from its pods. If its PodGroup is absent too, all the pods are taken to be its minimum. */
export function volcanoJobLike(cluster: Cluster, metadata: Metadata, pods: readonly Pod[]): VolcanoJobObject {
  const group = cluster.objects.get('VolcanoPodGroup', storedGroupName(cluster, metadata) ?? '', metadata.namespace)
  const tasks = [...groupBy(pods, ({ shape }) => taskOf(shape))].map(([name, members]) => {
    const { labels, spec } = (members.at(-1) as Pod).shape
    const minAvailable = own(group?.spec?.minTaskMember, name)
    const replicas = Math.max(members.length, minAvailable ?? 0)
    const policy = group?.spec?.subGroupPolicy?.find((each) => each.name === name)
    const partitionPolicy = policy && {
      partitionSize: policy.subGroupSize,
      minPartitions: policy.minSubGroups,
      networkTopology: policy.networkTopology,
    }
    return { name, replicas, minAvailable, partitionPolicy, template: { metadata: { labels }, spec } }
  })
  const {
    minMember,
    priorityClassName,
    networkTopology,
    queue = own(pods[0]?.shape.labels, 'volcano.sh/queue-name'),
  } = group?.spec ?? {}
  const spec = { minAvailable: minMember, queue, priorityClassName, networkTopology, tasks }
  return { apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', metadata, spec }
}
