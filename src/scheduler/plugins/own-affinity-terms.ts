import { type AffinityTerm, affinityTermsOf } from '../../cluster/affinity-terms.js'
import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { PodAffinity, PodAffinityTerm } from '../../kube/objects/pod.js'
import { selects } from '../../kube/selectors.js'
import { PREFERRED, REQUIRED } from '../../kube/well-known.js'

function widen(term: PodAffinityTerm = {}): PodAffinityTerm {
  return term.namespaceSelector && selects(term.namespaceSelector, {}) ? { ...term, namespaceSelector: {} } : term
}

function widenAll({ [REQUIRED]: required, [PREFERRED]: preferred }: PodAffinity = {}): PodAffinity {
  return {
    [REQUIRED]: required?.map(widen),
    [PREFERRED]: preferred?.map(({ weight, podAffinityTerm }) => ({ weight, podAffinityTerm: widen(podAffinityTerm) })),
  }
}

/**
 * The affinity terms of the pod that is being placed. From 1.34 upstream also tests their namespace selectors against a
 * namespace without labels, so a selector with only NotIn and DoesNotExist selects every namespace. Once the pod runs,
 * its terms mean what they say.
 */
export function ownAffinityTerms(shape: PodShape, { objects, features }: Cluster): AffinityTerm[] {
  const { podAffinity, podAntiAffinity } = shape.spec.affinity ?? {}
  if (!podAffinity && !podAntiAffinity) return []
  if (!features.widensNamespaceSelectors) return affinityTermsOf(shape, objects)
  const affinity = { podAffinity: widenAll(podAffinity), podAntiAffinity: widenAll(podAntiAffinity) }
  return affinityTermsOf(shape.with({ spec: { affinity } }), objects)
}
