import { specDigest } from '../../kube/spec-digest.js'
import type { Integration, KindDefinition } from '../../questions/integration.js'
import type { AdmissionExtension } from '../../simulation/admission/pod-mutator.js'
import { VpaAdmission } from './admission.js'
import { recommendationsOf, type VpaObject, verticalPodAutoscaler } from './objects.js'

/** The status after an apply: the stored one, as the recommender would write it for the new spec. */
function statusAfter({ spec }: VpaObject, stored: VpaObject | undefined): VpaObject['status'] {
  const [target, before] = [spec?.targetRef, stored?.spec?.targetRef]
  if (!stored || target?.kind !== before?.kind || target?.name !== before?.name) return undefined
  // Only the cap of the new policy is to hold, and admission applies that.
  const capsOf = (of: VpaObject['spec']) =>
    specDigest({ caps: of?.resourcePolicy?.containerPolicies?.map((each) => [each.minAllowed, each.maxAllowed]) })
  if (capsOf(spec) === capsOf(stored.spec)) return stored.status
  const uncapped = recommendationsOf(stored).map((each) => ({ ...each, target: each.uncappedTarget ?? each.target }))
  return { recommendation: { containerRecommendations: uncapped } }
}

const DEFINITION: KindDefinition<'VerticalPodAutoscaler'> = {
  id: 'VerticalPodAutoscaler',
  group: 'autoscaling.k8s.io',
  kind: 'VerticalPodAutoscaler',
  plural: 'verticalpodautoscalers',
  shortNames: ['vpa'],
  namespaced: true,
  schema: verticalPodAutoscaler,
  mutate: (object, stored) => ({
    ...object,
    metadata: { ...object.metadata, creationTimestamp: stored?.metadata.creationTimestamp },
    status: statusAfter(object, stored),
  }),
  whenForbidden: {
    risk: 'new pods may request other amounts than their templates',
    concerns: ({ isNew, shape }) => isNew && !shape.isOwnerless,
  },
}

/** The Vertical Pod Autoscaler: its admission controller, but neither its recommender nor its updater. */
export const VERTICAL_POD_AUTOSCALER: Integration & AdmissionExtension = {
  kinds: [DEFINITION],
  podMutator: (cluster) => new VpaAdmission(cluster),
}
