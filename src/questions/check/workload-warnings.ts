import { isCustom } from '../../kube/apply/strategies.js'
import { sumOf } from '../../kube/collections.js'
import { type Entry, titleOf } from '../../kube/kinds.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { BudgetObject } from '../../kube/objects/policy.js'
import { podSetsOf } from '../../kube/pod-templates.js'
import { scaleIntOrPercent } from '../../kube/quantity.js'
import { isSamePath } from '../../kube/source.js'
import { isZero } from '../../kube/validation/strategies.js'
import { podRefusals, type Refusal } from '../../kube/validation/validate.js'
import { listSome, plural } from '../../kube/wording.js'
import { writtenReplicas } from '../../simulation/scaling/bounds.js'
import { definitionOf } from '../integration.js'
import type { Warning } from './findings.js'
import type { KnownObjects } from './known-objects.js'
import type { PodSource } from './pod-sources.js'

/** The pod sets that a budget covers. */
function sourcesUnder({ metadata, spec }: BudgetObject, known: KnownObjects): PodSource[] {
  const sources = known.podsSelectedBy(spec?.selector, metadata.namespace ?? '')
  const kinds = new Set<string | undefined>(sources.map(({ owner }) => owner.object.kind))
  // A pod or ReplicaSet whose controller is among the owners is counted with that controller.
  return sources.filter(({ owner }) => !kinds.has(controllerOf(owner.object.metadata)?.kind))
}

/** How many pods a set keeps, if that is known. Its object's replicas may be groups or shards, or count another set. */
function podsOfSet({ owner, podSet: { count, countPath } }: PodSource, known: KnownObjects): number | undefined {
  const { scalePath, isBatch } = definitionOf(owner)
  if (!isCustom(owner.definition)) return known.replicasOf(owner)
  const isScaled =
    scalePath &&
    isSamePath(countPath ?? scalePath, scalePath) &&
    podSetsOf(owner).length === 1 &&
    count === (writtenReplicas(owner) ?? 1)
  if (isScaled) return known.replicasOf(owner)
  return isBatch || known.autoscalerOf(owner) ? undefined : count
}

/** How many pods the sets have together; `undefined` unless the count of each is known. */
function podsOf(sources: readonly PodSource[], known: KnownObjects): number | undefined {
  const counts = sources.map((source) => podsOfSet(source, known))
  return counts.includes(undefined) ? undefined : sumOf(counts, (count) => count ?? 0)
}

export function* budgetAllowsNoEviction(
  { object }: Entry<'PodDisruptionBudget'>,
  known: KnownObjects,
): Generator<Warning> {
  // An operator's budget is not the user's to change, and the operator may make way for a drain by itself.
  if (!object.spec?.selector || object.metadata.ownerReferences?.length) return
  const { minAvailable, maxUnavailable } = object.spec
  const warning = (field: string, reason: string): Warning => ({
    code: 'budget-allows-no-eviction',
    path: ['spec', field],
    message: `${reason}, so no pod may be evicted and every drain blocks; use maxUnavailable: 1`,
  })
  if (maxUnavailable !== undefined && isZero(maxUnavailable)) {
    yield warning('maxUnavailable', 'maxUnavailable is 0')
  } else if (minAvailable === '100%') {
    yield warning('minAvailable', 'minAvailable is 100%')
  } else if (minAvailable !== undefined) {
    const sources = sourcesUnder(object, known)
    const pods = podsOf(sources, known)
    if (pods && scaleIntOrPercent(minAvailable, pods, 'up') >= pods) {
      const rounded = typeof minAvailable === 'string' ? ', rounded up,' : ''
      const autoscalers = sources.flatMap(({ owner }) => known.autoscalerOf(owner)?.entry ?? []).map(titleOf)
      const when = autoscalers.length > 0 ? ` at the minimum of ${listSome(autoscalers)}` : ''
      yield warning('minAvailable', `minAvailable is ${minAvailable}${rounded} of ${plural(pods, 'pod')}${when}`)
    }
  }
}

/** For Kubernetes' own workloads. The pods of a custom resource are part of its validation. */
export function podsRefused({ owner, labels, spec }: PodSource, { features }: KnownObjects): Warning[] {
  if (owner.kind === 'Pod' || isCustom(owner.definition)) return []
  return podRefusals({ metadata: { labels }, spec }, features).map(podsRefusedFor)
}

export function podsRefusedFor({ path, message }: Refusal): Warning {
  return {
    code: 'pods-refused',
    path,
    message: `the template is accepted, but each pod made from it is refused: ${message}`,
  }
}
