import type { ClusterQueueObject, CohortObject } from './objects.js'

// Reads the specs of older API versions as those of v1beta2.

export type ClusterQueueSpec = Omit<NonNullable<ClusterQueueObject['spec']>, 'cohort' | 'admissionChecks'>
export type CohortSpec = Omit<NonNullable<CohortObject['spec']>, 'parent'>

function searchPolicy(policy: string | undefined): string | undefined {
  return policy === 'Borrow' || policy === 'Preempt' ? 'MayStopSearch' : policy
}

export function clusterQueueSpecOf({
  spec: { cohort, admissionChecks, ...spec } = {},
}: ClusterQueueObject): ClusterQueueSpec {
  const { flavorFungibility: fungibility } = spec
  return {
    ...spec,
    cohortName: spec.cohortName || cohort || undefined,
    flavorFungibility: fungibility && {
      ...fungibility,
      whenCanBorrow: searchPolicy(fungibility.whenCanBorrow),
      whenCanPreempt: searchPolicy(fungibility.whenCanPreempt),
    },
    admissionChecksStrategy: admissionChecks?.length
      ? { admissionChecks: admissionChecks.map((name) => ({ name })) }
      : spec.admissionChecksStrategy,
  }
}

export function cohortSpecOf({ spec: { parent, ...spec } = {} }: CohortObject): CohortSpec {
  return { ...spec, parentName: spec.parentName || parent || undefined }
}
