import {
  fields,
  fieldsWith,
  flag,
  type Infer,
  integer,
  list,
  mapOf,
  quantityMap,
  text,
  timestamp,
} from '../../kube/objects/fields.js'
import { condition, header } from '../../kube/objects/meta.js'
import { podTemplate } from '../../kube/objects/pod.js'

// The fields of Kubeflow's training jobs that scheduling reads. The kinds differ in where their replica specs are.

const replicaSpec = fields({ replicas: integer, restartPolicy: text, template: podTemplate })
export type ReplicaSpec = Infer<typeof replicaSpec>

const replicaSpecs = mapOf(replicaSpec)

export const trainingJob = fieldsWith(header, {
  spec: fields({
    pytorchReplicaSpecs: replicaSpecs,
    tfReplicaSpecs: replicaSpecs,
    mpiReplicaSpecs: replicaSpecs,
    xgbReplicaSpecs: replicaSpecs,
    paddleReplicaSpecs: replicaSpecs,
    jaxReplicaSpecs: replicaSpecs,
    runPolicy: fields({
      suspend: flag,
      activeDeadlineSeconds: integer,
      backoffLimit: integer,
      cleanPodPolicy: text,
      managedBy: text,
      schedulingPolicy: fields({
        minAvailable: integer,
        minResources: quantityMap,
        queue: text,
        priorityClass: text,
        scheduleTimeoutSeconds: integer,
      }),
    }),
    elasticPolicy: fields({ minReplicas: integer, maxReplicas: integer, metrics: list(fields({})) }),
    enableDynamicWorker: flag,
    launcherCreationPolicy: text,
    runLauncherAsWorker: flag,
  }),
  status: fields({
    startTime: timestamp,
    conditions: list(condition),
    replicaStatuses: mapOf(fields({ succeeded: integer })),
  }),
})
export type TrainingJobObject = Infer<typeof trainingJob>

export type TrainingKind = 'PyTorchJob' | 'TFJob' | 'MPIJob' | 'XGBoostJob' | 'PaddleJob' | 'JAXJob'

declare module '../../kube/kinds.js' {
  interface ObjectTypes extends Record<TrainingKind, TrainingJobObject> {}
}
