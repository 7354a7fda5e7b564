import {
  fields,
  fieldsWith,
  flag,
  type Infer,
  integer,
  list,
  quantityMap,
  text,
  textMap,
  timestamp,
} from '../../kube/objects/fields.js'
import { header } from '../../kube/objects/meta.js'
import { podTemplate } from '../../kube/objects/pod.js'
import { containerSecurity } from '../../kube/objects/pod-security.js'

// The fields of KubeRay's objects that scheduling reads.

const group = { template: podTemplate, labels: textMap }

const workerGroup = fields({
  ...group,
  groupName: text,
  replicas: integer,
  minReplicas: integer,
  maxReplicas: integer,
  numOfHosts: integer,
  suspend: flag,
})
export type WorkerGroup = Infer<typeof workerGroup>

const clusterSpec = fields({
  suspend: flag,
  managedBy: text,
  rayVersion: text,
  upgradeStrategy: fields({ type: text }),
  enableInTreeAutoscaling: flag,
  autoscalerOptions: fields({
    image: text,
    resources: fields({ requests: quantityMap, limits: quantityMap }),
    securityContext: containerSecurity.securityContext,
  }),
  historyServerOptions: fields({}),
  gcsFaultToleranceOptions: fields({ storage: fields({}) }),
  headGroupSpec: fields(group),
  workerGroupSpecs: list(workerGroup),
})
export type ClusterSpec = Infer<typeof clusterSpec>

export const rayCluster = fieldsWith(header, { spec: clusterSpec })
export type RayClusterObject = Infer<typeof rayCluster>

export const rayJob = fieldsWith(header, {
  spec: fields({
    rayClusterSpec: clusterSpec,
    clusterSelector: textMap,
    submissionMode: text,
    submitterPodTemplate: podTemplate,
    submitterConfig: fields({ backoffLimit: integer }),
    backoffLimit: integer,
    activeDeadlineSeconds: integer,
    shutdownAfterJobFinishes: flag,
    suspend: flag,
    managedBy: text,
  }),
  status: fields({ jobDeploymentStatus: text, rayClusterName: text, failed: integer, startTime: timestamp }),
})
export type RayJobObject = Infer<typeof rayJob>

const clusterStatus = fields({ rayClusterName: text })

export const rayService = fieldsWith(header, {
  spec: fields({
    rayClusterConfig: clusterSpec,
    upgradeStrategy: fields({ type: text }),
    rayClusterDeletionDelaySeconds: integer,
    suspend: flag,
    managedBy: text,
  }),
  status: fields({ activeServiceStatus: clusterStatus, pendingServiceStatus: clusterStatus }),
})
export type RayServiceObject = Infer<typeof rayService>

declare module '../../kube/kinds.js' {
  interface ObjectTypes {
    RayCluster: RayClusterObject
    RayJob: RayJobObject
    RayService: RayServiceObject
  }
}
