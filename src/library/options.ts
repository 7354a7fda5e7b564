import type { AllowableCode, StricterCode } from '../kube/codes.js'
import type { GateSettings } from '../kube/features.js'
import type { KindDeclaration } from '../questions/declarations/declaration.js'
import type { WrittenInstanceType } from '../simulation/autoscaling/instance-types/file.js'
import type { WrittenNodePool } from '../simulation/node-pools/file.js'
import type { ScenarioStep as WrittenStep } from '../simulation/scenario.js'

/** Kubernetes objects, or Lists of them. They are read as `JSON.stringify` would write them. */
export type Objects = readonly object[]

/** A step of a scenario: `at`, and exactly one action. */
export type ScenarioStep = Omit<WrittenStep, 'apply' | 'delete'> & { apply?: Objects; delete?: Objects }

/** Nodes of one kind that an autoscaler may add: `like` some of the cluster's, or from a `template` Node. */
export type NodePool = Omit<WrittenNodePool, 'template'> & { template?: object }

/** The options that every question takes. */
export interface VerdictOptions {
  /** The codes of findings and doubts to accept. They are still in the result, marked `allowed`. */
  allow?: readonly AllowableCode[] | undefined
  /** The extra codes that count as findings. */
  failOn?: readonly StricterCode[] | undefined
  /** Declarations of custom kinds that make pods: the `kinds` of a `--kinds` file. */
  kinds?: readonly KindDeclaration[] | undefined
  /** The key that a snapshot in `cluster` was taken with: 64 hex digits. */
  snapshotKey?: string | undefined
  /** The release whose rules to follow, such as `'1.31'`. By default that of `cluster`, else 1.34. */
  kubeVersion?: string | undefined
  /** The feature gates that are not as by default, where `cluster` does not show that. */
  featureGates?: GateSettings | undefined
}

/** The options of every question that places pods on a cluster. */
export interface ClusterOptions extends VerdictOptions {
  /** The cluster as it is: nodes, pods and whatever else scheduling reads. A parsed snapshot is one List. */
  cluster: Objects
  /** Objects to apply. */
  changes?: Objects | undefined
  /** The namespace for objects that name none. By default `default`. */
  namespace?: string | undefined
  /** Assumes that a namespace which is in neither `cluster` nor `changes` gets created. */
  createNamespace?: boolean | undefined
  /** The cluster's KubeSchedulerConfiguration. */
  schedulerConfig?: object | undefined
  /** The parsed configuration of Volcano's scheduler, in place of the cluster's. */
  volcanoConfig?: object | undefined
  /** Kueue's Configuration, in place of the cluster's. */
  kueueConfig?: object | undefined
  /** Admission plugins to turn on, beside the default ones. */
  admission?: readonly 'ExtendedResourceToleration'[] | undefined
}

/** The options that ask about workloads at other sizes. They take effect once `changes` are applied. */
export interface SizeOptions {
  /** The size of the workloads that have a HorizontalPodAutoscaler or ScaledObject. `current` by default. */
  hpa?: 'min' | 'current' | 'max' | undefined
  /** Workloads with the replicas that they are taken to have, whatever their autoscalers allow. */
  scale?: readonly NonNullable<WrittenStep['scale']>[] | undefined
}

/** The options that say which nodes can come and go, and what they cost. */
export interface AutoscalerOptions {
  /** Pools that may get new nodes, beside or in place of the cluster's own: the `pools` of a node-pools file. */
  nodePools?: readonly NodePool[] | undefined
  /**
   * The machines that the cloud sells. Each item is one of the `instanceTypes` of an instance-types file, or a whole
   * parsed file, or the parsed JSON that `aws`, `gcloud` or `az` prints. By default those that the cluster has run.
   */
  instanceTypes?: readonly (WrittenInstanceType | object)[] | undefined
  /** `false` leaves out the cluster's own node autoscalers. */
  autoscaler?: boolean | undefined
}

/** The options that say when jobs end. */
export interface JobEndOptions {
  /** When the clock starts. By default the newest time in the cluster's objects. */
  now?: Date | undefined
  /** Seconds for which a job runs that has no `stowage.dev/duration` annotation. By default it never ends. */
  jobDuration?: number | undefined
}

/** The options of the questions in which time passes: `plan`, `simulate` and `survive`. */
export interface TimeOptions extends ClusterOptions, SizeOptions, AutoscalerOptions, JobEndOptions {
  /** The render before `changes`. It is the base of the merge, and what it has and `changes` lack is deleted. */
  previous?: Objects | undefined
  /** Merges as `kubectl apply --server-side` does. Either of the next two options implies it. */
  serverSide?: boolean | undefined
  /** The manager that applies. `kubectl` by default. */
  fieldManager?: string | undefined
  /** Takes fields over from other managers. */
  forceConflicts?: boolean | undefined
  /** Seconds from placing a pod to its being Ready. 10 by default. */
  startup?: number | undefined
  /** Breaks ties at random, and not by node name. */
  seed?: number | undefined
  /** Seconds after which a failed node is deleted, as a cloud does. By default never. */
  deleteDeadNodesAfter?: number | undefined
}

/** The options that `plan` and `simulate` share. */
export interface RunOptions extends TimeOptions {
  /** How often to repeat the run with random tie-breaks. The result's `luck` has the verdicts that depend on them. */
  trials?: number | undefined
  /** `false` skips the search for fixes. */
  fixes?: boolean | undefined
}

/** What `plan` takes: a cluster, and objects to apply to it. */
export interface PlanOptions extends RunOptions {
  /** The objects to apply. Needed unless `hpa` or `scale` asks about another size. */
  changes?: Objects | undefined
}

/** What `simulate` takes: a cluster, and timed steps such as drains and failures. */
export interface SimulateOptions extends RunOptions {
  /** The `steps` of a scenario file. They follow `changes`. */
  steps: readonly ScenarioStep[]
  /** Seconds for which jobs end and CronJobs fire in the run itself. By default they do not. */
  until?: number | undefined
}

/** What `why` takes: a cluster, and the pods whose placement to explain. */
export interface WhyOptions extends ClusterOptions, AutoscalerOptions, JobEndOptions {
  /**
   * Pods, workloads or nodes: `name`, `namespace/name`, `kind/name`, or a kind and then names. By default those of
   * `changes`, or every Pending pod, of `namespace` if that is given.
   */
  names?: readonly string[] | undefined
  /** Picks pods, or objects of the kind in `names`, by their labels. It is written as for `kubectl -l`. */
  selector?: string | undefined
  /** Looks in every namespace, whatever `namespace` says. */
  allNamespaces?: boolean | undefined
  /** `false` skips the search for fixes. */
  fixes?: boolean | undefined
}

/** What `diff` takes: one cluster at two times. */
export interface DiffOptions extends VerdictOptions, Pick<ClusterOptions, 'schedulerConfig'> {
  /** The cluster as it was. A parsed snapshot is one List. */
  before: Objects
  /** The same cluster later. */
  after: Objects
  /** Narrows the answer to the workloads of this namespace. A change anywhere can be their cause. */
  namespace?: string | undefined
  /** Narrows it to the workloads that have these labels, or whose pods do, written as for `kubectl -l`. */
  selector?: string | undefined
}

/** What `survive` takes: a cluster, and the kind of failure to try. */
export interface SurviveOptions extends TimeOptions {
  /** What to lose, one at a time: `node`, `zone`, `device-pool`, or the key of a node label. */
  each: string
  /** How each is lost. `fail` by default. */
  by?: 'fail' | 'drain' | undefined
  /** Judges only the workloads of this namespace, and those that are applied or scaled. */
  onlyNamespace?: string | undefined
  /** Judges only the workloads that have these labels, or whose pods do, written as for `kubectl -l`. */
  selector?: string | undefined
  /** Workloads that are shown, but are no finding, each as `KIND/[NAMESPACE/]NAME`. `*` stands for any characters. */
  ignore?: readonly string[] | undefined
  /** `false` skips the search for fixes. */
  fixes?: boolean | undefined
}

/** What `fit` takes: a cluster, and in `changes` the workload to count replicas or nodes for. */
export interface FitOptions extends ClusterOptions, SizeOptions, AutoscalerOptions {
  /** A workload of the cluster to fit, in place of one in `changes`. */
  workload?: { kind: string; namespace?: string | undefined; name: string } | undefined
  /** Where to stop counting replicas, or with `addNode` nodes. */
  max?: number | undefined
  /** A Node, or the name of one in the cluster. Asks for the fewest copies of it that let everything run. */
  addNode?: string | object | undefined
}

/** What `check` takes: objects to validate, and optionally the cluster that they are for. */
export interface CheckOptions extends VerdictOptions, Pick<ClusterOptions, 'namespace'> {
  /** The objects to check. Without them, only the running pods of `cluster` are. */
  changes?: Objects | undefined
  /** With a cluster, labels and taints are looked up, and changes to immutable fields are found. */
  cluster?: Objects | undefined
  /** The codes of warnings to leave out. */
  disable?: readonly string[] | undefined
}
