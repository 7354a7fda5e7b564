import { own } from '../../kube/collections.js'
import type { LabelSelector } from '../../kube/objects/meta.js'
import { formatRequirement, requirementsOf, satisfiesAll } from '../../kube/selectors.js'
import { didYouMean } from '../../kube/suggest.js'
import { REVISION_HASH_LABEL, TEMPLATE_HASH_LABEL } from '../../kube/well-known.js'
import { definitionOf } from '../integration.js'
import type { Warning } from './findings.js'
import type { KnownObjects } from './known-objects.js'
import { affinityTerms, allAffinityTerms, maySelect, type PodSource, staysInNamespace } from './pod-sources.js'

// The warnings about spread constraints and affinity terms that select other pods than the author probably meant.

function describeMiss(selector: LabelSelector | undefined, { labels }: PodSource): string {
  const missed = selector && requirementsOf(selector).find((requirement) => !satisfiesAll([requirement], labels))
  if (!missed) return 'there is no labelSelector'
  const value = own(labels, missed.key)
  const actual =
    value === undefined ? `no such label${didYouMean(missed.key, Object.keys(labels))}` : `${missed.key}=${value}`
  return `the selector asks for ${formatRequirement(missed)}, and the pods have ${actual}`
}

export function* spreadMissesOwnPods(source: PodSource): Generator<Warning> {
  for (const [index, { labelSelector }] of source.spec.topologySpreadConstraints?.entries() ?? []) {
    if (maySelect(labelSelector, source)) continue
    yield {
      code: 'spread-misses-own-pods',
      path: ['spec', 'topologySpreadConstraints', index, 'labelSelector'],
      message: `these pods are not counted, so they are not spread: ${describeMiss(labelSelector, source)}`,
    }
  }
}

/** Warns of anti-affinity that misses its own pods, unless something suggests that it is meant to avoid other pods. */
export function* antiAffinityMissesOwnPods(source: PodSource, known: KnownObjects): Generator<Warning> {
  const terms = affinityTerms(source, 'podAntiAffinity')
  if (terms.some(({ term }) => maySelect(term.labelSelector, source))) return
  for (const { term, path } of terms) {
    const { labelSelector } = term
    // A bare pod has no replicas to keep away from, so a selector on other labels than its own is meant for other pods.
    const sharesNoKey =
      labelSelector && requirementsOf(labelSelector).every(({ key }) => own(source.labels, key) === undefined)
    if (!staysInNamespace(term, source) || (source.owner.kind === 'Pod' && sharesNoKey)) continue
    if (known.podsSelectedBy(labelSelector, source.namespace).length > 0) continue
    yield {
      code: 'anti-affinity-misses-own-pods',
      path: [...path, 'labelSelector'],
      message: `these pods are not kept apart: ${describeMiss(labelSelector, source)}`,
    }
  }
}

/** kube-scheduler tests a pod's own terms with no namespace labels, so a selector that those satisfy selects every namespace. */
export function* namespaceSelectorSelectsAll(source: PodSource, { features }: KnownObjects): Generator<Warning> {
  if (!features.widensNamespaceSelectors) return
  for (const { term, path } of allAffinityTerms(source)) {
    const requirements = requirementsOf(term.namespaceSelector ?? {})
    if (requirements.length === 0 || !satisfiesAll(requirements, {})) continue
    yield {
      code: 'namespace-selector-selects-all',
      path: [...path, 'namespaceSelector'],
      message:
        'with only NotIn and DoesNotExist, Kubernetes from 1.34 excludes no namespace when it places this pod; add kubernetes.io/metadata.name with Exists',
    }
  }
}

/** A term with label keys can tell old pods from new ones, and then does not keep them apart. */
export function* antiAffinityStallsRollout(source: PodSource, known: KnownObjects): Generator<Warning> {
  const { templateHashLabel = TEMPLATE_HASH_LABEL } = definitionOf(source.owner)
  const repelling = affinityTerms(source, 'podAntiAffinity').find(
    ({ term, isRequired }) =>
      isRequired &&
      maySelect(term.labelSelector, source) &&
      (!term.namespaces?.length || term.namespaces.includes(source.namespace)) &&
      !term.mismatchLabelKeys?.length &&
      !term.matchLabelKeys?.some((key) => key === templateHashLabel || key === REVISION_HASH_LABEL),
  )
  const surge = repelling && definitionOf(source.owner).whyRolloutOnlySurges?.(source.owner, known)
  if (!surge) return
  yield {
    code: 'anti-affinity-stalls-rollout',
    path: repelling.path,
    message: `a new pod needs a ${repelling.term.topologyKey} without an old pod, and ${surge.reason}, so a rollout stalls unless one is spare; ${surge.advice}`,
  }
}
