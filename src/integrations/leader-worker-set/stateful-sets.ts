import { own } from '../../kube/collections.js'
import type { Labels, OwnerReference } from '../../kube/objects/meta.js'
import type { StatefulSetObject } from '../../kube/objects/workloads.js'
import {
  GROUP_INDEX_LABEL,
  GROUP_KEY_LABEL,
  type LeaderWorkerSetObject,
  NAME_LABEL,
  REVISION_LABEL,
  sizeOf,
  WORKER_INDEX_LABEL,
} from './objects.js'
import { type GroupRevision, podAnnotationsOf, withMetadata } from './revisions.js'
import type { Position } from './rolling-update.js'

// The StatefulSets of a LeaderWorkerSet: one of all leaders, and one of the workers of each.

function statefulSetOf(
  { metadata: { namespace, name: serviceName }, spec: { leaderWorkerTemplate } }: LeaderWorkerSetObject,
  name: string,
  owner: OwnerReference,
  spec: StatefulSetObject['spec'],
): StatefulSetObject {
  const { volumeClaimTemplates } = leaderWorkerTemplate
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name, namespace, ownerReferences: [owner] },
    spec: { serviceName, podManagementPolicy: 'Parallel', volumeClaimTemplates, ...spec },
  }
}

export function leadersOf(
  object: LeaderWorkerSetObject,
  owner: OwnerReference,
  { leader }: GroupRevision,
  { replicas, partition }: Position,
): StatefulSetObject {
  const { name } = object.metadata
  const { maxUnavailable } = object.spec.rolloutStrategy?.rollingUpdateConfiguration ?? {}
  return statefulSetOf(object, name, owner, {
    replicas,
    selector: { matchLabels: { [NAME_LABEL]: name, [WORKER_INDEX_LABEL]: '0' } },
    updateStrategy: { rollingUpdate: { partition, maxUnavailable } },
    template: leader.object,
  })
}

/** The leader that a group's workers are made for. */
export interface Leader {
  readonly name: string
  readonly labels: Labels
  /** With exclusive placement: the label of its node's domain. */
  readonly domain?: Labels | undefined
}

/** The real one is owned by its leader Pod. Here the LeaderWorkerSet owns it, and deletes it with that pod. */
export function workersOf(
  object: LeaderWorkerSetObject,
  owner: OwnerReference,
  { key, worker }: GroupRevision,
  leader: Leader,
): StatefulSetObject {
  const selected = [NAME_LABEL, GROUP_INDEX_LABEL, GROUP_KEY_LABEL]
  const matchLabels = Object.fromEntries(selected.map((label) => [label, own(leader.labels, label) ?? '']))
  const { metadata, spec } = withMetadata(
    worker.object,
    { ...matchLabels, [REVISION_LABEL]: key },
    podAnnotationsOf(object),
  )
  return statefulSetOf(object, leader.name, owner, {
    replicas: sizeOf(object) - 1,
    ordinals: { start: 1 },
    selector: { matchLabels },
    template: {
      metadata,
      spec: leader.domain ? { ...spec, nodeSelector: { ...spec?.nodeSelector, ...leader.domain } } : spec,
    },
  })
}
