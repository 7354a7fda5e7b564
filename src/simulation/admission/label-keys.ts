import { own } from '../../kube/collections.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { PodAffinityTerm, PodSpec } from '../../kube/objects/pod.js'

type Keyed = Pick<PodAffinityTerm, 'labelSelector' | 'matchLabelKeys' | 'mismatchLabelKeys'>

function rulesWithSelectors({ affinity, topologySpreadConstraints = [] }: PodSpec): Keyed[] {
  const terms = [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap((each) => [
    ...(each?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(each?.preferredDuringSchedulingIgnoredDuringExecution ?? []).flatMap(
      ({ podAffinityTerm }) => podAffinityTerm ?? [],
    ),
  ])
  return [...terms, ...topologySpreadConstraints]
}

/** Writes `matchLabelKeys` and `mismatchLabelKeys` into the selectors beside them, with the pod's own values. */
export function mergeLabelKeys(spec: PodSpec, labels: Labels): void {
  const requirements = (keys: readonly string[] = [], operator: string) =>
    keys.flatMap((key) => {
      const value = own(labels, key)
      return value === undefined ? [] : [{ key, operator, values: [value] }]
    })
  for (const { labelSelector, matchLabelKeys, mismatchLabelKeys } of rulesWithSelectors(spec)) {
    const added = [...requirements(matchLabelKeys, 'In'), ...requirements(mismatchLabelKeys, 'NotIn')]
    if (!labelSelector || added.length === 0) continue
    labelSelector.matchExpressions = [...(labelSelector.matchExpressions ?? []), ...added]
  }
}

export function readsAnyLabel(spec: PodSpec, labels: Labels): boolean {
  return rulesWithSelectors(spec).some(({ matchLabelKeys = [], mismatchLabelKeys = [] }) =>
    [...matchLabelKeys, ...mismatchLabelKeys].some((key) => Object.hasOwn(labels, key)),
  )
}
