import type { ServerSide } from '../kube/apply/base.js'
import type { StatedFeatures } from '../kube/find-features.js'
import type { Document } from '../kube/source.js'
import type { InstanceType, Price } from './autoscaling/instance-types/format.js'
import type { NodePool } from './node-pools/file.js'

/** The optional admission plugins that `Settings.admission` can turn on. */
export const ADMISSION_PLUGINS = ['ExtendedResourceToleration', 'PodNodeSelector', 'PodTolerationRestriction'] as const
export type AdmissionPlugin = (typeof ADMISSION_PLUGINS)[number]

/** Where the load may be taken to hold autoscaled workloads: at their minimum, as they are, or at their maximum. */
export const HPA_LEVELS = ['min', 'current', 'max'] as const
export type HpaLevel = (typeof HPA_LEVELS)[number]

/** A workload as kubectl names it. `kind` may be in the plural, or short. */
export interface WorkloadName {
  readonly kind: string
  readonly namespace: string
  readonly name: string
}

/** A number of replicas for a workload. */
export interface Scale extends WorkloadName {
  readonly replicas: number
}

/** How the control plane behaves. Times are in seconds. */
export interface Settings extends StatedFeatures {
  /** A KubeSchedulerConfiguration. */
  readonly schedulerConfig?: Document | undefined
  /** The configuration of Volcano's scheduler, in place of the cluster's. */
  readonly volcanoConfig?: Document | undefined
  /** Kueue's Configuration, in place of the cluster's. */
  readonly kueueConfig?: Document | undefined
  /** Admission plugins to turn on, beside the default ones and those of a managed cluster. */
  readonly admission?: readonly AdmissionPlugin[] | undefined
  /** The time from binding a pod until it is Ready. */
  readonly startup?: number | undefined
  /** A seed with which ties between nodes are broken at random, and not by name. */
  readonly seed?: number | undefined
  /** The start time, in seconds since 1970. By default the newest time in the cluster's objects. */
  readonly now?: number | undefined
  /** How long a job runs that does not say so itself. By default it never ends. */
  readonly jobDuration?: number | undefined
  /** For how long jobs end and CronJobs fire in the run itself. By default they do not. */
  readonly until?: number | undefined
  /** False for a long run, which must keep nothing of the pods and workloads that have gone. */
  readonly keepsHistory?: boolean | undefined
  /** How long after its failure a node is deleted, as a cloud would. By default never. */
  readonly deleteDeadNodesAfter?: number | undefined
  /** Whether to create a namespace that the input lacks, as Helm's `--create-namespace` does. */
  readonly createNamespace?: boolean | undefined
  /** Set to apply as `kubectl apply --server-side` does. */
  readonly serverSide?: ServerSide | undefined
  /** Whether to follow every budget's status, to tell when a workload falls below it. */
  readonly watchesBudgets?: boolean | undefined
  /** Whether to record the timeline. Questions that make many trials and show no timeline turn it off. */
  readonly recordsEvents?: boolean | undefined
  /** The pools that an autoscaler may add nodes to. */
  readonly nodePools?: readonly NodePool[] | undefined
  /** False to leave out the autoscalers that the cluster itself shows. `nodePools` still grow. */
  readonly autoscaler?: boolean | undefined
  /** False for a question about the nodes that exist: autoscalers still name pools, but add and remove no node. */
  readonly launchesNodes?: boolean | undefined
  /** The machines that the cloud sells. By default those that the cluster has run. */
  readonly instanceTypes?: readonly InstanceType[] | undefined
  /** Prices that were given apart from the types, oldest first. */
  readonly prices?: readonly Price[] | undefined
  /** The size of autoscaled workloads once the changes are applied. By default `current`. */
  readonly hpa?: HpaLevel | undefined
  /** Sizes to give workloads once the changes are applied, whatever their autoscalers allow. */
  readonly scale?: readonly Scale[] | undefined
}

/** Whether `hpa` or `scale` asks about a size that a workload may not have now. */
export function asksForSizes({
  hpa = 'current',
  scale = [],
}: {
  hpa?: HpaLevel
  scale?: readonly unknown[]
} = {}): boolean {
  return hpa !== 'current' || scale.length > 0
}

export const DEFAULT_STARTUP = 10
export const DEFAULT_BOOT_TIME = 120

/** The most pods that workloads may want at once: several times what Kubernetes supports. */
export const MAX_PODS = 1_000_000
/** The most pods that one run may create, replacements included. */
export const MAX_PODS_EVER = 3_000_000
export const MAX_STEPS = 10_000
/** The largest size of one pool: twice what Kubernetes supports in a cluster. */
export const MAX_NEW_NODES = 10_000
/** The most runs with random tie-breaks that a user may ask for. */
export const MAX_LUCK_TRIALS = 10_000
