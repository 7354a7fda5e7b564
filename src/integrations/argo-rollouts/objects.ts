import { own } from '../../kube/collections.js'
import {
  fields,
  fieldsWith,
  flag,
  type Infer,
  integer,
  intOrString,
  list,
  text,
  textMap,
  timestamp,
} from '../../kube/objects/fields.js'
import { header, labelSelector, type Metadata } from '../../kube/objects/meta.js'
import { podTemplate } from '../../kube/objects/pod.js'

// The fields of a Rollout that bear on its pods.

export const HASH_LABEL = 'rollouts-pod-template-hash'
export const REVISION_ANNOTATION = 'rollout.argoproj.io/revision'
/** On a ReplicaSet that is no longer needed: when its pods go. */
export const DEADLINE_ANNOTATION = 'scale-down-deadline'

/** A field of which only the presence counts. */
const present = fields({})
const podMetadata = fields({ labels: textMap, annotations: textMap })
export type PodMetadata = Infer<typeof podMetadata>

const antiAffinity = fields({
  requiredDuringSchedulingIgnoredDuringExecution: present,
  preferredDuringSchedulingIgnoredDuringExecution: fields({ weight: integer }),
})
export type AntiAffinity = Infer<typeof antiAffinity>

const experiment = fields({
  duration: text,
  scaleDownDelaySeconds: integer,
  templates: list(fields({ name: text, specRef: text, replicas: integer, metadata: fields({ labels: textMap }) })),
})
export type Experiment = Infer<typeof experiment>

const canaryStep = fields({
  setWeight: integer,
  setCanaryScale: fields({ weight: integer, replicas: integer, matchTrafficWeight: flag }),
  pause: fields({ duration: intOrString }),
  analysis: present,
  experiment,
  plugin: present,
})
export type CanaryStep = Infer<typeof canaryStep>

const ofBothStrategies = {
  antiAffinity,
  maxUnavailable: intOrString,
  scaleDownDelaySeconds: integer,
  scaleDownDelayRevisionLimit: integer,
  abortScaleDownDelaySeconds: integer,
}

const canary = fields({
  ...ofBothStrategies,
  steps: list(canaryStep),
  maxSurge: intOrString,
  trafficRouting: fields({ maxTrafficWeight: integer }),
  dynamicStableScale: flag,
  minPodsPerReplicaSet: integer,
  replicaProgressThreshold: fields({ type: text, value: integer }),
  analysis: present,
  stableService: text,
  canaryService: text,
  stableMetadata: podMetadata,
  canaryMetadata: podMetadata,
})
export type Canary = Infer<typeof canary>

const blueGreen = fields({
  ...ofBothStrategies,
  previewReplicaCount: integer,
  autoPromotionEnabled: flag,
  autoPromotionSeconds: integer,
  prePromotionAnalysis: present,
  postPromotionAnalysis: present,
  activeService: text,
  previewService: text,
  activeMetadata: podMetadata,
  previewMetadata: podMetadata,
})
export type BlueGreen = Infer<typeof blueGreen>

const spec = fields({
  replicas: integer,
  selector: labelSelector,
  template: podTemplate,
  workloadRef: fields({ apiVersion: text, kind: text, name: text, scaleDown: text }),
  strategy: fields({ canary, blueGreen }),
  minReadySeconds: integer,
  paused: flag,
  restartAt: timestamp,
  rollbackWindow: fields({ revisions: integer }),
  progressDeadlineAbort: flag,
})
export type RolloutSpec = Infer<typeof spec>

const status = fields({
  observedGeneration: intOrString,
  stableRS: text,
  currentPodHash: text,
  currentStepIndex: integer,
  abort: flag,
  promoteFull: flag,
  restartedAt: timestamp,
  conditions: list(fields({ type: text, status: text })),
  pauseConditions: list(fields({ reason: text })),
  canary: fields({ currentExperiment: text }),
  blueGreen: fields({ activeSelector: text, scaleUpPreviewCheckPoint: flag }),
})

export const rollout = fieldsWith({ ...header, spec }, { status })
export type RolloutObject = Infer<typeof rollout>

declare module '../../kube/kinds.js' {
  interface ObjectTypes {
    Rollout: RolloutObject
  }
}

/** A ReplicaSet's revision number within its Rollout, or 0 if the input lacks it. */
export function revisionOf({ annotations }: Metadata): number {
  return Number(own(annotations, REVISION_ANNOTATION)) || 0
}

/** The settings that both strategies have. `undefined` for a Rollout without a strategy, which Argo does not run. */
export function strategyOf({ strategy }: RolloutSpec): Canary | BlueGreen | undefined {
  return strategy?.blueGreen ?? strategy?.canary
}

/** The strategy, if it is a canary whose pod counts set its share of the traffic. Only that has `maxSurge`. */
export function basicCanaryOf({ strategy }: RolloutSpec): Canary | undefined {
  return strategy?.blueGreen || strategy?.canary?.trafficRouting ? undefined : strategy?.canary
}

export type Role = 'stable' | 'new'

/** The metadata that pods have for as long as their ReplicaSet has this role. */
export function metadataFor({ strategy }: RolloutSpec, role: Role): PodMetadata | undefined {
  const { canary, blueGreen } = strategy ?? {}
  if (role === 'stable') return blueGreen?.activeMetadata ?? canary?.stableMetadata
  return blueGreen?.previewMetadata ?? canary?.canaryMetadata
}

export function saysInvalid({ type, status }: { type?: string; status?: string }): boolean {
  return type === 'InvalidSpec' && status === 'True'
}

/** Drops the other conditions, and the values of the annotations that Argo puts on pods, which may hold secrets. */
export function slimRollout({ spec, status }: RolloutObject): void {
  if (status?.conditions) status.conditions = status.conditions.filter(saysInvalid)
  const { canary, blueGreen } = spec.strategy ?? {}
  for (const each of [
    canary?.stableMetadata,
    canary?.canaryMetadata,
    blueGreen?.activeMetadata,
    blueGreen?.previewMetadata,
  ])
    if (each?.annotations) each.annotations = Object.fromEntries(Object.keys(each.annotations).map((key) => [key, '']))
}
