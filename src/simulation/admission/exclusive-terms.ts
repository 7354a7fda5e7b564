import type { Requirement } from '../../kube/objects/meta.js'
import type { PodAffinity, PodAffinityTerm, PodSpec } from '../../kube/objects/pod.js'
import { REQUIRED } from '../../kube/well-known.js'
import type { Rule } from './webhooks/mutation.js'

// The affinity with which a webhook gives a group of pods a topology domain to itself.

export interface ExclusiveGroup {
  /** The label whose value tells the groups apart. */
  readonly key: string
  readonly value: string
  readonly topologyKey: string
  /** What else holds for the pods that are kept out. */
  readonly rivals?: readonly Requirement[]
  readonly inAllNamespaces?: boolean
}

function withTerms(affinity: PodAffinity | undefined, terms: PodAffinityTerm[]): PodAffinity {
  return { ...affinity, [REQUIRED]: terms }
}

/** The spec of a pod that joins its group's domain, and keeps the pods of other groups out of it. */
export function withExclusiveTerms(spec: PodSpec, group: ExclusiveGroup): PodSpec {
  const { key, value, topologyKey, rivals = [], inAllNamespaces } = group
  const adding = (to: PodAffinity | undefined, matchExpressions: Requirement[]) => {
    const term = { labelSelector: { matchExpressions }, topologyKey, ...(inAllNamespaces && { namespaceSelector: {} }) }
    return withTerms(to, [...(to?.[REQUIRED] ?? []), term])
  }
  const podAffinity = adding(spec.affinity?.podAffinity, [{ key, operator: 'In', values: [value] }])
  const podAntiAffinity = adding(spec.affinity?.podAntiAffinity, [
    { key, operator: 'Exists' },
    { key, operator: 'NotIn', values: [value] },
    ...rivals,
  ])
  return { ...spec, affinity: { ...spec.affinity, podAffinity, podAntiAffinity } }
}

/** A template cannot name its group's value, but through `matchLabelKeys` or `mismatchLabelKeys`. */
function isExclusiveTerm(term: PodAffinityTerm, keys: readonly string[]): boolean {
  const isForOneGroup = ({ key, values }: Requirement) => keys.includes(key) && values?.length === 1
  const isWritten = term.matchLabelKeys ?? term.mismatchLabelKeys
  return !isWritten && (term.labelSelector?.matchExpressions?.some(isForOneGroup) ?? false)
}

/** The spec without what `withExclusiveTerms` adds for these labels; the very same object if it has none of that. */
export function withoutExclusiveTerms(spec: PodSpec, keys: readonly string[]): PodSpec {
  const { affinity } = spec
  const sides = [affinity?.podAffinity, affinity?.podAntiAffinity]
  if (!sides.some((side) => side?.[REQUIRED]?.some((term) => isExclusiveTerm(term, keys)))) return spec
  const [podAffinity, podAntiAffinity] = sides.map((side) =>
    withTerms(side, side?.[REQUIRED]?.filter((term) => !isExclusiveTerm(term, keys)) ?? []),
  )
  return { ...spec, affinity: { ...affinity, podAffinity, podAntiAffinity } }
}

/** Whether a change to a running pod is one of the terms for these labels, or the selector for its group's domain. */
export function isExclusiveRule(
  { path, isItem, value }: Rule,
  keys: readonly string[],
  topologyKey: string | undefined,
): boolean {
  if (path[0] === 'nodeSelector') return path[1] === topologyKey
  return isItem && path.at(-1) === REQUIRED && isExclusiveTerm(value as PodAffinityTerm, keys)
}
