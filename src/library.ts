import { isRecord } from './kube/collections.js'
import { decodeApplied, decodeStored } from './kube/decode.js'
import type { Resource } from './kube/kinds.js'
import type { Document } from './kube/source.js'
import type { SimulationResult, WhyResult } from './questions/results.js'
import type { Inputs } from './questions/setup.js'
import { applyStep, simulate as runSimulation } from './questions/simulate.js'
import { why as judgePods } from './questions/why.js'
import { parseScenario, type ScenarioStep } from './simulation/scenario.js'

export interface ClusterOptions {
  /** The cluster as it is: Kubernetes objects, or Lists of them. */
  cluster: readonly object[]
  /** For applied objects that name none. */
  namespace?: string
  /** A KubeSchedulerConfiguration. */
  schedulerConfig?: object
  /** Admission plugins to turn on, beside the default ones. */
  admission?: readonly 'ExtendedResourceToleration'[]
}

export interface WhyOptions extends ClusterOptions {
  /** Pods and workloads to judge, and whatever they need. */
  changes?: readonly object[]
  /** Pods or workloads of the cluster. With neither these nor `changes`: every Pending pod. */
  names?: readonly string[]
}

export interface TimeOptions extends ClusterOptions {
  /** Seconds from placing a pod to its being Ready. 10 by default. */
  startup?: number
  /** Breaks ties at random, and not by node name. */
  seed?: number
  /** The start. By default the newest time in the cluster's objects. */
  now?: Date
  /** Seconds after which a failed node is deleted. By default never. */
  deleteDeadNodesAfter?: number
}

export interface PlanOptions extends TimeOptions {
  /** The objects to apply. */
  changes: readonly object[]
}

export interface SimulateOptions extends TimeOptions {
  steps: readonly ScenarioStep[]
}

/** Errors name an object by its place in the argument, as in `changes[2]`. */
function documentsOf(objects: readonly unknown[], argument: string): Document[] {
  return objects.flatMap((value, position) => {
    const file = `${argument}[${position}]`
    const isList = isRecord(value) && value.kind === 'List' && Array.isArray(value.items)
    return isList ? documentsOf(value.items as unknown[], `${file}.items`) : [{ value, source: { file } }]
  })
}

function changesOf({ changes = [], namespace }: Pick<WhyOptions, 'changes' | 'namespace'>): Resource[] {
  return documentsOf(changes, 'changes').map((document) => decodeApplied(document, namespace))
}

function inputsOf(options: TimeOptions): Inputs {
  const { cluster, schedulerConfig, admission, startup, seed, now, deleteDeadNodesAfter } = options
  return {
    cluster: documentsOf(cluster, 'cluster').flatMap((document) => decodeStored(document) ?? []),
    settings: {
      schedulerConfig: schedulerConfig && { value: schedulerConfig, source: { file: 'schedulerConfig' } },
      admission,
      startup,
      seed,
      now: now && now.getTime() / 1000,
      deleteDeadNodesAfter,
    },
  }
}

/** Why a pod is Pending, or why it would go to that node. Each pod is judged alone. */
export function why(options: WhyOptions): WhyResult {
  return judgePods({
    ...inputsOf(options),
    changes: changesOf(options),
    names: options.names,
    namespace: options.namespace,
  }).result
}

/** Where each pod lands if these objects are applied, what stays Pending, and whether rollouts finish. */
export function plan(options: PlanOptions): SimulationResult {
  return runSimulation({ ...inputsOf(options), steps: [applyStep(changesOf(options))] }).result
}

/** What happens, second by second, after these taints, drains, failures and changes. */
export function simulate(options: SimulateOptions): SimulationResult {
  const steps = parseScenario({ value: { steps: options.steps }, source: { file: 'scenario' } }, options.namespace)
  return runSimulation({ ...inputsOf(options), steps }).result
}
