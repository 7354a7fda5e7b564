import type { PodAffinity, PodAffinityTerm } from '../kube/objects/pod.js'
import { requirementsOf, selects } from '../kube/selectors.js'
import { PREFERRED, REQUIRED } from '../kube/well-known.js'
import { NO_PODS, type PodQuery } from './pod-query.js'
import type { PodShape } from './pod-shape.js'
import type { ObjectStore } from './store.js'

/** One term of pod affinity or anti-affinity, with its namespaces looked up. */
export interface AffinityTerm {
  /** True for anti-affinity. */
  readonly repels: boolean
  /** `undefined` for a required term. */
  readonly weight: number | undefined
  readonly query: PodQuery
  readonly topologyKey: string
}

function queryOf(term: PodAffinityTerm, ownNamespace: string, objects: ObjectStore): PodQuery {
  const { labelSelector, namespaceSelector, namespaces = [] } = term
  if (!labelSelector) return NO_PODS
  const requirements = requirementsOf(labelSelector)
  if (!namespaceSelector) return { requirements, namespaces: namespaces.length > 0 ? namespaces : [ownNamespace] }
  if (requirementsOf(namespaceSelector).length === 0) return { requirements, namespaces: undefined }
  const selected = objects.list('Namespace').filter(({ metadata }) => selects(namespaceSelector, metadata.labels))
  return { requirements, namespaces: [...namespaces, ...selected.map(({ metadata }) => metadata.name)] }
}

/** A shape's terms: affinity before anti-affinity, required before preferred, and otherwise in the spec's order. */
export function affinityTermsOf({ spec, namespace }: PodShape, objects: ObjectStore): AffinityTerm[] {
  if (!spec.affinity) return []
  const termsOf = (affinity: PodAffinity | undefined, repels: boolean): AffinityTerm[] => {
    const resolve = (term: PodAffinityTerm, weight?: number) => ({
      repels,
      weight,
      query: queryOf(term, namespace, objects),
      topologyKey: term.topologyKey ?? '',
    })
    const { [REQUIRED]: required = [], [PREFERRED]: preferred = [] } = affinity ?? {}
    return [
      ...required.map((term) => resolve(term)),
      ...preferred.map(({ podAffinityTerm = {}, weight = 0 }) => resolve(podAffinityTerm, weight)),
    ]
  }
  return [...termsOf(spec.affinity.podAffinity, false), ...termsOf(spec.affinity.podAntiAffinity, true)]
}
