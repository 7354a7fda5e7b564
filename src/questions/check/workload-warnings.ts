import { sumOf } from '../../kube/collections.js'
import { type Entry, titleOf } from '../../kube/kinds.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { BudgetObject } from '../../kube/objects/policy.js'
import { scaleIntOrPercent } from '../../kube/quantity.js'
import { isZero } from '../../kube/validation/strategies.js'
import { podRefusals } from '../../kube/validation/validate.js'
import { listSome, plural } from '../../kube/wording.js'
import type { Warning } from './findings.js'
import type { KnownObjects } from './known-objects.js'
import type { PodSource } from './pod-sources.js'

/** The workloads whose pods a budget covers. */
function workloadsUnder({ metadata, spec }: BudgetObject, known: KnownObjects): Entry[] {
  const owners = known.podsSelectedBy(spec?.selector, metadata.namespace ?? '').map(({ owner }) => owner)
  const kinds = new Set<string | undefined>(owners.map(({ object }) => object.kind))
  // A pod or ReplicaSet whose controller is among the owners is counted with that controller.
  return owners.filter(({ object }) => !kinds.has(controllerOf(object.metadata)?.kind))
}

/** How many pods the workloads have together; `undefined` unless the replica count of each is known. */
function podsOf(workloads: readonly Entry[], known: KnownObjects): number | undefined {
  const counts = workloads.map((workload) => known.replicasOf(workload))
  return counts.includes(undefined) ? undefined : sumOf(counts, (count) => count ?? 0)
}

export function* budgetAllowsNoEviction(
  { object }: Entry<'PodDisruptionBudget'>,
  known: KnownObjects,
): Generator<Warning> {
  if (!object.spec?.selector) return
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
    const workloads = workloadsUnder(object, known)
    const pods = podsOf(workloads, known)
    if (pods && scaleIntOrPercent(minAvailable, pods, 'up') >= pods) {
      const rounded = typeof minAvailable === 'string' ? ', rounded up,' : ''
      const autoscalers = workloads.flatMap((workload) => known.autoscalerOf(workload)?.entry ?? []).map(titleOf)
      const when = autoscalers.length > 0 ? ` at the minimum of ${listSome(autoscalers)}` : ''
      yield warning('minAvailable', `minAvailable is ${minAvailable}${rounded} of ${plural(pods, 'pod')}${when}`)
    }
  }
}

export function* podsRefused({ owner, labels, spec, path }: PodSource, { features }: KnownObjects): Generator<Warning> {
  if (owner.kind === 'Pod') return
  for (const refusal of podRefusals({ metadata: { labels }, spec }, features)) {
    yield {
      code: 'pods-refused',
      path: [...path, ...refusal.path.slice(1)],
      message: `the template is accepted, but each pod made from it is refused: ${refusal.message}`,
    }
  }
}
