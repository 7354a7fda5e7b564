import type { Entry, PodSet } from '../../kube/kinds.js'
import type { LabelSelector, Labels } from '../../kube/objects/meta.js'
import type { PodAffinityTerm, PodSpec } from '../../kube/objects/pod.js'
import { pathsOfText, writtenPathOf } from '../../kube/pod-field-paths.js'
import { ADDED_BY_CONTROLLERS } from '../../kube/pod-labels.js'
import { podSetsOf, templateOf } from '../../kube/pod-templates.js'
import { requirementsOf, satisfiesAll } from '../../kube/selectors.js'
import { valueAt } from '../../kube/shape-check.js'
import type { FieldPath } from '../../kube/source.js'
import { PREFERRED, REQUIRED } from '../../kube/well-known.js'

/** A bare pod, or one pod template of a workload. */
export interface PodSource {
  readonly owner: Entry
  readonly namespace: string
  readonly labels: Labels
  readonly spec: PodSpec
  readonly podSet: PodSet
}

export function podSourcesOf(owner: Entry, podSets = podSetsOf(owner)): PodSource[] {
  const { namespace = '' } = owner.object.metadata
  return podSets.map((podSet) => {
    const { metadata, spec = {} } = templateOf(owner.object, podSet)
    return { owner, namespace, labels: metadata?.labels ?? {}, spec, podSet }
  })
}

/**
 * Where the user has written a field of the pods, such as `spec.tolerations[0]`. In a rule that an operator builds, a
 * value may be the user's all the same, and then stands under the same key.
 */
export function pathInOwner({ owner: { object }, podSet, spec }: PodSource, field: FieldPath): FieldPath | undefined {
  const value = valueAt({ spec }, field)
  const ofValue = () => (typeof value === 'string' ? pathsOfText(object, value, (key) => key === field.at(-1)) : [])
  return writtenPathOf(object, podSet, { spec }, field) ?? ofValue()[0]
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

/** A pod affinity or anti-affinity term, with its path in the pod. */
export interface TermAtPath {
  readonly term: PodAffinityTerm
  readonly isRequired: boolean
  readonly path: FieldPath
}

export function affinityTerms({ spec }: PodSource, side: 'podAffinity' | 'podAntiAffinity'): TermAtPath[] {
  const { [REQUIRED]: required = [], [PREFERRED]: preferred = [] } = spec.affinity?.[side] ?? {}
  const start = ['spec', 'affinity', side]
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
