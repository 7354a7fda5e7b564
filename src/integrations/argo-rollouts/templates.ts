import { own } from '../../kube/collections.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import { withValueAt } from '../../kube/shape-check.js'
import { Template } from '../../kube/template.js'
import type { Comparison } from '../../kube/template-digests.js'
import { HOSTNAME_LABEL, PREFERRED, REQUIRED } from '../../kube/well-known.js'
import type { ReplicaSet } from '../../simulation/workloads/replica-set.js'
import { withLabels } from '../../simulation/workloads/replica-set-owner.js'
import { HASH_LABEL, metadataFor, type Role, type RolloutObject, type RolloutSpec, strategyOf } from './objects.js'

// What Argo adds to a Rollout's template for each ReplicaSet: a hash, the metadata of its role, and anti-affinity.

type PodAntiAffinity = NonNullable<NonNullable<PodSpec['affinity']>['podAntiAffinity']>
type Term = NonNullable<PodAntiAffinity[typeof REQUIRED]>[number]

const ANTI_AFFINITY = ['spec', 'affinity', 'podAntiAffinity']
const ROLES: readonly Role[] = ['stable', 'new']

export function hashOf({ template, metadata }: ReplicaSet): string {
  return own(template.object.metadata?.labels, HASH_LABEL) ?? own(metadata.labels, HASH_LABEL) ?? ''
}

function without(map: Labels | undefined, keys: readonly string[]): Labels {
  return Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !keys.includes(key)))
}

function keysOfRoles(spec: RolloutSpec, field: 'labels' | 'annotations'): string[] {
  return ROLES.flatMap((role) => Object.keys(metadataFor(spec, role)?.[field] ?? {}))
}

function keptFromStable(template: Template, { metadata, spec }: RolloutObject, stableHash: string): Template {
  const { [PREFERRED]: preferred, [REQUIRED]: required } = strategyOf(spec)?.antiAffinity ?? {}
  if (!preferred && !required) return template
  const term = {
    labelSelector: { matchExpressions: [{ key: HASH_LABEL, operator: 'In', values: [stableHash] }] },
    namespaces: [metadata.namespace],
    topologyKey: HOSTNAME_LABEL,
  }
  const field = preferred ? PREFERRED : REQUIRED
  const written = template.object.spec?.affinity?.podAntiAffinity?.[field] ?? []
  const terms = [...written, preferred ? { weight: preferred.weight, podAffinityTerm: term } : term]
  return new Template(withValueAt(template.object, [...ANTI_AFFINITY, field], terms), template.digests)
}

/** The template of the ReplicaSet with this hash. It is the stable one unless there is another. */
export function templateOfSet(template: Template, rollout: RolloutObject, hash: string, stableHash = hash): Template {
  const isStable = stableHash === hash
  const labels = { ...metadataFor(rollout.spec, isStable ? 'stable' : 'new')?.labels, [HASH_LABEL]: hash }
  return withLabels(isStable ? template : keptFromStable(template, rollout, stableHash), labels)
}

function isInjected(term: Term | undefined): boolean {
  const [requirement, other] = term?.labelSelector?.matchExpressions ?? []
  return requirement?.key === HASH_LABEL && requirement.operator === 'In' && !other
}

function withoutInjectedTerm(template: Template): Template {
  const { object, digests } = template
  const { [PREFERRED]: preferred = [], [REQUIRED]: required = [] } = object.spec?.affinity?.podAntiAffinity ?? {}
  const rules = {
    [PREFERRED]: preferred.filter(({ podAffinityTerm }) => !isInjected(podAffinityTerm)),
    [REQUIRED]: required.filter((term) => !isInjected(term)),
  }
  if (rules[PREFERRED].length + rules[REQUIRED].length === preferred.length + required.length) return template
  // The digest is of the spec with the term.
  return new Template(
    withValueAt(object, ANTI_AFFINITY, rules),
    digests && { annotations: digests.annotations, spec: undefined },
  )
}

/** A template without anything that Argo may have added. */
function bare(template: Template, spec: RolloutSpec): Template {
  const { object, digests } = withoutInjectedTerm(template)
  const added = keysOfRoles(spec, 'annotations')
  const metadata = {
    labels: without(object.metadata?.labels, [HASH_LABEL, ...keysOfRoles(spec, 'labels')]),
    annotations: without(object.metadata?.annotations, added),
  }
  return new Template(
    { ...object, metadata },
    digests && { ...digests, annotations: without(digests.annotations, added) },
  )
}

/** Whether a ReplicaSet was made from this template. */
export function compareWithSet(set: ReplicaSet, template: Template, spec: RolloutSpec): Comparison {
  return (set.template.isFromPod ? set.template : bare(set.template, spec)).compare(bare(template, spec))
}

/** Gives a ReplicaSet and its pods the labels of a role, in place of those of any other. Budgets and rules may select them. */
export function giveRole(set: ReplicaSet, role: Role | undefined, spec: RolloutSpec): void {
  const keys = keysOfRoles(spec, 'labels')
  const wanted = role && metadataFor(spec, role)?.labels
  const isOutdated = (labels: Labels | undefined) => keys.some((key) => own(labels, key) !== own(wanted, key))
  const relabelled = (labels: Labels | undefined) => ({ ...without(labels, keys), ...wanted })
  const { object, digests } = set.template
  if (!isOutdated(object.metadata?.labels)) return
  set.retemplate(
    new Template(withValueAt(object, ['metadata', 'labels'], relabelled(object.metadata?.labels)), digests),
  )
  for (const pod of set.pods) if (!pod.terminating) set.deps.pods.update(pod, { labels: relabelled(pod.shape.labels) })
}
