import { listOf, listWithoutNulls, mapOf, struct } from '../../kube/validation/layout.js'
import { claimSpec, labelSelector, podTemplate, quantities, strings } from '../../kube/validation/layouts/pod.js'

// The field names and types of Volcano's specs, against which applied objects are validated.

const networkTopology = struct({ string: 'mode highestTierName', int64: 'highestTierAllowed' })
const policies = listWithoutNulls(struct({ string: 'action event timeout', int32: 'exitCode' }, { events: strings }))

const task = struct(
  { string: 'name topologyPolicy', int32: 'replicas minAvailable maxRetry' },
  {
    template: podTemplate,
    policies,
    dependsOn: struct({ string: 'iteration' }, { name: strings }),
    partitionPolicy: struct({ int32: 'totalPartitions partitionSize minPartitions' }, { networkTopology }),
  },
)

export const volcanoJobSpec = struct(
  {
    string: 'schedulerName queue priorityClassName runningEstimate',
    int32: 'minAvailable minSuccess maxRetry ttlSecondsAfterFinished',
  },
  {
    tasks: listWithoutNulls(task),
    policies,
    plugins: mapOf(strings),
    volumes: listOf(struct({ string: 'mountPath volumeClaimName' }, { volumeClaim: claimSpec })),
    networkTopology,
  },
)

const subGroupPolicy = struct(
  { string: 'name', int32: 'subGroupSize minSubGroups' },
  { labelSelector, matchLabelKeys: strings, networkTopology },
)

export const volcanoPodGroupSpec = struct(
  { string: 'queue priorityClassName', int32: 'minMember' },
  { minTaskMember: mapOf('int32'), minResources: quantities, networkTopology, subGroupPolicy: listOf(subGroupPolicy) },
)

export const queueSpec = struct(
  {
    string: 'parent type dequeueStrategy',
    int32: 'weight priority',
    boolean: 'reclaimable',
    object: 'affinity',
    array: 'extendClusters',
  },
  { capability: quantities, deserved: quantities, guarantee: struct({}, { resource: quantities }) },
)

const memberSelector = struct(
  {},
  { exactMatch: struct({ string: 'name' }), regexMatch: struct({ string: 'pattern' }), labelMatch: labelSelector },
)

export const hyperNodeSpec = struct(
  { string: 'tierName', int64: 'tier' },
  { members: listOf(struct({ string: 'type' }, { selector: memberSelector })) },
)
