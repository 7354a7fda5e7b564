import type { Requirement } from '../../kube/objects/meta.js'
import type { Affinity } from '../../kube/objects/pod.js'
import { REQUIRED } from '../../kube/well-known.js'

/** An affinity that also requires this of a node. Terms are alternatives, so each gets the requirement. */
export function withNodeRequirement(affinity: Affinity | undefined, requirement: Requirement): Affinity {
  const terms = affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms
  const nodeSelectorTerms = (terms?.length ? terms : [{}]).map((term) => ({
    ...term,
    matchExpressions: [...(term.matchExpressions ?? []), requirement],
  }))
  return { ...affinity, nodeAffinity: { ...affinity?.nodeAffinity, [REQUIRED]: { nodeSelectorTerms } } }
}
