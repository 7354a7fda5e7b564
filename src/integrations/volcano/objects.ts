import {
  fields,
  fieldsWith,
  flag,
  type Infer,
  integer,
  integerMap,
  list,
  mapOf,
  quantityMap,
  text,
  texts,
  timestamp,
} from '../../kube/objects/fields.js'
import { header, labelSelector } from '../../kube/objects/meta.js'
import { claimSpec, podTemplate } from '../../kube/objects/pod.js'

// The fields of Volcano's objects that scheduling reads.

const policies = list(fields({ action: text, event: text, events: texts, exitCode: integer, timeout: text }))

const networkTopology = fields({ mode: text, highestTierAllowed: integer, highestTierName: text })
export type NetworkTopology = Infer<typeof networkTopology>

const subGroupPolicy = fields({
  name: text,
  subGroupSize: integer,
  minSubGroups: integer,
  labelSelector,
  matchLabelKeys: texts,
  networkTopology,
})
export type SubGroupPolicy = Infer<typeof subGroupPolicy>

const volcanoTask = fields({
  name: text,
  replicas: integer,
  minAvailable: integer,
  maxRetry: integer,
  template: podTemplate,
  policies,
  dependsOn: fields({ name: texts, iteration: text }),
  partitionPolicy: fields({
    totalPartitions: integer,
    partitionSize: integer,
    minPartitions: integer,
    networkTopology,
  }),
})

export const volcanoJob = fieldsWith(header, {
  spec: fields({
    schedulerName: text,
    queue: text,
    priorityClassName: text,
    minAvailable: integer,
    maxRetry: integer,
    tasks: list(volcanoTask),
    policies,
    plugins: mapOf(texts),
    volumes: list(fields({ mountPath: text, volumeClaimName: text, volumeClaim: claimSpec })),
    networkTopology,
  }),
  status: fields({
    state: fields({ phase: text, lastTransitionTime: timestamp }),
    retryCount: integer,
    taskStatusCount: mapOf(fields({ phase: integerMap })),
  }),
})

/** A Job of `batch.volcano.sh` as it is stored, before the webhook's defaults. */
export type VolcanoJobObject = Infer<typeof volcanoJob>

export const volcanoPodGroup = fieldsWith(header, {
  spec: fields({
    minMember: integer,
    minTaskMember: integerMap,
    minResources: quantityMap,
    queue: text,
    priorityClassName: text,
    networkTopology,
    subGroupPolicy: list(subGroupPolicy),
  }),
  status: fields({ phase: text, succeeded: integer }),
})

const nodeGroups = fields({
  requiredDuringSchedulingIgnoredDuringExecution: texts,
  preferredDuringSchedulingIgnoredDuringExecution: texts,
})

export const queue = fieldsWith(header, {
  spec: fields({
    weight: integer,
    priority: integer,
    parent: text,
    capability: quantityMap,
    deserved: quantityMap,
    guarantee: fields({ resource: quantityMap }),
    reclaimable: flag,
    dequeueStrategy: text,
    affinity: fields({ nodeGroupAffinity: nodeGroups, nodeGroupAntiAffinity: nodeGroups }),
  }),
  status: fields({ state: text }),
})

const memberSelector = fields({
  exactMatch: fields({ name: text }),
  regexMatch: fields({ pattern: text }),
  labelMatch: labelSelector,
})
export type MemberSelector = Infer<typeof memberSelector>

export const hyperNode = fieldsWith(header, {
  spec: fields({ tier: integer, tierName: text, members: list(fields({ type: text, selector: memberSelector })) }),
})

declare module '../../kube/kinds.js' {
  interface ObjectTypes {
    VolcanoJob: VolcanoJobObject
    VolcanoPodGroup: Infer<typeof volcanoPodGroup>
    Queue: Infer<typeof queue>
    HyperNode: Infer<typeof hyperNode>
  }
}
