import type { Cluster } from '../../cluster/cluster.js'
import { parseDuration } from '../../kube/duration.js'
import type { Caveat } from '../../kube/notes.js'
import type { Field } from '../../kube/validation/field.js'
import { isZero } from '../../kube/validation/strategies.js'
import { checkReplicaSet } from '../../kube/validation/workloads.js'
import { PREFERRED, REQUIRED } from '../../kube/well-known.js'
import { listSome } from '../../kube/wording.js'
import type { AntiAffinity, Canary, RolloutObject } from './objects.js'

// What makes Argo mark a Rollout `InvalidSpec` and leave its ReplicaSets as they are, which comes to a refusal.

function checkAntiAffinity(antiAffinity: AntiAffinity | undefined, field: Field): void {
  if (!antiAffinity) return
  const { [PREFERRED]: preferred, [REQUIRED]: required } = antiAffinity
  if (Boolean(preferred) === Boolean(required)) field.refuse(`needs exactly one of ${REQUIRED} and ${PREFERRED}`)
  if (preferred) field.at(PREFERRED, 'weight').between(preferred.weight ?? 0, 1, 100)
}

function checkCanary(canary: Canary, field: Field): void {
  const { trafficRouting, dynamicStableScale, scaleDownDelaySeconds, maxSurge = 1, maxUnavailable = 1 } = canary
  const needsRouting = (at: Field) => !trafficRouting && at.refuse('needs trafficRouting')
  if (isZero(maxSurge) && isZero(maxUnavailable)) field.at('maxUnavailable').refuse('must not be 0 while maxSurge is 0')
  if (scaleDownDelaySeconds !== undefined) needsRouting(field.at('scaleDownDelaySeconds'))
  if (dynamicStableScale) needsRouting(field.at('dynamicStableScale'))
  if (trafficRouting && dynamicStableScale && scaleDownDelaySeconds !== undefined)
    field.at('scaleDownDelaySeconds').refuse('must be left out with dynamicStableScale')
  field.at('steps').each(canary.steps, ({ setWeight, setCanaryScale, pause }, step) => {
    step.at('setWeight').between(setWeight, 0, trafficRouting?.maxTrafficWeight ?? 100)
    if (setCanaryScale) needsRouting(step.at('setCanaryScale'))
    if (pause?.duration !== undefined && parseDuration(pause.duration) === undefined)
      step.at('pause', 'duration').refuse('must be a number of seconds, or a duration such as 10m')
  })
  checkAntiAffinity(canary.antiAffinity, field.at('antiAffinity'))
}

export function validateRollout({ spec }: RolloutObject, root: Field): void {
  const { canary, blueGreen } = spec.strategy ?? {}
  const strategy = root.at('spec', 'strategy')
  const { labels, annotations } = spec.template?.metadata ?? {}
  if (!spec.workloadRef) checkReplicaSet({ spec }, root)
  else {
    root.at('spec', 'replicas').between(spec.replicas, 0)
    root
      .at('spec', 'workloadRef', 'kind')
      .oneOf(spec.workloadRef.kind ?? '', ['Deployment', 'ReplicaSet', 'PodTemplate'])
    if (Object.keys({ ...labels, ...annotations }).length > 0)
      root.at('spec', 'template').refuse('must be left out with workloadRef')
  }
  if (Boolean(canary) === Boolean(blueGreen)) strategy.refuse('needs exactly one of canary and blueGreen')
  if (canary) checkCanary(canary, strategy.at('canary'))
  checkAntiAffinity(blueGreen?.antiAffinity, strategy.at('blueGreen', 'antiAffinity'))
}

/** A caveat if the cluster surely lacks a Service that the strategy names. It may be applied from another file. */
export function missingServiceCaveats({ metadata, spec }: RolloutObject, { objects, coverage }: Cluster): Caveat[] {
  if (coverage.provenance.source === 'hand' || !coverage.isComplete('Service')) return []
  const { canary, blueGreen } = spec.strategy ?? {}
  const missing = [canary?.stableService, canary?.canaryService, blueGreen?.activeService, blueGreen?.previewService]
    .flatMap((name) => name || [])
    .filter((name) => !objects.get('Service', name, metadata.namespace))
  if (missing.length === 0) return []
  const message = `Its strategy names Services that do not exist (${listSome(missing)}), and Argo does nothing until they do. Apply them with it.`
  return [{ code: 'custom-resource', message }]
}
