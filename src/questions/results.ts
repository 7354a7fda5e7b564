import type { DoubtCode, FindingCode } from '../kube/codes.js'
import type { Note } from '../kube/notes.js'
import type { ServingSample } from '../kube/serving.js'
import type { TimelineEvent } from '../simulation/events.js'

export type { Note, ServingSample, TimelineEvent }

/** A finding or a doubt. */
export interface Concern<Code extends string = string> {
  /** Stable, and what `--allow` takes. */
  code: Code
  /** For a doubt: what is unknown, and how to settle it. */
  message: string
  /** Each as `namespace/name`. None if it is about the question as a whole. */
  workloads: string[]
  /** Set if `--allow` has accepted it. */
  allowed?: true
}

/** What every answer starts with. */
export interface Verdict {
  /** Whether all is well: no finding and no doubt, but those that were allowed. The command then exits 0. */
  ok: boolean
  /** Any that is not allowed makes the command exit 1. */
  findings: Concern<FindingCode>[]
  /** What could change the verdict. Without a finding, any that is not allowed makes the command exit 3. */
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
  /** RFC 6902, against the object as it was written. */
  patch: JsonPatchOperation[]
  /** The same for people: lines of YAML, each after a space, `-` or `+`. */
  diff: string[]
}

/** A change that was tried, and worked. */
export interface Fix {
  summary: string
  /** The nodes that it opens. */
  nodes: string[]
  patches: Patch[]
  /** What happened when it was tried, such as "rolls out". */
  tried: string
  /** What it costs, such as "replicas may then share a node". */
  givesUp: string[]
  /** What has to be done to the cluster and is no patch, such as adding nodes. */
  actions: string[]
}

export interface PodAnswer extends Location {
  namespace: string
  name: string
  /** `preempts`: it fits only once others have gone. `unknown`: cannot tell, and a doubt says why. */
  verdict: 'fits' | 'preempts' | 'pending' | 'refused' | 'unknown'
  /** Where it runs now. It was judged as if taken off that node. */
  node?: string
  /** kube-scheduler's message, or the reason for a refusal; `null` if it fits. */
  message: string | null
  /** `namespace/name` of its gang's workload or group, if it is the whole gang that cannot start. */
  gang?: string
  /** An identical sibling, whose answer holds the fields below. */
  sameAs?: string
  /** Without preemption. */
  feasible?: string[]
  /** The feasible nodes with the highest score. The real scheduler picks one of them at random. */
  best?: string[]
  /** By node, best first: each plugin's weighted score, and `total`. */
  scores?: Record<string, Record<string, number>>
  preemption?: { node: string; victims: string[] } | null
  /** By node: every reason, not just the first. */
  blockers?: Record<string, { plugin: string; detail: string }[]>
  /** For a gang's member: what blocks the pod that finds no room, with the others in place. */
  causes?: CauseGroup[]
  fixes?: Fix[]
  /** Set if there is no fix: what was tried in vain, or why nothing was. */
  noFix?: string
}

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
  /** The pods that it is about. */
  pods?: string[]
  /** For Pending pods: what blocks them on each node. */
  causes?: CauseGroup[]
}

export interface WorkloadResult extends Location {
  apiVersion: string
  kind: string
  /** How reports name its kind, if `kind` alone would mislead, as in `volcano job`. */
  label?: string
  /** Set if it runs one pod on each node, as a DaemonSet does. */
  perNode?: true
  namespace: string
  name: string
  desired: number
  /** At the end, old and new revisions together. */
  placed: number
  pending: number
  /** Placed pods of the newest revision. */
  updated: number
  rollout: 'complete' | 'stalled' | null
  /** `unknown`: cannot tell, and a doubt says why. The numbers are then those of one way in which it may go. */
  verdict: 'ok' | 'short' | 'refused' | 'unknown'
  /**
   * What was done to it: `new` and `changed` by an applied object, `unchanged` by one, or merely `affected`. `unknown`
   * if it was applied and may differ in what the input leaves out, such as an env value.
   */
  change: 'new' | 'changed' | 'unchanged' | 'unknown' | 'affected' | 'deleted'
  /** It would have been at least as short without the change, so it is no finding. */
  preexisting: boolean
  /** Placed pods by zone. */
  zones: Record<string, number>
  /** The fewest pods that were available at any moment. Here and in `shortFor`, a new workload's start-up is left out. */
  fewestServing: number
  /** For how many seconds fewer pods were available than desired; `null` if that never ends. */
  shortFor: number | null
  /** Each change in the number of available pods. */
  serving: ServingSample[]
  /** With node pools: how many new nodes of each pool its pods run on. */
  newNodes?: Record<string, number>
  problems: Problem[]
  fixes: Fix[]
  /** Set if there is no fix: what was tried in vain, or why nothing was. */
  noFix?: string
}

export interface PodResult {
  namespace: string
  name: string
  /** `Kind namespace/name` */
  workload: string
  node: string | null
  /** Why it is Pending, or placed and unable to start; else `null`. */
  message: string | null
  /** The DRA devices that it got, as `driver/pool/device`. */
  devices?: string[]
}

export interface DrainResult {
  node: string
  completed: boolean
  startedAt: number
  endedAt: number
  /** The flags without which `kubectl drain` would refuse. */
  flags: string[]
  /** The pods that did not go, and why. */
  stuck: { pod: string; reason: string; budgets: string[] }[]
  fixes: Fix[]
  /** Set if there is no fix: what was tried in vain, or why nothing was. */
  noFix?: string
}

/** A node that the autoscaler added. */
export interface NewNode {
  name: string
  pool: string
  /** When it joined the cluster, in seconds from the start. */
  at: number
}

/** What repeating a run with random tie-breaks showed. */
export interface Luck {
  trials: number
  /**
   * The workloads and drains whose verdict differs between trials, with a `--seed` that shows the failure. There is
   * none if only the run that breaks ties by name failed.
   */
  depends: { subject: string; failed: number; seed?: number }[]
}

export interface SimulationResult extends Verdict {
  /** Those that were applied or changed, or had a pod on a node that a step names. */
  workloads: WorkloadResult[]
  /** Other workloads, which were in trouble before the change and still are. */
  alreadyShort: WorkloadResult[]
  /** Those that were made, moved or left Pending. */
  pods: PodResult[]
  events: TimelineEvent[]
  /** The pods that a drain never got to evict. */
  blocked: string[]
  drains: DrainResult[]
  newNodes: NewNode[]
  /** With `--trials`. */
  luck?: Luck
  notes: Note[]
}

/** The loss of one node, zone, device pool or value of a label. */
export interface Trial {
  target: string
  /** Whether it has no finding, but those that were allowed. */
  survived: boolean
  /** The codes of its findings and of its doubts, without those that were allowed. */
  findings: FindingCode[]
  doubts: DoubtCode[]
  /** The nodes that failed or were drained, or whose devices were lost. */
  nodes: string[]
  /** Those left short, and those of which stowage cannot tell. */
  workloads: WorkloadResult[]
  /** The drains that did not complete. */
  drains: DrainResult[]
  /** Workloads that recover, but for a while have no pod serving. */
  outages: { workload: string; seconds: number }[]
  newNodes: NewNode[]
}

export interface SurviveResult extends Verdict {
  /** `node`, `zone`, `device-pool` or a label's key. */
  each: string
  by: 'fail' | 'drain'
  /** The worst first. */
  trials: Trial[]
  /** What breaks, by workload and cause; that which breaks in most trials first. */
  weakest: { workload: string; cause: string; targets: string[] }[]
  /** Workloads that were in trouble before any trial: `preexisting`, unless what was applied is to blame. */
  alreadyShort: WorkloadResult[]
  notes: Note[]
}

export interface FitResult extends Verdict {
  /** `Kind namespace/name` of what was fitted. */
  workloads: string[]
  /** How many more replicas fit and would start, or the largest gang that would start. Absent with `--add-node`. */
  fits?: number
  /** With `--add-node`: the fewest copies that let everything run, and `null` if no number helps. */
  nodesNeeded?: number | null
  /** What stops the next replica, or stays in the way; `null` if nothing does, as when `--max` was reached. */
  message: string | null
  causes: CauseGroup[]
  /** How many of the replicas go on each node. */
  nodes: Record<string, number>
  notes: Note[]
}
