import { own } from '../../kube/collections.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { Container, PodSpec, PodTemplate } from '../../kube/objects/pod.js'
import { valueAt, withValueAt } from '../../kube/shape-check.js'
import type { FieldPath } from '../../kube/source.js'
import type { OperatedPodSet, PodIdentity } from '../../simulation/operators/pod-set.js'
import type { ClusterSpec, WorkerGroup } from './objects.js'

// The pod sets of a Ray cluster: its head, and each group of workers.

export const CLUSTER_LABEL = 'ray.io/cluster'
export const GROUP_LABEL = 'ray.io/group'
export const NODE_TYPE_LABEL = 'ray.io/node-type'
/** The pods of one replica of a group with several hosts share its value. */
export const REPLICA_LABEL = 'ray.io/worker-group-replica-name'
export const HEAD_GROUP = 'headgroup'
/** The default of `maxReplicas`. */
export const UNBOUNDED = 2 ** 31 - 1

const METRICS_PORT = 8080
const guaranteed = (cpu: string, memory: string) => ({ requests: { cpu, memory }, limits: { cpu, memory } })

/** A pod set with the name of its group. */
export interface GroupPodSet extends OperatedPodSet {
  readonly group: string
}

export function headName(cluster: string): string {
  return `${cluster}-head`
}

function hostsOf({ numOfHosts }: WorkerGroup): number {
  return numOfHosts || 1
}

/** The pods that a group has with this many replicas, which its bounds limit. */
export function podCountOf(group: WorkerGroup, replicas = group.replicas ?? 0): number {
  const { minReplicas = 0, maxReplicas = UNBOUNDED, suspend } = group
  return suspend ? 0 : Math.max(0, minReplicas, Math.min(replicas, maxReplicas)) * hostsOf(group)
}

/** The containers with one more. A template that was inferred from a pod has it already. */
function adding(containers: readonly Container[] = [], added: Container): Container[] {
  return containers.some(({ name }) => name === added.name) ? [...containers] : [...containers, added]
}

/** On the host's network, the port that KubeRay adds for metrics is a port of the node. */
function withMetricsPort(spec: PodSpec): PodSpec {
  const { ports = [] } = spec.containers?.[0] ?? {}
  const isDeclared = ports.some((port) => port.containerPort === METRICS_PORT || valueAt(port, ['name']) === 'metrics')
  if (!spec.hostNetwork || !spec.containers?.length || isDeclared) return spec
  return withValueAt(spec, ['containers', 0, 'ports'], [...ports, { containerPort: METRICS_PORT }])
}

function headSpec(spec: PodSpec, { enableInTreeAutoscaling, autoscalerOptions }: ClusterSpec): PodSpec {
  if (!enableInTreeAutoscaling) return spec
  const { image = spec.containers?.[0]?.image, securityContext } = autoscalerOptions ?? {}
  const resources = autoscalerOptions?.resources ?? guaranteed('500m', '512Mi')
  return { ...spec, containers: adding(spec.containers, { name: 'autoscaler', image, securityContext, resources }) }
}

function workerSpec(spec: PodSpec): PodSpec {
  const { image, securityContext } = spec.containers?.[0] ?? {}
  const waiter = { name: 'wait-gcs-ready', image, securityContext, resources: guaranteed('200m', '256Mi') }
  return { ...spec, initContainers: adding(spec.initContainers, waiter) }
}

function labelled(template: PodTemplate, cluster: string, type: string, group: string, more?: Labels): PodTemplate {
  const labels = {
    'ray.io/is-ray-node': 'yes',
    'ray.io/identifier': `${cluster}-${type}`.slice(-63).replace(/^[^a-z0-9]/, 'r'),
    'app.kubernetes.io/name': 'kuberay',
    'app.kubernetes.io/created-by': 'kuberay-operator',
    ...template.metadata?.labels,
    ...more,
    [CLUSTER_LABEL]: cluster,
    [NODE_TYPE_LABEL]: type,
    [GROUP_LABEL]: group,
  }
  return { metadata: { ...template.metadata, labels }, spec: withMetricsPort(template.spec ?? {}) }
}

function hostAt(index: number, prefix: string, group: WorkerGroup): PodIdentity {
  const replica = Math.floor(index / hostsOf(group))
  const labels = {
    [REPLICA_LABEL]: `${group.groupName}-${replica}`,
    'ray.io/worker-group-replica-index': String(replica),
    'ray.io/replica-host-index': String(index % hostsOf(group)),
  }
  return { name: `${prefix}-${index}`, labels }
}

/** KubeRay counts a pod until it has gone, and leaves running pods as they are. */
const KEEPING = { waitsUntilGone: true, update: 'on-delete' } as const

/** The pod sets of the cluster with this name, whose spec stands at `at` in some object. */
export function groupsOf(cluster: string, spec: ClusterSpec, at: FieldPath): GroupPodSet[] {
  const head: GroupPodSet = {
    ...KEEPING,
    name: headName(cluster),
    group: HEAD_GROUP,
    title: 'the head',
    path: [...at, 'headGroupSpec', 'template'],
    count: 1,
    includes: ({ labels }) => own(labels, NODE_TYPE_LABEL) === 'head',
    complete: ({ metadata, spec: pod = {} }) =>
      labelled({ metadata, spec: headSpec(pod, spec) }, cluster, 'head', HEAD_GROUP, spec.headGroupSpec?.labels),
  }
  const onlyGroup = spec.workerGroupSpecs?.length === 1 ? spec.workerGroupSpecs[0]?.groupName : undefined
  const workers = (spec.workerGroupSpecs ?? []).map((group, position): GroupPodSet => {
    const { groupName = '' } = group
    const name = `${cluster}-${groupName}-worker`.toLowerCase()
    return {
      ...KEEPING,
      name,
      group: groupName,
      title: `worker group ${groupName}`,
      path: [...at, 'workerGroupSpecs', position, 'template'],
      countPath: [...at, 'workerGroupSpecs', position, 'replicas'],
      count: podCountOf(group),
      includes: ({ labels }) =>
        own(labels, NODE_TYPE_LABEL) === 'worker' && (own(labels, GROUP_LABEL) ?? onlyGroup) === groupName,
      complete: ({ metadata, spec: pod = {} }) =>
        labelled({ metadata, spec: workerSpec(pod) }, cluster, 'worker', groupName, group.labels),
      ...(hostsOf(group) > 1 && { member: (index: number) => hostAt(index, name, group) }),
    }
  })
  return [head, ...workers]
}

/** A spec with what the CRD fills in, so that an applied one can be compared with a stored one. */
export function withDefaults(spec: ClusterSpec = {}): ClusterSpec {
  const defaults = { replicas: 0, minReplicas: 0, maxReplicas: UNBOUNDED, numOfHosts: 1, priority: 0 }
  return { ...spec, workerGroupSpecs: spec.workerGroupSpecs?.map((group) => ({ ...defaults, ...group })) }
}

/** All that KubeRay makes new pods for, where it does: the spec without sizes, tolerations and scheduling gates. */
export function withoutSizes(spec: ClusterSpec = {}): ClusterSpec {
  const bare = <G extends { template?: PodTemplate | undefined }>(group: G | undefined) => {
    const pod = { ...group?.template?.spec, tolerations: undefined, schedulingGates: undefined }
    return { ...group, template: { ...group?.template, spec: pod } }
  }
  const sizes = { replicas: undefined, minReplicas: undefined, maxReplicas: undefined, scaleStrategy: undefined }
  const workerGroupSpecs = withDefaults(spec).workerGroupSpecs?.map((group) => ({ ...bare(group), ...sizes }))
  return { ...spec, upgradeStrategy: undefined, headGroupSpec: bare(spec.headGroupSpec), workerGroupSpecs }
}
