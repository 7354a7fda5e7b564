import * as z from 'zod/mini'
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
  textMap,
  timestamp,
} from '../../kube/objects/fields.js'
import { header } from '../../kube/objects/meta.js'
import { podTemplate } from '../../kube/objects/pod.js'

// The fields of a SparkApplication that scheduling reads.

const pod = podTemplate.shape.spec.def.innerType.shape
const container = pod.containers.def.innerType.def.element

const podFields = {
  template: podTemplate,
  image: text,
  cores: integer,
  coreRequest: text,
  coreLimit: text,
  memory: text,
  memoryLimit: text,
  memoryOverhead: text,
  gpu: fields({ name: text, quantity: integer }),
  labels: textMap,
  annotations: textMap,
  nodeSelector: textMap,
  affinity: pod.affinity,
  tolerations: pod.tolerations,
  schedulerName: text,
  priorityClassName: text,
  serviceAccount: text,
  hostNetwork: flag,
  terminationGracePeriodSeconds: integer,
  podSecurityContext: pod.securityContext,
  securityContext: container.shape.securityContext,
  sidecars: pod.containers,
  initContainers: pod.initContainers,
  volumeMounts: list(fields({ name: text })),
}

const spec = fields({
  type: text,
  mode: text,
  image: text,
  suspend: flag,
  // Values may be secret, so none is checked here, where an error would quote it.
  sparkConf: mapOf(z.unknown()),
  memoryOverheadFactor: text,
  nodeSelector: textMap,
  volumes: pod.volumes,
  driver: fields({ ...podFields, podName: text }),
  executor: fields({ ...podFields, instances: integer }),
  dynamicAllocation: fields({ enabled: flag, initialExecutors: integer, minExecutors: integer, maxExecutors: integer }),
  restartPolicy: fields({ type: text, onFailureRetries: integer }),
  batchScheduler: text,
  batchSchedulerOptions: fields({ queue: text, priorityClassName: text, resources: quantityMap }),
})
export type SparkSpec = Infer<typeof spec>

export const sparkApplication = fieldsWith(header, {
  spec,
  status: fields({
    applicationState: fields({ state: text }),
    executionAttempts: integer,
    lastSubmissionAttemptTime: timestamp,
  }),
})
export type SparkApplicationObject = Infer<typeof sparkApplication>

export const scheduledApplication = fieldsWith(header, { spec: fields({ suspend: flag, template: spec }) })
export type ScheduledApplicationObject = Infer<typeof scheduledApplication>

export const ROLES = ['driver', 'executor'] as const
export type Role = (typeof ROLES)[number]

declare module '../../kube/kinds.js' {
  interface ObjectTypes {
    SparkApplication: SparkApplicationObject
    ScheduledSparkApplication: ScheduledApplicationObject
  }
}
