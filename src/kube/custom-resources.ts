import { isRecord } from './collections.js'
import type { Entry } from './kinds.js'

// Nothing says what an operator does with its objects, so these go by their names and fields.

/** Kinds that make pods without a sign of it in their fields. */
const POD_MAKING_KINDS = new Set([
  ...['Prometheus', 'PrometheusAgent', 'Alertmanager', 'ThanosRuler', 'Elasticsearch', 'Kibana'],
  ...['Kafka', 'KafkaNodePool', 'Cluster', 'ClusterPolicy', 'Workflow', 'CronWorkflow', 'PipelineRun', 'TaskRun'],
  ...['SparkApplication', 'TrainJob', 'InferenceService', 'VirtualMachine'],
  ...['HelmRelease', 'HelmChart', 'Application', 'Rollout'],
])
/** Groups whose objects only talk about pods, as a policy or a PodTemplate does. */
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

function isOperators({ definition }: Entry): boolean {
  return definition.isUnknown === true && !PODLESS_GROUPS.test(definition.group)
}

export function hasUnreadPlacementRules(entry: Entry): boolean {
  return isOperators(entry) && hasFieldAnywhere(entry.origin?.written.spec, PLACEMENT_FIELDS)
}

export function mayMakePodsUnseen(entry: Entry): boolean {
  const spec = entry.origin?.written.spec
  const isCounted = isRecord(spec) && COUNT_FIELDS.some((name) => name in spec)
  return (
    hasUnreadPlacementRules(entry) || (isOperators(entry) && (isCounted || POD_MAKING_KINDS.has(entry.object.kind)))
  )
}
