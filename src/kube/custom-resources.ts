import { isRecord } from './collections.js'
import type { Entry } from './kinds.js'

// Guesses from a custom resource's kind and fields whether its operator makes pods, since nothing states that.

/** Kinds that make pods without a sign of it in their fields. */
const POD_MAKING_KINDS = new Set([
  ...['Prometheus', 'PrometheusAgent', 'Alertmanager', 'ThanosRuler', 'Elasticsearch', 'Kibana'],
  ...['Kafka', 'KafkaNodePool', 'Cluster', 'ClusterPolicy', 'Workflow', 'CronWorkflow', 'PipelineRun', 'TaskRun'],
  ...['SparkApplication', 'TrainJob', 'InferenceService', 'VirtualMachine'],
  ...['HelmRelease', 'HelmChart', 'Application', 'Rollout'],
])
/** API groups whose objects describe pods but make none, as a policy or a PodTemplate does. */
const PODLESS_GROUPS =
  /^$|^(apiextensions|admissionregistration)\.k8s\.io$|(kyverno\.io|gatekeeper\.sh|kueue\.x-k8s\.io|karpenter\.sh)$/
const PLACEMENT_FIELDS = ['containers', 'tolerations', 'nodeSelector', 'affinity']
const COUNT_FIELDS = ['replicas', 'instances', 'numberOfInstances']

function hasFieldAnywhere(value: unknown, names: readonly string[]): boolean {
  if (Array.isArray(value)) return value.some((item) => hasFieldAnywhere(item, names))
  return (
    isRecord(value) &&
    Object.entries(value).some(([name, field]) => names.includes(name) || hasFieldAnywhere(field, names))
  )
}

function isOperatorResource({ definition }: Entry): boolean {
  return definition.isUnknown === true && !PODLESS_GROUPS.test(definition.group)
}

/** Whether a custom resource has fields such as `tolerations` or `affinity`, which stowage does not read. */
export function hasUnreadPlacementRules(entry: Entry): boolean {
  return isOperatorResource(entry) && hasFieldAnywhere(entry.origin?.written.spec, PLACEMENT_FIELDS)
}

/** Whether a custom resource's operator may make pods that the simulation does not. */
export function mayMakePodsUnseen(entry: Entry): boolean {
  const spec = entry.origin?.written.spec
  const isCounted = isRecord(spec) && COUNT_FIELDS.some((name) => name in spec)
  return (
    hasUnreadPlacementRules(entry) ||
    (isOperatorResource(entry) && (isCounted || POD_MAKING_KINDS.has(entry.object.kind)))
  )
}
