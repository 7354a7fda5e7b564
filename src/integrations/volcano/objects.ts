import {
  fields,
  fieldsWith,
  type Infer,
  integer,
  integerMap,
  list,
  mapOf,
  quantityMap,
  text,
  texts,
} from '../../kube/objects/fields.js'
import { header } from '../../kube/objects/meta.js'
import { claimSpec, podTemplate } from '../../kube/objects/pod.js'

// The fields of Volcano's objects that scheduling reads.

const policies = list(fields({ action: text, event: text, events: texts, exitCode: integer, timeout: text }))

const networkTopology = fields({ mode: text, highestTierAllowed: integer, highestTierName: text })

const volcanoTask = fields({
  name: text,
  replicas: integer,
  minAvailable: integer,
  maxRetry: integer,
  template: podTemplate,
  policies,
  dependsOn: fields({ name: texts, iteration: text }),
  partitionPolicy: fields({ totalPartitions: integer, partitionSize: integer, minPartitions: integer }),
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
    state: fields({ phase: text }),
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
  }),
  status: fields({ phase: text, succeeded: integer }),
})

export const queue = fieldsWith(header, {
  spec: fields({
    weight: integer,
    priority: integer,
    parent: text,
    capability: quantityMap,
    deserved: quantityMap,
    guarantee: fields({ resource: quantityMap }),
  }),
  status: fields({ state: text }),
})

declare module '../../kube/kinds.js' {
  interface ObjectTypes {
    VolcanoJob: VolcanoJobObject
    VolcanoPodGroup: Infer<typeof volcanoPodGroup>
    Queue: Infer<typeof queue>
  }
}
