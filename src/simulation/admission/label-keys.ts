import type { Labels } from '../../kube/objects/meta.js'
import { type PodAffinityTerm, type PodSpec, podAffinityTermsOf } from '../../kube/objects/pod.js'
import { requirementsFromKeys } from '../../kube/selectors.js'

/** A pod affinity term or a topology spread constraint. */
type RuleWithSelector = Pick<PodAffinityTerm, 'labelSelector' | 'matchLabelKeys' | 'mismatchLabelKeys'>

function rulesWithSelectors(spec: PodSpec): RuleWithSelector[] {
  return [...podAffinityTermsOf(spec), ...(spec.topologySpreadConstraints ?? [])]
}

/** Writes `matchLabelKeys` and `mismatchLabelKeys` into the selectors beside them, with the pod's own values. */
export function mergeLabelKeys(spec: PodSpec, labels: Labels): void {
  for (const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } of rulesWithSelectors(spec)) {
    const matching = requirementsFromKeys(matchLabelKeys, 'In', labels)
    const added = [...matching, ...requirementsFromKeys(mismatchLabelKeys, 'NotIn', labels)]
    if (!labelSelector || added.length === 0) continue
    labelSelector.matchExpressions = [...(labelSelector.matchExpressions ?? []), ...added]
  }
}

/** The spec without what `mergeLabelKeys` writes. */
export function withoutMergedLabelKeys(spec: PodSpec): PodSpec {
  if (!rulesWithSelectors(spec).some((rule) => rule.matchLabelKeys ?? rule.mismatchLabelKeys)) return spec
  const copy = structuredClone(spec)
  for (const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } of rulesWithSelectors(copy)) {
    const keys = [...matchLabelKeys, ...mismatchLabelKeys]
    if (!labelSelector?.matchExpressions) continue
    labelSelector.matchExpressions = labelSelector.matchExpressions.filter(({ key }) => !keys.includes(key))
  }
  return copy
}

/** Whether the pod's `matchLabelKeys` or `mismatchLabelKeys` name any of these labels. */
export function readsAnyLabel(spec: PodSpec, labels: Labels): boolean {
  return rulesWithSelectors(spec).some(({ matchLabelKeys = [], mismatchLabelKeys = [] }) =>
    [...matchLabelKeys, ...mismatchLabelKeys].some((key) => Object.hasOwn(labels, key)),
  )
}
