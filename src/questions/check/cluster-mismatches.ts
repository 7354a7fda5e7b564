import type { Requirement } from '../../kube/objects/meta.js'
import type { NodeSelectorTerm } from '../../kube/objects/pod.js'
import { formatRequirement, formatRequirements, requirementsOf, satisfies } from '../../kube/selectors.js'
import type { FieldPath } from '../../kube/source.js'
import { didYouMean } from '../../kube/suggest.js'
import { formatTaint, tolerates } from '../../kube/tolerations.js'
import { PREFERRED, REQUIRED } from '../../kube/well-known.js'
import { listSome } from '../../kube/wording.js'
import type { Warning } from './findings.js'
import type { KnownObjects } from './known-objects.js'
import { affinityTerms, allAffinityTerms, type PodSource, staysInNamespace } from './pod-sources.js'

// The warnings about rules that match no taint, node label, topology key or pod of the given cluster.

/** Matches taints that come and go, or that charts tolerate in order to run on any kind of cluster. */
const CUSTOMARY_TAINT = /^(CriticalAddonsOnly$|(node|node-role|node\.cloudprovider|node\.alpha)\.kubernetes\.io\/)/
const ROLE_LABEL = 'node-role.kubernetes.io/'

export function* unmatchedTolerations({ spec }: PodSource, { nodeTaints }: KnownObjects): Generator<Warning> {
  for (const [index, toleration] of spec.tolerations?.entries() ?? []) {
    const { key } = toleration
    if (!key || CUSTOMARY_TAINT.test(key) || nodeTaints.some((taint) => tolerates(toleration, taint))) continue
    const sameKey = nodeTaints.filter((taint) => taint.key === key).map(formatTaint)
    const keys = nodeTaints.map((taint) => taint.key)
    yield {
      code: 'unmatched-toleration',
      path: ['spec', 'tolerations', index],
      message:
        sameKey.length > 0
          ? `matches no taint of any node; with that key there is ${listSome(sameKey.sort())}`
          : `no node has a taint with the key ${key}${didYouMean(key, keys)}`,
    }
  }
}

function* unmatchedLabel(requirement: Requirement, path: FieldPath, { nodeLabels }: KnownObjects): Generator<Warning> {
  const { key, values = [] } = requirement
  const present = [...(nodeLabels.get(key) ?? [])]
  // A requirement that a missing label meets is there to keep pods off nodes, which need not exist.
  if (satisfies(requirement, undefined) || present.some((value) => satisfies(requirement, value))) return
  const advice =
    present.length === 0
      ? didYouMean(key, nodeLabels.keys())
      : didYouMean(values[0] ?? '', present) || `; nodes have ${listSome(present.sort())}`
  yield { code: 'unmatched-node-label', path, message: `no node has ${formatRequirement(requirement)}${advice}` }
}

export function* unmatchedNodeLabels({ spec }: PodSource, known: KnownObjects): Generator<Warning> {
  for (const [key, value] of Object.entries(spec.nodeSelector ?? {})) {
    yield* unmatchedLabel({ key, operator: 'In', values: [value] }, ['spec', 'nodeSelector', key], known)
  }

  const { [REQUIRED]: required, [PREFERRED]: preferred = [] } = spec.affinity?.nodeAffinity ?? {}
  const inTerm = ({ matchExpressions = [] }: NodeSelectorTerm, ...steps: FieldPath) =>
    matchExpressions.flatMap((requirement, index) => {
      const at = ['spec', 'affinity', 'nodeAffinity', ...steps, 'matchExpressions', index]
      return [...unmatchedLabel(requirement, at, known)]
    })
  // Terms are alternatives, often one for each cloud, and one that works is enough.
  const byTerm = (required?.nodeSelectorTerms ?? []).map((term, index) =>
    inTerm(term, REQUIRED, 'nodeSelectorTerms', index),
  )
  if (byTerm.every((warnings) => warnings.length > 0)) yield* byTerm.flat()
  for (const [index, { preference = {} }] of preferred.entries()) {
    if (!preference.matchExpressions?.some(({ key }) => key.startsWith(ROLE_LABEL))) {
      yield* inTerm(preference, PREFERRED, index, 'preference')
    }
  }
}

export function* unmatchedTopologyKeys(source: PodSource, { nodeLabels }: KnownObjects): Generator<Warning> {
  const spread = (source.spec.topologySpreadConstraints ?? []).map((term, index) => ({
    term,
    path: ['spec', 'topologySpreadConstraints', index],
  }))
  for (const { term, path } of [...spread, ...allAffinityTerms(source)]) {
    const { topologyKey } = term
    if (!topologyKey || nodeLabels.has(topologyKey)) continue
    yield {
      code: 'unmatched-topology-key',
      path: [...path, 'topologyKey'],
      message: `no node has the label ${topologyKey}${didYouMean(topologyKey, nodeLabels.keys())}`,
    }
  }
}

export function* unmatchedPodLabels(source: PodSource, known: KnownObjects): Generator<Warning> {
  for (const { term, isRequired, path } of affinityTerms(source, 'podAffinity')) {
    if (!isRequired || !staysInNamespace(term, source)) continue
    if (known.podsSelectedBy(term.labelSelector, source.namespace).length > 0) continue
    const wanted = term.labelSelector ? formatRequirements(requirementsOf(term.labelSelector)) : 'a missing selector'
    yield {
      code: 'unmatched-pod-label',
      path: [...path, 'labelSelector'],
      message: `no pod or workload in namespace ${source.namespace} matches ${wanted}, so these pods stay Pending`,
    }
  }
}
