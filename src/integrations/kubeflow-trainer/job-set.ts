import { own, sumOf } from '../../kube/collections.js'
import { withEnvMasked } from '../../kube/env.js'
import type { KubeObject } from '../../kube/kinds.js'
import type { Container, PodTemplate } from '../../kube/objects/pod.js'
import { overlay } from '../../kube/overlay.js'
import { podRequests } from '../../kube/requests.js'
import { withValueAt } from '../../kube/shape-check.js'
import { podsPerJob } from '../jobset/jobs.js'
import { JOBSET_API_VERSION, type JobSetObject, type ReplicatedJob, replicatedJobsOf } from '../jobset/objects.js'
import { GROUP_ANNOTATION, QUEUE_ANNOTATION } from '../volcano/membership.js'
import { minResourcesOf, podGroupObject } from '../volcano/operators.js'
import { NODE, type RuntimeObject, STEP_LABEL, type TrainJobObject } from './objects.js'
import { overridesOf, withOverride } from './overrides.js'

// What the controller makes of a TrainJob and its runtime.

export type RuntimeSpec = NonNullable<RuntimeObject['spec']>

const TRAINER = 'trainer'
const INITIALIZERS = { 'dataset-initializer': 'dataset', 'model-initializer': 'model' } as const

/** What stands in for a runtime that the input lacks: one pod of one container for each node. */
export const PLAIN_RUNTIME: RuntimeSpec = {
  mlPolicy: {},
  template: {
    spec: {
      replicatedJobs: [
        {
          name: NODE,
          template: {
            metadata: { labels: { [STEP_LABEL]: TRAINER } },
            spec: { template: { spec: { containers: [{ name: NODE, image: 'runtime' }] } } },
          },
        },
      ],
    },
  },
}

function stepOf({ template }: ReplicatedJob): string | undefined {
  return own(template?.metadata?.labels, STEP_LABEL)
}

export function isInitializer(replicatedJob: ReplicatedJob): boolean {
  return own(INITIALIZERS, stepOf(replicatedJob) ?? '') !== undefined
}

/** The replicated job whose pods `numNodes` counts. With MPI the step `trainer` is the launcher. */
function isCountedByNodes(replicatedJob: ReplicatedJob, { mlPolicy }: RuntimeSpec): boolean {
  return mlPolicy?.mpi ? replicatedJob.name === NODE : stepOf(replicatedJob) === TRAINER
}

function podCountOf(replicatedJob: ReplicatedJob, { spec }: TrainJobObject, runtime: RuntimeSpec): number {
  const { mlPolicy } = runtime
  const asked = spec.trainer?.numNodes
  if (asked !== undefined && isCountedByNodes(replicatedJob, runtime))
    return mlPolicy?.mpi?.runLauncherAsNode ? Math.max(1, asked - 1) : asked
  if (mlPolicy && stepOf(replicatedJob) === TRAINER) return mlPolicy.numNodes ?? 1
  return replicatedJob.template?.spec?.parallelism ?? 1
}

/** Whether its pods get `resourcesPerNode`. */
function getsNodeResources(replicatedJob: ReplicatedJob, { mlPolicy }: RuntimeSpec): boolean {
  return stepOf(replicatedJob) === TRAINER || (replicatedJob.name === NODE && mlPolicy?.mpi?.runLauncherAsNode === true)
}

function containerOf(
  container: Container,
  replicatedJob: ReplicatedJob,
  { spec }: TrainJobObject,
  runtime: RuntimeSpec,
): Container {
  const step = stepOf(replicatedJob) ?? ''
  const source = own(INITIALIZERS, step)
  const secretRef = source && container.name === step && spec.initializer?.[source]?.secretRef
  if (secretRef) return { ...container, envFrom: [...(container.envFrom ?? []), { secretRef }] }
  if (container.name !== NODE || !getsNodeResources(replicatedJob, runtime)) return container
  const image = (step === TRAINER && spec.trainer?.image) || container.image
  const resources = overlay(container.resources, spec.trainer?.resourcesPerNode) as Container['resources']
  return { ...container, image, resources }
}

function podTemplateOf(replicatedJob: ReplicatedJob, object: TrainJobObject, runtime: RuntimeSpec): PodTemplate {
  const { metadata, spec } = overridesOf(object)
    .filter((each) => each.replicatedJob === replicatedJob.name)
    .reduce((all, { template }) => withOverride(all, template), replicatedJob.template?.spec?.template ?? {})
  const containers = spec?.containers?.map((each) => containerOf(each, replicatedJob, object, runtime))
  // The runtime has to name Volcano as the scheduler itself.
  const group = runtime.podGroupPolicy?.volcano && { [GROUP_ANNOTATION]: object.metadata.name }
  const annotations = { ...metadata?.annotations, ...group }
  return withEnvMasked({ metadata: { ...metadata, annotations }, spec: { ...spec, containers } }, [[]])
}

/** The JobSet of a TrainJob, without its owner. */
export function jobSetOf(object: TrainJobObject, runtime: RuntimeSpec): JobSetObject {
  const { labels, annotations, suspend, runtimePatches = [] } = object.spec
  const patches = runtimePatches.map(({ trainingRuntimeSpec }) => trainingRuntimeSpec?.template)
  const replicatedJobs = (runtime.template?.spec?.replicatedJobs ?? []).map((each) => {
    const count = podCountOf(each, object, runtime)
    const template = podTemplateOf(each, object, runtime)
    const spec = { ...each.template?.spec, parallelism: count, completions: count, template }
    const metadata = patches
      .flatMap((patch) => patch?.spec?.replicatedJobs?.filter(({ name }) => name === each.name) ?? [])
      .reduce<unknown>((all, patch) => overlay(all, patch.template?.metadata), each.template?.metadata)
    const replicas = stepOf(each) === TRAINER || isInitializer(each) ? 1 : each.replicas
    return withValueAt({ ...each, replicas, template: { spec } }, ['template', 'metadata'], metadata)
  })
  const written = [{ labels, annotations }, ...patches.map((patch) => patch?.metadata)]
  const metadata = written.reduce<unknown>((all, each) => overlay(all, each), runtime.template?.metadata) as object
  const { name, namespace } = object.metadata
  return {
    apiVersion: JOBSET_API_VERSION,
    kind: 'JobSet',
    metadata: { ...metadata, name, namespace },
    spec: { ...runtime.template?.spec, replicatedJobs, suspend },
  }
}

/** What a TrainJob or its runtime asks for in vain, as clauses. */
export function ineffectiveSettings({ spec }: TrainJobObject, runtime: RuntimeSpec): string[] {
  const replicatedJobs = runtime.template?.spec?.replicatedJobs ?? []
  const { numNodes, resourcesPerNode } = spec.trainer ?? {}
  const hasTrainer = replicatedJobs.some((each) => stepOf(each) === TRAINER || isCountedByNodes(each, runtime))
  const namesScheduler = replicatedJobs.some(({ template }) => template?.spec?.template?.spec?.schedulerName)
  return [
    (numNodes ?? resourcesPerNode) !== undefined &&
      !hasTrainer &&
      `numNodes and resourcesPerNode have no effect. Label a replicated job of the runtime ${STEP_LABEL}: ${TRAINER}`,
    runtime.podGroupPolicy?.volcano &&
      !namesScheduler &&
      'the pods are no gang, in spite of podGroupPolicy. Set schedulerName: volcano in the pod templates of the runtime',
  ].flatMap((clause) => clause || [])
}

/** The Volcano PodGroup of a TrainJob's JobSet. It needs the pods of all replicated jobs, initializers included. */
export function podGroupOf(jobSet: JobSetObject, { podGroupPolicy }: RuntimeSpec): KubeObject | undefined {
  if (!podGroupPolicy?.volcano) return undefined
  const { name, namespace, annotations } = jobSet.metadata
  const all = replicatedJobsOf(jobSet)
  const specOf = ({ template }: ReplicatedJob) => template?.spec?.template?.spec ?? {}
  return podGroupObject(name, namespace, {
    minMember: sumOf(all, podsPerJob),
    minResources: minResourcesOf(all.map((each) => [podRequests(specOf(each)), podsPerJob(each)])),
    queue: own(annotations, QUEUE_ANNOTATION),
    priorityClassName: all.map((each) => specOf(each).priorityClassName).findLast(Boolean),
    networkTopology: podGroupPolicy.volcano.networkTopology,
  })
}
