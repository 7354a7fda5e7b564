import { isInferred } from '../../kube/inferred.js'
import type { Template } from '../../kube/template.js'
import type { ReplicaSet } from '../../simulation/workloads/replica-set.js'
import { type RolloutObject, revisionOf } from './objects.js'
import { compareWithSet, hashOf } from './templates.js'

/** The parts that a stored Rollout's ReplicaSets play. */
interface StoredSets {
  readonly current: ReplicaSet | undefined
  readonly stable: ReplicaSet | undefined
  /** Whether the status tells of the update to `current`. */
  readonly hasStatus: boolean
}

/** Finds them among `sets`, which come oldest first: by the Rollout's status, or without one by their templates. */
export function storedSetsOf(
  { metadata, spec, status = {} }: RolloutObject,
  template: Template | undefined,
  sets: readonly ReplicaSet[],
): StoredSets {
  const withHash = (hash: string | undefined) => (hash ? sets.find((set) => hashOf(set) === hash) : undefined)
  const byRevision = sets.toSorted((a, b) => revisionOf(a.metadata) - revisionOf(b.metadata))
  const isBehind = Number(status.observedGeneration) < Number(metadata.generation)
  const named = isBehind ? undefined : withHash(status.currentPodHash)
  const current =
    named ??
    byRevision.findLast((set) => !template || compareWithSet(set, template, spec) !== 'changed') ??
    // Without its ReplicaSet, nothing says which template a pod came from. A set that has no pods leaves no trace.
    (status.currentPodHash ? undefined : byRevision.findLast((set) => isInferred(set.metadata)))
  const stable =
    withHash(status.blueGreen?.activeSelector) ??
    withHash(status.stableRS) ??
    byRevision.find((set) => set.replicas > 0)
  return { current, stable, hasStatus: !isBehind && status.currentPodHash !== undefined }
}
