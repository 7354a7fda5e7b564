import { own } from '../../kube/collections.js'
import { scaleTargetRef, scalingBehavior } from '../../kube/objects/autoscaling.js'
import { fields, fieldsWith, type Infer, integer, text } from '../../kube/objects/fields.js'
import { header } from '../../kube/objects/meta.js'
import type { Field } from '../../kube/validation/field.js'
import { AUTOSCALER_RISK } from '../../questions/doubts/pod-autoscalers.js'
import type { KindDefinition } from '../../questions/integration.js'
import type { ReplicaBounds } from '../../simulation/scaling/bounds.js'

// The triggers are left out: they may hold secrets, and nothing is known of what they measure.
const scaledObject = fieldsWith(header, {
  spec: fields({
    scaleTargetRef,
    minReplicaCount: integer,
    maxReplicaCount: integer,
    idleReplicaCount: integer,
    advanced: fields({ horizontalPodAutoscalerConfig: fields({ name: text, behavior: scalingBehavior }) }),
  }),
})
type ScaledObject = Infer<typeof scaledObject>

declare module '../../kube/kinds.js' {
  interface ObjectTypes {
    ScaledObject: ScaledObject
  }
}

export const PAUSE_ANNOTATIONS = {
  all: 'autoscaling.keda.sh/paused',
  atReplicas: 'autoscaling.keda.sh/paused-replicas',
  scaleUp: 'autoscaling.keda.sh/paused-scale-out',
  scaleDown: 'autoscaling.keda.sh/paused-scale-in',
}

const DEFAULT_MAX_REPLICAS = 100

/** KEDA takes an annotation to be on unless Go reads its value as false. */
function isOn(value: string | undefined): boolean {
  return value !== undefined && !/^(0|f|F|false|False|FALSE)$/.test(value)
}

function replicaBounds({ metadata, spec = {} }: ScaledObject): ReplicaBounds {
  const { scaleTargetRef: ref = {}, minReplicaCount = 0, maxReplicaCount = DEFAULT_MAX_REPLICAS } = spec
  const config = spec.advanced?.horizontalPodAutoscalerConfig
  const annotation = (name: keyof typeof PAUSE_ANNOTATIONS) => own(metadata.annotations, PAUSE_ANNOTATIONS[name])
  const names: Pick<ReplicaBounds, 'target' | 'manages'> = {
    target: { apiVersion: ref.apiVersion || 'apps/v1', kind: ref.kind || 'Deployment', name: ref.name ?? '' },
    manages: {
      kind: 'HorizontalPodAutoscaler',
      namespace: metadata.namespace,
      name: config?.name || `keda-hpa-${metadata.name}`,
    },
  }
  const pausedAt = annotation('atReplicas')
  if (pausedAt && /^\d+$/.test(pausedAt)) return { ...names, min: Number(pausedAt), max: Number(pausedAt) }

  const rulesFor = (direction: 'scaleUp' | 'scaleDown') =>
    isOn(annotation(direction)) ? { selectPolicy: 'Disabled' } : config?.behavior?.[direction]
  return {
    ...names,
    // KEDA goes to and from 0 itself, and leaves the sizes from 1 on to a HorizontalPodAutoscaler.
    min: Math.max(1, minReplicaCount),
    max: maxReplicaCount,
    idle: spec.idleReplicaCount ?? (minReplicaCount === 0 ? 0 : undefined),
    behavior: { scaleUp: rulesFor('scaleUp'), scaleDown: rulesFor('scaleDown') },
    isPaused: pausedAt !== undefined || isOn(annotation('all')),
  }
}

/** What KEDA's CustomResourceDefinition and webhook refuse in the target and the bounds. */
function validate({ spec = {} }: ScaledObject, root: Field): void {
  const field = root.at('spec')
  const { minReplicaCount = 0, maxReplicaCount = DEFAULT_MAX_REPLICAS, idleReplicaCount } = spec
  if (!spec.scaleTargetRef?.name) field.at('scaleTargetRef', 'name').refuse('must be set')
  field.at('minReplicaCount').between(minReplicaCount, 0, Math.max(0, maxReplicaCount))
  field.at('maxReplicaCount').between(maxReplicaCount, 1)
  field.at('idleReplicaCount').between(idleReplicaCount, 0)
  // The webhook reads a minimum that is written as 0 as 1, and an absent one as 0.
  const least = spec.minReplicaCount === undefined ? 0 : Math.max(1, minReplicaCount)
  if (idleReplicaCount !== undefined && idleReplicaCount >= least)
    field.at('idleReplicaCount').refuse(`must be less than minReplicaCount (${minReplicaCount})`)
}

export const SCALED_OBJECT: KindDefinition<'ScaledObject'> = {
  id: 'ScaledObject',
  group: 'keda.sh',
  version: 'v1alpha1',
  kind: 'ScaledObject',
  plural: 'scaledobjects',
  shortNames: ['so'],
  namespaced: true,
  schema: scaledObject,
  validate,
  replicaBounds,
  whenForbidden: AUTOSCALER_RISK,
}
