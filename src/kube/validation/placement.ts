import { own } from '../collections.js'
import { labelKeyProblem } from '../label-syntax.js'
import type { Labels } from '../objects/meta.js'
import type { NodeAffinity, PodAffinity, PodAffinityTerm, PodSpec, SpreadConstraint } from '../objects/pod.js'
import { PREFERRED, REQUIRED } from '../well-known.js'
import { describeValue } from '../wording.js'
import type { Field } from './field.js'
import { checkLabels } from './metadata.js'
import { checkLabelSelector, checkNodeSelector, checkNodeTerm } from './selectors.js'
import { dnsLabel } from './syntax.js'
import { checkTolerations } from './taints.js'

/**
 * Checks the selector and label keys of an affinity term or spread constraint. On a pod, the server first adds a
 * requirement for each of the keys that the pod has as a label, and then refuses a key that the selector has twice. A
 * template has no `podLabels`, so it can pass while its pods do not. Where the server merges no keys, it refuses any
 * that the selector has.
 */
function checkPeerSelector(term: PodAffinityTerm, podLabels: Labels | undefined, field: Field, isMerged = true): void {
  const { labelSelector, matchLabelKeys, mismatchLabelKeys } = term
  checkLabelSelector(labelSelector, field.at('labelSelector'))
  for (const list of ['matchLabelKeys', 'mismatchLabelKeys'] as const) {
    if (term[list]?.length && !labelSelector) field.at(list).refuse('needs a labelSelector beside it')
    field.at(list).each(term[list], (key, at) => at.follows(key, labelKeyProblem))
  }
  field.at('matchLabelKeys').each(matchLabelKeys, (key, at) => {
    const uses = [
      ...Object.keys(labelSelector?.matchLabels ?? {}),
      ...(labelSelector?.matchExpressions ?? []).map((requirement) => requirement.key),
      ...(isMerged && labelSelector && own(podLabels, key) !== undefined ? (matchLabelKeys ?? []) : []),
    ].filter((used) => used === key)
    if (mismatchLabelKeys?.includes(key)) at.refuse(`${describeValue(key)} is in mismatchLabelKeys too`)
    else if (uses.length > Number(isMerged)) at.refuse(`${describeValue(key)} is in labelSelector too`)
  })
}

function checkNodeAffinity(affinity: NodeAffinity, field: Field): void {
  checkNodeSelector(affinity[REQUIRED], field.at(REQUIRED))
  field.at(PREFERRED).each(affinity[PREFERRED], ({ weight = 0, preference = {} }, at) => {
    at.at('weight').between(weight, 1, 100)
    checkNodeTerm(preference, 'preferred', at.at('preference'))
  })
}

function checkPodAffinity(affinity: PodAffinity, podLabels: Labels | undefined, field: Field): void {
  const checkTerm = (term: PodAffinityTerm, at: Field) => {
    at.at('topologyKey').follows(term.topologyKey ?? '', labelKeyProblem)
    checkPeerSelector(term, podLabels, at)
    checkLabelSelector(term.namespaceSelector, at.at('namespaceSelector'))
    at.at('namespaces').each(term.namespaces, (name, namespace) => namespace.follows(name, dnsLabel))
  }
  field.at(REQUIRED).each(affinity[REQUIRED], checkTerm)
  field.at(PREFERRED).each(affinity[PREFERRED], ({ weight = 0, podAffinityTerm = {} }, at) => {
    at.at('weight').between(weight, 1, 100)
    checkTerm(podAffinityTerm, at.at('podAffinityTerm'))
  })
}

function checkSpread(constraint: SpreadConstraint, podLabels: Labels | undefined, field: Field): void {
  const { maxSkew = 0, topologyKey, whenUnsatisfiable = '', minDomains } = constraint
  field.at('maxSkew').between(maxSkew, 1)
  if (!topologyKey) field.at('topologyKey').refuse('must not be empty')
  field.at('whenUnsatisfiable').oneOf(whenUnsatisfiable, ['DoNotSchedule', 'ScheduleAnyway'])
  field.at('minDomains').between(minDomains, 1)
  if (minDomains !== undefined && whenUnsatisfiable !== 'DoNotSchedule') {
    field.at('minDomains').refuse('needs whenUnsatisfiable: DoNotSchedule')
  }
  for (const policy of ['nodeAffinityPolicy', 'nodeTaintsPolicy'] as const) {
    field.at(policy).oneOf(constraint[policy], ['Honor', 'Ignore'])
  }
  checkPeerSelector(constraint, podLabels, field, field.features.mergesSpreadLabelKeys)
}

/** Checks the fields by which a pod picks its node. */
export function checkPlacement(spec: PodSpec, podLabels: Labels | undefined, field: Field): void {
  checkLabels(spec.nodeSelector, field.at('nodeSelector'))
  checkTolerations(spec.tolerations, 'pod', field.at('tolerations'))

  const { affinity = {}, topologySpreadConstraints } = spec
  if (affinity.nodeAffinity) checkNodeAffinity(affinity.nodeAffinity, field.at('affinity', 'nodeAffinity'))
  for (const side of ['podAffinity', 'podAntiAffinity'] as const) {
    if (affinity[side]) checkPodAffinity(affinity[side], podLabels, field.at('affinity', side))
  }

  const spread = field.at('topologySpreadConstraints')
  spread.each(topologySpreadConstraints, (constraint, at) => checkSpread(constraint, podLabels, at))
  spread.distinct(topologySpreadConstraints, (each) => `${each.topologyKey}, ${each.whenUnsatisfiable}`)
}
