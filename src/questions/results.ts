import type { DoubtCode, FindingCode } from '../kube/codes.js'
import type { Note } from '../kube/notes.js'
import type { ServingSample } from '../kube/serving.js'
import type { TimelineEvent } from '../simulation/events.js'

export type { Note, ServingSample, TimelineEvent }

// The results of the questions, as `-o json` prints them and the library returns them. The doc comments become the
// descriptions in schemas/.

/** A finding (something that goes wrong) or a doubt (something unknown that could change the verdict). */
export interface Concern<Code extends string = string> {
  /** A stable code, which `--allow` takes. */
  code: Code
  /** For a doubt: what is unknown, and how to settle it. */
  message: string
  /** The workloads that it is about, each as `namespace/name`. Empty if it is about the question as a whole. */
  workloads: string[]
  /** Set if `--allow` has accepted it. */
  allowed?: true
}

/** The fields that every result starts with. */
export interface Verdict {
  /** Whether every finding and doubt, if there is any, was allowed. The command then exits 0. */
  ok: boolean
  /** What goes wrong. A finding that is not allowed makes the command exit 1. */
  findings: Concern<FindingCode>[]
  /** What could change the verdict. If there is no finding, a doubt that is not allowed makes the command exit 3. */
  doubts: Concern<DoubtCode>[]
}

/** Where the user wrote an object. Absent for one that only the cluster has. */
export interface Location {
  file?: string
  line?: number
  /** The chart file that Helm rendered it from. */
  template?: string
}

/** Nodes that are blocked for the same set of reasons. */
export interface CauseGroup {
  nodes: string[]
  causes: string[]
  /** The same causes with the numbers and names of the first node. */
  details: string[]
}

/** One operation of a JSON Patch (RFC 6902). */
export interface JsonPatchOperation {
  op: 'add' | 'remove' | 'replace'
  path: string
  value?: unknown
}

/** A change to one object. */
export interface Patch extends Location {
  apiVersion: string
  kind: string
  namespace?: string
  name: string
  /** A JSON Patch (RFC 6902) against the object as it was written. */
  patch: JsonPatchOperation[]
  /** The patch as a diff: lines of YAML, each after a space, `-` or `+`. */
  diff: string[]
}

/** A change that solved a problem when it was tried in the simulation. */
export interface Fix {
  summary: string
  /** The nodes that the fix makes available to the pod. */
  nodes: string[]
  patches: Patch[]
  /** What happened when the fix was tried, such as "rolls out". */
  tried: string
  /** The drawbacks of the fix, such as "replicas may then share a node". */
  givesUp: string[]
  /** What has to be done to the cluster besides the patches, such as adding nodes. */
  actions: string[]
}

/** The answer of `why` for one pod. */
export interface PodAnswer extends Location {
  namespace: string
  name: string
  /** `preempts`: the pod fits only by preempting others. `unknown`: stowage cannot tell, and a doubt says why. */
  verdict: 'fits' | 'preempts' | 'pending' | 'refused' | 'unknown'
  /** The node that the pod runs on. The pod was judged as if taken off that node. */
  node?: string
  /** kube-scheduler's message, or the reason for a refusal; `null` if the pod fits. */
  message: string | null
  /** `namespace/name` of the gang's workload or group, if the pod's whole gang cannot start. */
  gang?: string
  /** `namespace/name` of an identical pod, whose answer holds the fields below. */
  sameAs?: string
  /** The nodes that the pod fits on without preemption. */
  feasible?: string[]
  /** The feasible nodes with the highest score. The real scheduler picks one of them at random. */
  best?: string[]
  /** By node, best first: each plugin's weighted score, and `total`. */
  scores?: Record<string, Record<string, number>>
  preemption?: { node: string; victims: string[] } | null
  /** By node: every reason that keeps the pod off it, not just the first. */
  blockers?: Record<string, { plugin: string; detail: string }[]>
  /**
   * The blocked nodes, grouped by cause. For a gang: what blocks the member that finds no room, with the others placed.
   */
  causes?: CauseGroup[]
  fixes?: Fix[]
  /** Set if there is no fix: what was tried in vain, or why nothing was. */
  noFix?: string
}

/** The result of `why`. */
export interface WhyResult extends Verdict {
  /** How many nodes the cluster has. */
  nodes: number
  pods: PodAnswer[]
  notes: Note[]
}

/** One thing that keeps a workload from running as asked. */
export interface Problem {
  code:
    | 'pending'
    | 'cannot-tell'
    | 'cannot-start'
    | 'standstill'
    | 'refused'
    | 'quota'
    | 'lost'
    | 'failed'
    | 'eviction-loop'
    | 'gang'
    | 'no-pool'
  message: string
  /** The pods that have the problem. */
  pods?: string[]
  /** For Pending pods: what blocks them on each node. */
  causes?: CauseGroup[]
  /** Set if the workload is well for now, and would have the problem once it loses a pod, is resumed or starts. */
  when?: 'pod-lost' | 'resumed' | 'started'
}

/** The state of one workload at the end of a run. */
export interface WorkloadResult extends Location {
  apiVersion: string
  kind: string
  /** How reports name the workload's kind, if `kind` alone would mislead, as in `volcano job`. */
  label?: string
  /** Set if the workload runs one pod on each node, as a DaemonSet does. */
  perNode?: true
  /** For an applied hook of Helm or Argo CD: its events, such as `pre-upgrade`. */
  hook?: string
  namespace: string
  name: string
  desired: number
  /** The pods that have a node at the end, old and new revisions together. */
  placed: number
  pending: number
  /** Placed pods of the newest revision. */
  updated: number
  rollout: 'complete' | 'stalled' | null
  /** `unknown`: stowage cannot tell, and a doubt says why. The numbers are then those of one possible outcome. */
  verdict: 'ok' | 'short' | 'refused' | 'unknown'
  /**
   * What the run did to the workload. It is `new`, `changed` or `unchanged` if it was applied, and `affected` if not.
   * It is `unknown` if it was applied and may differ in what the input leaves out, such as an env value.
   */
  change: 'new' | 'changed' | 'unchanged' | 'unknown' | 'affected' | 'deleted'
  /** Whether the workload would have been at least as short without the change. If so, it is not a finding. */
  preexisting: boolean
  /** Placed pods by zone. */
  zones: Record<string, number>
  /** The fewest pods that were available at any moment. This and `shortFor` leave out a new workload's start-up. */
  fewestServing: number
  /** For how many seconds fewer pods were available than desired; `null` if that never ends. */
  shortFor: number | null
  /** Each change in the number of available pods. */
  serving: ServingSample[]
  /** With node pools: how many new nodes of each pool the workload's pods run on. */
  newNodes?: Record<string, number>
  problems: Problem[]
  fixes: Fix[]
  /** Set if there is no fix: what was tried in vain, or why nothing was. */
  noFix?: string
}

/** The state of one pod at the end of a run. */
export interface PodResult {
  namespace: string
  name: string
  /** `Kind namespace/name` */
  workload: string
  node: string | null
  /** Why the pod is Pending, or placed and unable to start; else `null`. */
  message: string | null
  /** The DRA devices that were allocated to the pod, as `driver/pool/device`. */
  devices?: string[]
}

/** How the drain of one node ended. */
export interface DrainResult {
  node: string
  completed: boolean
  startedAt: number
  endedAt: number
  /** The flags without which `kubectl drain` would refuse. */
  flags: string[]
  /** The pods that stayed on the node, and why. */
  stuck: { pod: string; reason: string; budgets: string[] }[]
  fixes: Fix[]
  /** Set if there is no fix: what was tried in vain, or why nothing was. */
  noFix?: string
}

/** A node that the autoscaler added. */
export interface NewNode {
  name: string
  pool: string
  /** When the node joined the cluster, in seconds from the start. */
  at: number
}

/** What repeating a run with random tie-breaks showed. */
export interface Luck {
  trials: number
  /**
   * The workloads and drains whose verdict differs between trials, each with a `--seed` that shows the failure. There
   * is no seed if only the run that breaks ties by name failed.
   */
  depends: { subject: string; failed: number; seed?: number }[]
}

/** The cluster that a result is about. */
export interface ClusterSummary {
  /** For a live cluster, or a snapshot of one: the kubeconfig's context. `name` is its name for the cluster. */
  context?: string
  name?: string
  /** The release whose rules were followed. Absent if none is known, and 1.34 was assumed. */
  kubeVersion?: string
  nodes: number
  /** The pods that have not finished. */
  pods: number
  /** When the live cluster was read, now or for a snapshot. */
  takenAt?: string
  /** The newest time in any object. A dump was made then or later. */
  newestTimestamp?: string
}

/** One field that differs. Values are given only for single values that scheduling reads, and never for env or data. */
export interface FieldChange {
  /** Such as `spec.template.spec.containers[web].image`. A template's `spec` alone stands for a field that is not read. */
  path: string
  change: 'added' | 'changed' | 'removed'
  from?: string | number | boolean
  to?: string | number | boolean
}

/** What a run did to one object. */
export interface ObjectChange extends Location {
  apiVersion: string
  kind: string
  namespace?: string
  name: string
  /** `unknown`: it was applied, and the input lacks its kind, or values in which it may differ. */
  action: 'created' | 'changed' | 'deleted' | 'unknown'
  /** For a changed object: the fields that differ, of those that stowage reads. */
  fields?: FieldChange[]
  /** Set if the change replaces the object's running pods. */
  restarts?: true
}

/** What all pods request of one resource, Pending ones included. CPU is in millicores, and memory in bytes. */
export interface RequestChange {
  resource: string
  before: number
  after: number
}

/** The room in one node pool at the end of a run. Nodes that are cordoned or down do not count. */
export interface PoolRoom {
  /** The label that the pool's nodes share, as `key=value`; `null` for the other nodes, and empty if no node has one. */
  selector: string | null
  nodes: number
  /** CPU, memory, and the extended resources that any pod requests, in the units of `requests`. */
  resources: { resource: string; allocatable: number; free: number; freeBefore: number }[]
}

/** What a run has changed. */
export interface Changes {
  /** The objects that were applied, scaled or deleted, without those that controllers make. */
  objects: ObjectChange[]
  /** How many more were applied, and are the same in all that stowage reads. */
  unchanged: number
  /** The totals that differ, of CPU, memory and extended resources. */
  requests: RequestChange[]
  /** The pools that got a pod, or whose room has changed. */
  pools: PoolRoom[]
}

/** The code of a warning about how a run ends. */
export type WarningCode = 'budget-allows-no-eviction' | 'spread-exceeded'

/** The result of `plan` or `simulate`. */
export interface SimulationResult extends Verdict {
  /** What runs as asked, but is probably not meant. `--fail-on warning` makes findings of these. */
  warnings: Concern<WarningCode>[]
  cluster: ClusterSummary
  changes: Changes
  /** The workloads that were applied or changed, had a pod on a node that a step names, or may not get a new pod. */
  workloads: WorkloadResult[]
  /** Other workloads, which had a problem before the change and still have one. */
  alreadyShort: WorkloadResult[]
  /** The pods that were made, moved or left Pending. */
  pods: PodResult[]
  events: TimelineEvent[]
  /** The pods whose eviction by a drain was refused to the end. */
  blocked: string[]
  drains: DrainResult[]
  newNodes: NewNode[]
  /** With `--trials`: the verdicts that depend on how ties are broken. */
  luck?: Luck
  notes: Note[]
}

/** The result of losing one node, zone, device pool or value of a label. */
export interface Trial {
  target: string
  /** Whether every finding of the trial, if there is any, was allowed. */
  survived: boolean
  /** The codes of the trial's findings that were not allowed. `doubts` has those of its doubts. */
  findings: FindingCode[]
  doubts: DoubtCode[]
  /** The nodes that failed or were drained, or whose devices were lost. */
  nodes: string[]
  /** The workloads that were left short, or whose verdict is `unknown`. */
  workloads: WorkloadResult[]
  /** The drains that did not complete. */
  drains: DrainResult[]
  /** Workloads that recover, but for a while have no pod serving. */
  outages: { workload: string; seconds: number }[]
  newNodes: NewNode[]
}

/** The result of `survive`. */
export interface SurviveResult extends Verdict {
  /** What each trial loses: `node`, `zone`, `device-pool` or a label's key. */
  each: string
  by: 'fail' | 'drain'
  /** The trials, worst first. */
  trials: Trial[]
  /** The failures by workload and cause. The failure that occurs in the most trials comes first. */
  weakest: { workload: string; cause: string; targets: string[] }[]
  /** Workloads that had a problem before any trial. They are `preexisting` unless an applied object caused it. */
  alreadyShort: WorkloadResult[]
  notes: Note[]
}

/** The result of `fit`. */
export interface FitResult extends Verdict {
  /** `Kind namespace/name` of what was fitted. */
  workloads: string[]
  /** How many more replicas fit and would start, or the largest gang that would start. Absent with `--add-node`. */
  fits?: number
  /** With `--add-node`: the fewest copies of the node that let everything run, and `null` if no number helps. */
  nodesNeeded?: number | null
  /**
   * What stops the next replica, or still fails with more nodes; `null` if nothing does, as when `--max` was reached.
   */
  message: string | null
  causes: CauseGroup[]
  /** How many of the replicas go on each node. */
  nodes: Record<string, number>
  notes: Note[]
}
