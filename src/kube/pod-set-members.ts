import type { PodSet } from './kinds.js'
import type { Labels } from './objects/meta.js'
import type { PodSpec } from './objects/pod.js'
import { templateOf } from './pod-templates.js'
import { selects } from './selectors.js'
import { couldHaveMade } from './template.js'

/** A pod, or the template of a workload that stands between an object and its pods. */
export interface Member {
  readonly labels: Labels
  readonly annotations: Labels | undefined
  readonly spec: PodSpec
}

/** The set of an object that a pod belongs to. Sets without `includes` are told apart by their templates. */
export function podSetOfMember<T extends PodSet>(object: unknown, podSets: readonly T[], pod: Member): T | undefined {
  const known = podSets.find(({ includes }) => includes?.(pod))
  const open = podSets.filter(({ includes }) => !includes)
  if (known || open.length < 2) return known ?? open[0]
  const labelled = open
    .map((podSet) => ({ podSet, template: templateOf(object, podSet) }))
    .filter(({ template }) => selects({ matchLabels: template.metadata?.labels }, pod.labels))
  const [only, other] = labelled
  return (other ? labelled.find(({ template }) => couldHaveMade(template, pod.spec)) : only)?.podSet
}
