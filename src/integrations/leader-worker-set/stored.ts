import type { Cluster } from '../../cluster/cluster.js'
import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import { INFERRED } from '../../kube/inferred.js'
import type { Entry } from '../../kube/kinds.js'
import type { OwnerReference } from '../../kube/objects/meta.js'
import { Template } from '../../kube/template.js'
import { REVISION_HASH_LABEL } from '../../kube/well-known.js'
import { ordinalOf } from '../../simulation/workloads/ordinals.js'
import type { StatefulSet } from '../../simulation/workloads/stateful-set.js'
import { revisionKeyOf } from './group.js'
import { type LeaderWorkerSetObject, REVISION_LABEL, SIZE_ANNOTATION } from './objects.js'
import type { GroupRevision } from './revisions.js'

/** Infers a LeaderWorkerSet from its StatefulSets. Its policies stay unknown. */
export function leaderWorkerSetLike(
  { apiVersion = 'leaderworkerset.x-k8s.io/v1', kind, name, uid }: OwnerReference,
  dependents: readonly Entry[],
): LeaderWorkerSetObject | undefined {
  const sets = dependents.flatMap((entry) => (entry.kind === 'StatefulSet' ? entry.object : []))
  const leaders = sets.find(({ metadata }) => metadata.name === name)
  if (!leaders) return undefined
  const { template, replicas = 1, ordinals, volumeClaimTemplates } = leaders.spec
  const sizes = sets.map(({ spec }) => (spec === leaders.spec ? 1 : (spec.ordinals?.start ?? 1) + (spec.replicas ?? 1)))
  const size = Number(own(template.metadata?.annotations, SIZE_ANNOTATION)) || sizes.reduce((a, b) => Math.max(a, b))
  return {
    apiVersion,
    kind,
    metadata: { name, uid, namespace: leaders.metadata.namespace, annotations: INFERRED },
    spec: {
      replicas: replicas + (ordinals?.start ?? 0),
      leaderWorkerTemplate: { size, workerTemplate: template, volumeClaimTemplates },
    },
  }
}

/** The revision that a group of the input shows. */
export function revisionOfGroup(
  pod: Pod,
  leaders: StatefulSet,
  workers: StatefulSet | undefined,
  { objects }: Cluster,
): GroupRevision {
  const record = objects.entry(
    'ControllerRevision',
    own(pod.shape.labels, REVISION_HASH_LABEL) ?? '',
    leaders.namespace,
  )
  const key = revisionKeyOf(pod) ?? ''
  const { labels, annotations, spec } = pod.shape
  const isNewest = revisionKeyIn(leaders) === key
  const leader = isNewest
    ? leaders.template
    : record?.object.data?.spec?.template
      ? Template.of(record)
      : new Template({ metadata: { labels, annotations }, spec }, undefined, 'StatefulSet')
  return { key, leader, worker: workers?.template ?? leader }
}

/** The revision that the leaders' StatefulSet is at. An update begins with the last leader. */
export function revisionKeyIn({ template, pods }: StatefulSet): string | undefined {
  const last = pods.reduce<Pod | undefined>((a, b) => (a && ordinalOf(a) > ordinalOf(b) ? a : b), undefined)
  return own(template.object.metadata?.labels, REVISION_LABEL) ?? revisionKeyOf(last)
}
