import { own } from '../../kube/collections.js'
import { slimClaimTemplate } from '../../kube/slim.js'
import { open, struct } from '../../kube/validation/layout.js'
import { withSpecAndStatus } from '../../kube/validation/layouts/objects.js'
import { podTemplate } from '../../kube/validation/layouts/pod.js'
import { dnsLabel } from '../../kube/validation/syntax.js'
import type { Integration, KindDefinition } from '../../questions/integration.js'
import type { OrdinalLabels } from '../../scheduler/shared-shapes.js'
import type { AdmissionExtension } from '../../simulation/admission/pod-mutator.js'
import { LeaderWorkerSet } from './controller.js'
import {
  AFTER_START_ANNOTATION,
  EXCLUSIVE_ANNOTATION,
  leaderWorkerSet,
  NAME_LABEL,
  SIZE_ANNOTATION,
  SUBGROUP_EXCLUSIVE_ANNOTATION,
  SUBGROUP_SIZE_ANNOTATION,
  SUBGROUP_TYPE_ANNOTATION,
  WORKER_INDEX_LABEL,
  withDefaults,
} from './objects.js'
import { POD_WEBHOOK } from './pod-webhook.js'
import { podSetsOfGroups } from './revisions.js'
import { leaderWorkerSetLike } from './stored.js'
import { checkLeaderWorkerSet, checkLeaderWorkerSetUpdate } from './validation.js'

// Releases of LeaderWorkerSet differ in their own fields, so only those of the pod templates are checked for misspellings.
const templates = open(struct({}, { leaderTemplate: podTemplate, workerTemplate: podTemplate }))
const layout = withSpecAndStatus(open(struct({}, { leaderWorkerTemplate: templates })))

const LEADER_WORKER_SET_KIND: KindDefinition<'LeaderWorkerSet'> = {
  id: 'LeaderWorkerSet',
  group: 'leaderworkerset.x-k8s.io',
  kind: 'LeaderWorkerSet',
  plural: 'leaderworkersets',
  shortNames: ['lws'],
  namespaced: true,
  schema: leaderWorkerSet,
  slim: ({ spec }) => spec.leaderWorkerTemplate.volumeClaimTemplates?.forEach(slimClaimTemplate),
  podSets: podSetsOfGroups,
  addedPodLabels: /^leaderworkerset\.sigs\.k8s\.io\//,
  scalePath: ['spec', 'replicas'],
  layout: () => layout,
  nameSyntax: dnsLabel,
  validate: checkLeaderWorkerSet,
  validateUpdate: checkLeaderWorkerSetUpdate,
  mutate: withDefaults,
  controller: (deps, entry) => new LeaderWorkerSet(deps, entry),
  ownerNamedBy: (labels, kind) => (kind === 'StatefulSet' ? own(labels, NAME_LABEL) : undefined),
  inferFromDependents(owner, dependents) {
    const object = leaderWorkerSetLike(owner, dependents)
    return object && { object }
  },
  rollingUpdate: () => ({
    path: ['spec', 'rolloutStrategy', 'rollingUpdateConfiguration'],
    maxSurge: 0,
    maxUnavailable: 1,
  }),
}

export const LEADER_WORKER_SET: Integration & AdmissionExtension & OrdinalLabels = {
  kinds: [LEADER_WORKER_SET_KIND],
  annotations: [
    SIZE_ANNOTATION,
    EXCLUSIVE_ANNOTATION,
    SUBGROUP_SIZE_ANNOTATION,
    SUBGROUP_TYPE_ANNOTATION,
    SUBGROUP_EXCLUSIVE_ANNOTATION,
    AFTER_START_ANNOTATION,
  ],
  ordinalLabels: [WORKER_INDEX_LABEL],
  podMutator: () => POD_WEBHOOK,
}
