import type { ObjectStore } from '../../cluster/store.js'
import type { Entry, ObjectKey } from '../../kube/kinds.js'
import { fields, fieldsWith, flag, type Infer, integer, list, text, textMap } from '../../kube/objects/fields.js'
import { condition, hasCondition, header, templateMetadata } from '../../kube/objects/meta.js'
import { podTemplate, resourceRequirements, scheduledSpec } from '../../kube/objects/pod.js'
import { jobSetSpec } from '../jobset/objects.js'

// The fields of Kubeflow Trainer's kinds that scheduling reads.

export const GROUP = 'trainer.kubeflow.org'
export const STEP_LABEL = `${GROUP}/trainjob-ancestor-step`
/** The name of the trainer's replicated job, and of its container. */
export const NODE = 'node'

const jobSetTemplate = fields({ metadata: templateMetadata, spec: jobSetSpec })
const targetJobs = list(fields({ name: text }))
const initializer = fields({ secretRef: fields({ name: text }) })

const trainJobSpec = fieldsWith(
  { runtimeRef: fieldsWith({ name: text }, { kind: text, apiGroup: text }) },
  {
    trainer: fields({ image: text, numNodes: integer, resourcesPerNode: resourceRequirements }),
    initializer: fields({ dataset: initializer, model: initializer }),
    suspend: flag,
    managedBy: text,
    // Each release has had its own way to change the runtime's templates.
    labels: textMap,
    annotations: textMap,
    podSpecOverrides: list(fields({ ...scheduledSpec.shape, targetJobs })),
    podTemplateOverrides: list(fields({ ...podTemplate.shape, targetJobs })),
    runtimePatches: list(fields({ trainingRuntimeSpec: fields({ template: jobSetTemplate }) })),
  },
)

export const trainJob = fieldsWith(
  { ...header, spec: trainJobSpec },
  { status: fields({ conditions: list(condition) }) },
)
export type TrainJobObject = Infer<typeof trainJob>

const networkTopology = fields({ mode: text, highestTierAllowed: integer, highestTierName: text })

export const runtime = fieldsWith(header, {
  spec: fields({
    mlPolicy: fields({ numNodes: integer, mpi: fields({ runLauncherAsNode: flag }) }),
    podGroupPolicy: fields({ coscheduling: fields({}), volcano: fields({ networkTopology }) }),
    template: jobSetTemplate,
  }),
})
export type RuntimeObject = Infer<typeof runtime>

declare module '../../kube/kinds.js' {
  interface ObjectTypes {
    TrainJob: TrainJobObject
    TrainingRuntime: RuntimeObject
    ClusterTrainingRuntime: RuntimeObject
  }
}

export type RuntimeKind = 'TrainingRuntime' | 'ClusterTrainingRuntime'

export function runtimeKeyOf({ metadata: { namespace }, spec }: TrainJobObject): ObjectKey & { kind: RuntimeKind } {
  const { kind, name } = spec.runtimeRef
  return kind === 'TrainingRuntime' ? { kind, namespace, name } : { kind: 'ClusterTrainingRuntime', name }
}

export function runtimeOf(object: TrainJobObject, objects: ObjectStore): Entry<RuntimeKind> | undefined {
  const { kind, name, namespace } = runtimeKeyOf(object)
  return objects.entry(kind, name, namespace)
}

export function hasEnded({ status }: TrainJobObject): boolean {
  return hasCondition(status?.conditions, 'Complete', 'Failed')
}

/** Whether the controller leaves the object to another, such as MultiKueue's. */
export function isManagedElsewhere({ spec: { managedBy } }: TrainJobObject): boolean {
  return managedBy !== undefined && managedBy !== `${GROUP}/trainjob-controller`
}
