import type { Kind } from '../../kinds.js'
import { extended, filledListOf, type Layout, listOf, open, struct } from '../layout.js'
import { deviceClassSpec, deviceTaintRuleSpec, resourceClaimSpec, resourceSliceSpec } from './devices.js'
import {
  claimSpec,
  labelSelector,
  labels,
  metadata,
  nodeSelector,
  podTemplate,
  quantities,
  strings,
  taints,
  toleration,
} from './pod.js'
import { queueSpec, volcanoJobSpec, volcanoPodGroupSpec } from './volcano.js'

const header = struct({ string: 'apiVersion kind' }, { metadata })
const withSpec = (spec: Layout) => extended(header, struct({}, { spec }))
const withSpecAndStatus = (spec: Layout) => extended(header, struct({ object: 'status' }, { spec }))

const controlled = { selector: labelSelector, template: podTemplate }
const surgingStrategy = struct(
  { string: 'type' },
  { rollingUpdate: struct({ intOrString: 'maxSurge maxUnavailable' }) },
)

const deploymentSpec = struct(
  { int32: 'replicas minReadySeconds progressDeadlineSeconds revisionHistoryLimit', boolean: 'paused' },
  { ...controlled, strategy: surgingStrategy },
)

const statefulSetSpec = struct(
  {
    string: 'serviceName podManagementPolicy',
    int32: 'replicas minReadySeconds revisionHistoryLimit',
    object: 'persistentVolumeClaimRetentionPolicy',
  },
  {
    ...controlled,
    ordinals: struct({ int32: 'start' }),
    updateStrategy: struct(
      { string: 'type' },
      { rollingUpdate: struct({ int32: 'partition', intOrString: 'maxUnavailable' }) },
    ),
    volumeClaimTemplates: listOf(withSpecAndStatus(claimSpec)),
  },
)

const jobSpec = struct(
  {
    string: 'completionMode managedBy podReplacementPolicy',
    int32: 'parallelism completions backoffLimit backoffLimitPerIndex maxFailedIndexes ttlSecondsAfterFinished',
    int64: 'activeDeadlineSeconds',
    boolean: 'manualSelector suspend',
    object: 'podFailurePolicy successPolicy',
  },
  controlled,
)

const cronJobSpec = struct(
  {
    string: 'schedule timeZone concurrencyPolicy',
    int32: 'failedJobsHistoryLimit successfulJobsHistoryLimit',
    int64: 'startingDeadlineSeconds',
    boolean: 'suspend',
  },
  { jobTemplate: struct({}, { metadata, spec: jobSpec }) },
)

const limitRangeItem = struct(
  { string: 'type' },
  {
    min: quantities,
    max: quantities,
    default: quantities,
    defaultRequest: quantities,
    maxLimitRequestRatio: quantities,
  },
)

const scopeSelector = struct(
  {},
  { matchExpressions: filledListOf(struct({ string: 'scopeName operator' }, { values: strings })) },
)

const claimLayouts = (version: 'v1beta1' | 'v1') => ({
  ResourceClaim: withSpecAndStatus(resourceClaimSpec(version)),
  ResourceClaimTemplate: withSpec(struct({}, { metadata, spec: resourceClaimSpec(version) })),
})

const LAYOUTS: Partial<Record<Kind, Layout>> = {
  Pod: extended(podTemplate, extended(header, struct({ object: 'status' }))),
  Node: withSpecAndStatus(
    struct(
      { string: 'podCIDR providerID externalID', boolean: 'unschedulable', object: 'configSource' },
      { podCIDRs: strings, taints },
    ),
  ),
  Deployment: withSpecAndStatus(deploymentSpec),
  ReplicaSet: withSpecAndStatus(struct({ int32: 'replicas minReadySeconds' }, controlled)),
  ReplicationController: withSpecAndStatus(
    struct({ int32: 'replicas minReadySeconds' }, { ...controlled, selector: labels }),
  ),
  StatefulSet: withSpecAndStatus(statefulSetSpec),
  DaemonSet: withSpecAndStatus(
    struct({ int32: 'minReadySeconds revisionHistoryLimit' }, { ...controlled, updateStrategy: surgingStrategy }),
  ),
  Job: withSpecAndStatus(jobSpec),
  CronJob: withSpecAndStatus(cronJobSpec),
  PodDisruptionBudget: withSpecAndStatus(
    struct(
      { intOrString: 'minAvailable maxUnavailable', string: 'unhealthyPodEvictionPolicy' },
      { selector: labelSelector },
    ),
  ),
  PriorityClass: extended(
    header,
    struct({ int32: 'value', boolean: 'globalDefault', string: 'description preemptionPolicy' }),
  ),
  RuntimeClass: extended(
    header,
    struct(
      { string: 'handler' },
      {
        overhead: struct({}, { podFixed: quantities }),
        scheduling: struct({}, { nodeSelector: labels, tolerations: filledListOf(toleration) }),
      },
    ),
  ),
  LimitRange: withSpec(struct({}, { limits: filledListOf(limitRangeItem) })),
  ResourceQuota: withSpecAndStatus(struct({}, { hard: quantities, scopes: strings, scopeSelector })),
  PersistentVolumeClaim: withSpecAndStatus(claimSpec),
  PersistentVolume: withSpecAndStatus(open(struct({}, { nodeAffinity: struct({}, { required: nodeSelector }) }))),
  ...claimLayouts('v1'),
  DeviceClass: withSpec(deviceClassSpec),
  ResourceSlice: withSpec(resourceSliceSpec),
  DeviceTaintRule: withSpecAndStatus(deviceTaintRuleSpec),
  VolcanoJob: withSpecAndStatus(volcanoJobSpec),
  VolcanoPodGroup: withSpecAndStatus(volcanoPodGroupSpec),
  Queue: withSpecAndStatus(queueSpec),
}

const BETA1_LAYOUTS: Partial<Record<Kind, Layout>> = { ...LAYOUTS, ...claimLayouts('v1beta1') }
const METADATA_ONLY = open(header)

export function layoutOf(kind: Kind, apiVersion: string): Layout {
  return (apiVersion === 'resource.k8s.io/v1beta1' ? BETA1_LAYOUTS : LAYOUTS)[kind] ?? METADATA_ONLY
}
