import { assumeNamespace, putNamespace } from '../cluster/load.js'
import { isRecord } from '../kube/collections.js'
import type { Resource } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import type { NodeObject } from '../kube/objects/node.js'
import { templatePaths } from '../kube/pod-templates.js'
import { formatPath, InputError } from '../kube/source.js'
import { refusals, updateRefusals } from '../kube/validation/validate.js'
import { MOST_PODS } from './settings.js'
import type { Simulation } from './simulation.js'
import { isInferred } from './workloads/inferred-owners.js'
import { RefusedObject } from './workloads/refused-object.js'
import type { Workload } from './workloads/workload.js'
import { workloadFor } from './workloads/workloads.js'

/** Operators' kinds that make pods without having a pod template in them. */
const POD_MAKING_KINDS =
  /^(Prometheus|PrometheusAgent|Alertmanager|ThanosRuler|Elasticsearch|Kibana|Kafka|KafkaNodePool|Cluster|ClusterPolicy|Workflow|CronWorkflow|PipelineRun|TaskRun|SparkApplication|TrainJob|InferenceService|VirtualMachine|HelmRelease|HelmChart|Application|Rollout)$/

function holdsContainers(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(holdsContainers)
  return isRecord(value) && (Array.isArray(value.containers) || Object.values(value).some(holdsContainers))
}

function noteIfUnmodelled(sim: Simulation, { object, origin }: Resource): void {
  const { kind, metadata } = object
  const { notes } = sim.cluster
  if (kind === 'HorizontalPodAutoscaler' || kind === 'ScaledObject') {
    notes.add('pod-autoscaler', `${kind} ${keyOf(metadata)} may change the number of replicas, which is not modelled.`)
  } else if (POD_MAKING_KINDS.test(kind) || (kind !== 'PodTemplate' && holdsContainers(origin?.written.spec))) {
    notes.add(
      'custom-resource',
      `${kind} ${keyOf(metadata)} would make pods through its own controller, which is not modelled: stowage cannot tell where they go.`,
    )
  }
}

/** Why the API server would refuse the object. */
function refusalOf(resource: Resource, stored: Resource | undefined): string | undefined {
  const isUpdate = stored && !isInferred(stored.object.metadata)
  const faults = [...refusals(resource), ...(isUpdate ? updateRefusals(stored, resource) : [])]
  return faults.length > 0 ? faults.map(({ path, message }) => `${formatPath(path)}: ${message}`).join('; ') : undefined
}

function track(sim: Simulation, workload: Workload, { origin }: Resource, refusal: string | undefined): Workload {
  const { journal } = workload
  journal.set(workload, 'origin', origin)
  journal.set(workload, 'refusal', refusal)
  sim.workloads.involve(workload)
  sim.workloads.requeue(workload)
  return workload
}

function applyWorkload(sim: Simulation, resource: Resource, existing: Workload | undefined): Workload | undefined {
  const workload = existing ?? workloadFor(sim, resource)
  if (!workload) return undefined
  track(sim, workload, resource, undefined)
  if (existing) existing.update(resource)
  else sim.workloads.add(resource.kind, workload).isNew = true
  if (workload.desired > MOST_PODS) {
    const problem = `${workload.desired} pods are past the limit of ${MOST_PODS} for one workload`
    throw new InputError(problem, resource.origin?.source, ['spec', 'replicas'])
  }
  return workload
}

/** Like `kubectl apply`, this leaves a known node its status and the labels that others gave it. */
function applyNode(sim: Simulation, applied: NodeObject): void {
  const known = sim.cluster.nodesByName.get(applied.metadata.name)
  const node = sim.cluster.putNode({
    ...applied,
    metadata: { ...applied.metadata, labels: { ...known?.labels, ...applied.metadata.labels } },
    spec: { taints: known && [...known.taints], unschedulable: known?.unschedulable, ...applied.spec },
    status: applied.status ?? known?.object.status,
  })
  if (!known) sim.record('NodeAdded', undefined, node)
  sim.nodeChanged(node, true)
}

/** Does what the API server does with an applied object. Gives its workload, if it is one or was refused. */
export function apply(sim: Simulation, written: Resource): Workload | undefined {
  const { cluster, controllers, workloads } = sim
  const { name, namespace } = written.object.metadata
  const stored = cluster.objects.resource(written.kind, name, namespace)
  const found = workloads.find(written.kind, name, namespace)
  const existing = found?.deleted || found instanceof RefusedObject ? undefined : found

  const refusal = refusalOf(written, stored)
  if (refusal)
    return track(sim, existing ?? workloads.add(written.kind, new RefusedObject(sim, written)), written, refusal)
  if (found instanceof RefusedObject) cluster.journal.include(workloads.involved, found, false)
  if (written.kind === 'Other') {
    noteIfUnmodelled(sim, written)
    sim.missingConfig.expectSecretOf(written)
    return undefined
  }
  if (namespace && assumeNamespace(cluster, namespace) && namespace !== 'default') {
    cluster.notes.add(
      'assumed-namespace',
      `Namespace ${namespace} is in neither input. It is taken to exist, with no labels or limits.`,
    )
  }

  const resource = controllers.reduce<Resource>((each, controller) => controller.admit?.(each, stored) ?? each, written)
  if (resource.kind === 'Node') applyNode(sim, resource.object)
  else if (resource.kind === 'Namespace') putNamespace(cluster, resource)
  else if (resource.kind !== 'Pod') cluster.objects.put(resource)
  const workload = applyWorkload(sim, resource, existing)
  for (const controller of controllers) controller.objectChanged?.(stored, resource)
  return workload
}

export function makesPods({ kind, object }: Resource): boolean {
  return templatePaths(kind, object).length > 0 && kind !== 'ControllerRevision'
}

/** Applies a set of objects as if each pod's namespace, classes and claims came before it, whatever their order. */
export function applyAll(sim: Simulation, resources: readonly Resource[]): void {
  const rank = (resource: Resource) =>
    resource.kind === 'Namespace' || resource.kind === 'StorageClass' ? 0 : makesPods(resource) ? 2 : 1
  const ranked = resources.map((resource) => ({ resource, rank: rank(resource) }))
  for (const { resource } of ranked.sort((a, b) => a.rank - b.rank)) apply(sim, resource)
}
