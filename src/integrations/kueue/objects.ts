import {
  fields,
  fieldsWith,
  flag,
  type Infer,
  integer,
  list,
  quantity,
  quantityMap,
  text,
  textMap,
  texts,
  timestamp,
} from '../../kube/objects/fields.js'
import { condition, header, labelSelector } from '../../kube/objects/meta.js'
import { nodeAffinity, resourceRequirements, taint, toleration } from '../../kube/objects/pod.js'
import { keepingUnknown } from './unknown-fields.js'

// The fields of Kueue's objects that admission reads, in all versions of its API. `versions.ts` gives them one form.

const resourceQuota = keepingUnknown(
  fieldsWith({ name: text }, { nominalQuota: quantity, borrowingLimit: quantity, lendingLimit: quantity }),
)
const flavorQuotas = keepingUnknown(fieldsWith({ name: text }, { resources: list(resourceQuota) }))
const resourceGroup = keepingUnknown(fields({ coveredResources: texts, flavors: list(flavorQuotas) }))
export type ResourceGroup = Infer<typeof resourceGroup>

const fairSharing = keepingUnknown(fields({ weight: quantity }))

const clusterQueueSpec = fields({
  resourceGroups: list(resourceGroup),
  cohortName: text,
  cohort: text,
  queueingStrategy: text,
  namespaceSelector: labelSelector,
  flavorFungibility: keepingUnknown(fields({ whenCanBorrow: text, whenCanPreempt: text, preference: text })),
  preemption: keepingUnknown(
    fields({
      reclaimWithinCohort: text,
      borrowWithinCohort: fields({ policy: text, maxPriorityThreshold: integer }),
      withinClusterQueue: text,
    }),
  ),
  admissionChecks: texts,
  admissionChecksStrategy: fields({ admissionChecks: list(fieldsWith({ name: text }, { onFlavors: texts })) }),
  stopPolicy: text,
  fairSharing,
  admissionScope: fields({ admissionMode: text }),
})

export const clusterQueue = fieldsWith(header, {
  spec: keepingUnknown(clusterQueueSpec),
  status: fields({
    pendingWorkloads: integer,
    reservingWorkloads: integer,
    fairSharing: fields({ weightedShare: integer }),
  }),
})
export type ClusterQueueObject = Infer<typeof clusterQueue>

export const localQueue = fieldsWith(header, { spec: fields({ clusterQueue: text, stopPolicy: text, fairSharing }) })
export type LocalQueueObject = Infer<typeof localQueue>

export const cohort = fieldsWith(header, {
  spec: keepingUnknown(fields({ parentName: text, parent: text, resourceGroups: list(resourceGroup), fairSharing })),
})
export type CohortObject = Infer<typeof cohort>

export const resourceFlavor = fieldsWith(header, {
  spec: keepingUnknown(
    fields({ nodeLabels: textMap, nodeTaints: list(taint), tolerations: list(toleration), topologyName: text }),
  ),
})
export type ResourceFlavorObject = Infer<typeof resourceFlavor>

export const topology = fieldsWith(header, { spec: fields({ levels: list(fieldsWith({ nodeLabel: text }, {})) }) })
export type TopologyObject = Infer<typeof topology>

export const workloadPriorityClass = fieldsWith(header, { value: integer })

export const admissionCheck = fieldsWith(header, {
  spec: fields({ controllerName: text }),
  status: fields({ conditions: list(condition) }),
})

const container = fields({ name: text, restartPolicy: text, resources: resourceRequirements })

/** What admission reads of a pod template. Nothing else is kept, so no env value is. */
const queuedTemplate = fields({
  metadata: fields({ annotations: textMap }),
  spec: fields({
    containers: list(container),
    initContainers: list(container),
    resources: resourceRequirements,
    overhead: quantityMap,
    runtimeClassName: text,
    priorityClassName: text,
    nodeSelector: textMap,
    affinity: fields({ nodeAffinity }),
    tolerations: list(toleration),
  }),
})

/** A list of `domains` in v1beta1, and packed into `slices` in v1beta2. */
const topologyAssignment = fields({
  levels: texts,
  domains: list(fields({ values: texts, count: integer })),
  slices: list(
    fields({
      domainCount: integer,
      valuesPerLevel: list(
        fields({ universal: text, individual: fields({ prefix: text, suffix: text, roots: texts }) }),
      ),
      podCounts: fields({ universal: integer, individual: list(integer) }),
    }),
  ),
})
export type StoredTopologyAssignment = Infer<typeof topologyAssignment>

const podSetAssignment = fields({
  name: text,
  count: integer,
  flavors: textMap,
  resourceUsage: quantityMap,
  topologyAssignment,
})

export const workload = fieldsWith(header, {
  spec: fields({
    queueName: text,
    priority: integer,
    active: flag,
    maximumExecutionTimeSeconds: integer,
    podSets: list(fields({ name: text, count: integer, minCount: integer, template: queuedTemplate })),
  }),
  status: fields({
    conditions: list(condition),
    admission: fields({ clusterQueue: text, podSetAssignments: list(podSetAssignment) }),
    reclaimablePods: list(fields({ name: text, count: integer })),
    requeueState: fields({ count: integer, requeueAt: timestamp }),
    admissionChecks: list(fields({ name: text, state: text })),
  }),
})
export type WorkloadObject = Infer<typeof workload>

declare module '../../kube/kinds.js' {
  interface ObjectTypes {
    ClusterQueue: ClusterQueueObject
    LocalQueue: LocalQueueObject
    Cohort: CohortObject
    ResourceFlavor: ResourceFlavorObject
    Topology: TopologyObject
    WorkloadPriorityClass: Infer<typeof workloadPriorityClass>
    AdmissionCheck: Infer<typeof admissionCheck>
    KueueWorkload: WorkloadObject
  }
}
