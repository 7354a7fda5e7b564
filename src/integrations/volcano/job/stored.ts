import type { Cluster } from '../../../cluster/cluster.js'
import type { Pod } from '../../../cluster/pod.js'
import { groupBy, own } from '../../../kube/collections.js'
import { controllerOf, type Metadata } from '../../../kube/objects/meta.js'
import { taskOf } from '../gang.js'
import type { VolcanoJobObject } from '../objects.js'

/** The PodGroup that the dump has for a Job. Old releases of Volcano left the uid out of its name. */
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

/** A Job like the one that must have made these pods. Without its PodGroup, it is taken to need them all. */
export function volcanoJobLike(cluster: Cluster, metadata: Metadata, pods: readonly Pod[]): VolcanoJobObject {
  const group = cluster.objects.get('VolcanoPodGroup', storedGroupName(cluster, metadata) ?? '', metadata.namespace)
  const tasks = [...groupBy(pods, ({ shape }) => taskOf(shape))].map(([name, members]) => {
    const { labels, spec } = (members.at(-1) as Pod).shape
    const minAvailable = own(group?.spec?.minTaskMember, name)
    const replicas = Math.max(members.length, minAvailable ?? 0)
    return { name, replicas, minAvailable, template: { metadata: { labels }, spec } }
  })
  const {
    minMember,
    priorityClassName,
    queue = own(pods[0]?.shape.labels, 'volcano.sh/queue-name'),
  } = group?.spec ?? {}
  const spec = { minAvailable: minMember, queue, priorityClassName, tasks }
  return { apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', metadata, spec }
}
