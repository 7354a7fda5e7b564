import type { Pod } from '../../cluster/pod.js'
import { groupBy, own } from '../../kube/collections.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import type { GuessedOwner } from '../../simulation/integration.js'
import { GROUP_LABEL, NODE_TYPE_LABEL } from './groups.js'
import type { RayClusterObject } from './objects.js'

function templateLike(pods: readonly Pod[] | undefined): PodTemplate | undefined {
  const { labels, annotations, spec } = pods?.at(-1)?.shape ?? {}
  return spec && { metadata: { labels, annotations }, spec }
}

/** A RayCluster that the input lacks, with a group for each that its pods name. */
export function clusterLike({ apiVersion, kind, metadata }: GuessedOwner, pods: readonly Pod[]): RayClusterObject {
  const byType = groupBy(pods, ({ shape }) => own(shape.labels, NODE_TYPE_LABEL))
  const groups = groupBy(byType.get('worker') ?? [], ({ shape }) => own(shape.labels, GROUP_LABEL))
  const workerGroupSpecs = [...groups].map(([groupName, members]) => ({
    groupName,
    replicas: members.length,
    template: templateLike(members),
  }))
  const headGroupSpec = { template: templateLike(byType.get('head')) }
  return { apiVersion, kind, metadata, spec: { headGroupSpec, workerGroupSpecs } }
}
