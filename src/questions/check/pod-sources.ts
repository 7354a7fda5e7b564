import type { Entry } from '../../kube/kinds.js'
import type { LabelSelector, Labels } from '../../kube/objects/meta.js'
import type { PodAffinityTerm, PodSpec } from '../../kube/objects/pod.js'
import { ADDED_BY_CONTROLLERS } from '../../kube/pod-labels.js'
import { podSetsOf, templateOf } from '../../kube/pod-templates.js'
import { requirementsOf, satisfiesAll } from '../../kube/selectors.js'
import type { FieldPath } from '../../kube/source.js'
import { PREFERRED, REQUIRED } from '../../kube/well-known.js'

/** A bare pod, or one pod template of a workload. */
export interface PodSource {
  readonly owner: Entry
  readonly namespace: string
  readonly labels: Labels
  readonly spec: PodSpec
  /** The path from the owner to `spec`. */
  readonly path: FieldPath
}

export function podSourcesOf(owner: Entry): PodSource[] {
  const { namespace = '' } = owner.object.metadata
  return podSetsOf(owner).map((podSet) => {
    const { path = [] } = podSet
    const { metadata, spec = {} } = templateOf(owner.object, podSet)
    return { owner, namespace, labels: metadata?.labels ?? {}, spec, path: [...path, 'spec'] }
  })
}

/** Whether a selector may match these pods. Requirements on labels that a controller adds are taken as met. */
export function maySelect(selector: LabelSelector | undefined, { owner, labels }: PodSource): boolean {
  if (!selector) return false
  const { addedPodLabels } = owner.definition
  const decidable = requirementsOf(selector).filter(
    ({ key }) => owner.kind === 'Pod' || !(ADDED_BY_CONTROLLERS.test(key) || addedPodLabels?.test(key)),
  )
  return satisfiesAll(decidable, labels)
}

/** A pod affinity or anti-affinity term, with its path in the object. */
export interface TermAtPath {
  readonly term: PodAffinityTerm
  readonly isRequired: boolean
  readonly path: FieldPath
}

export function affinityTerms({ spec, path }: PodSource, side: 'podAffinity' | 'podAntiAffinity'): TermAtPath[] {
  const { [REQUIRED]: required = [], [PREFERRED]: preferred = [] } = spec.affinity?.[side] ?? {}
  const start = [...path, 'affinity', side]
  return [
    ...required.map((term, index) => ({ term, isRequired: true, path: [...start, REQUIRED, index] })),
    ...preferred.map(({ podAffinityTerm: term = {} }, index) => ({
      term,
      isRequired: false,
      path: [...start, PREFERRED, index, 'podAffinityTerm'],
    })),
  ]
}

export function allAffinityTerms(source: PodSource): TermAtPath[] {
  return [...affinityTerms(source, 'podAffinity'), ...affinityTerms(source, 'podAntiAffinity')]
}

/** Whether a term looks only at its pod's own namespace. The pods of other namespaces may well be unknown. */
export function staysInNamespace(
  { namespaces = [], namespaceSelector }: PodAffinityTerm,
  { namespace }: PodSource,
): boolean {
  return !namespaceSelector && namespaces.every((name) => name === namespace)
}
