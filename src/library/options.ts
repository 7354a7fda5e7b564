import type { ScenarioStep as WrittenStep } from '../simulation/scenario.js'

/** Kubernetes objects, or Lists of them, as `JSON.stringify` would write them. */
export type Objects = readonly object[]

/** A step of a scenario: `at`, and exactly one action. */
export type ScenarioStep = Omit<WrittenStep, 'apply' | 'delete'> & { apply?: Objects; delete?: Objects }

export interface ClusterOptions {
  /** The cluster as it is: nodes, pods and whatever else scheduling reads. A parsed snapshot is one List. */
  cluster: Objects
  /** For objects that name none. By default `default`. */
  namespace?: string | undefined
  /** The cluster's KubeSchedulerConfiguration. */
  schedulerConfig?: object | undefined
  /** Admission plugins to turn on, beside the default ones. */
  admission?: readonly 'ExtendedResourceToleration'[] | undefined
}

export interface FixOptions {
  /** `false` saves the search for fixes. */
  fixes?: boolean | undefined
}

export interface WhyOptions extends ClusterOptions, FixOptions {
  /** Pods and workloads to judge, and whatever they need. */
  changes?: Objects | undefined
  /** Pods or workloads of the cluster. With neither these nor `changes`: every Pending pod. */
  names?: readonly string[] | undefined
}

export interface TimeOptions extends ClusterOptions {
  /** Seconds from placing a pod to its being Ready. 10 by default. */
  startup?: number | undefined
  /** Breaks ties at random, and not by node name. */
  seed?: number | undefined
  /** When the clock starts. By default the newest time in the cluster's objects. */
  now?: Date | undefined
  /** Seconds after which a failed node is deleted, as a cloud does. By default never. */
  deleteDeadNodesAfter?: number | undefined
}

export interface PlanOptions extends TimeOptions, FixOptions {
  /** The objects to apply. */
  changes: Objects
}

export interface SimulateOptions extends TimeOptions, FixOptions {
  /** Objects to apply at the start. */
  changes?: Objects | undefined
  /** The `steps` of a scenario file. */
  steps: readonly ScenarioStep[]
}

export interface CheckOptions {
  /** The objects to check. */
  changes: Objects
  /** With a cluster, labels and taints are looked up, and changes to immutable fields are found. */
  cluster?: Objects | undefined
  /** For objects that name none. By default `default`. */
  namespace?: string | undefined
  /** The codes of warnings to leave out. */
  disable?: readonly string[] | undefined
}
