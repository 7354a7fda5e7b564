import type { Document } from '../kube/source.js'
import type { NodePool } from './node-pools/file.js'

export const ADMISSION_PLUGINS = ['ExtendedResourceToleration'] as const

/** How the control plane behaves. Times are in seconds. */
export interface Settings {
  /** A KubeSchedulerConfiguration. */
  readonly schedulerConfig?: Document | undefined
  /** Admission plugins to turn on, beside the default ones. */
  readonly admission?: readonly (typeof ADMISSION_PLUGINS)[number][] | undefined
  /** From placing a pod to its being Ready. */
  readonly startup?: number | undefined
  /** Breaks ties at random, and not by name. */
  readonly seed?: number | undefined
  /** The start, since 1970. By default the newest time in the cluster's objects. */
  readonly now?: number | undefined
  /** How long after its failure a node is deleted, as a cloud would. By default never. */
  readonly deleteDeadNodesAfter?: number | undefined
  /** Whether a namespace that neither input has gets made, as by Helm's `--create-namespace`. */
  readonly createNamespace?: boolean | undefined
  /** Whether to follow every budget's status, to tell when a workload falls below it. */
  readonly watchesBudgets?: boolean | undefined
  /** Turned off by questions that make many trials and show no timeline. */
  readonly recordsEvents?: boolean | undefined
  /** The pools that an autoscaler may add nodes to. */
  readonly nodePools?: readonly NodePool[] | undefined
}

export const DEFAULT_STARTUP = 10
export const DEFAULT_BOOT_TIME = 120

/** Several times what Kubernetes supports. */
export const MOST_PODS = 1_000_000
/** The pods made in one run, those that were replaced again included. */
export const MOST_PODS_EVER = 3_000_000
export const MOST_STEPS = 10_000
/** For one pool: twice what Kubernetes supports in all. */
export const MOST_NEW_NODES = 10_000
export const MOST_LUCK_TRIALS = 10_000
