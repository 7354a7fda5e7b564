import type { Note } from '../kube/notes.js'
import type { TimelineEvent } from '../simulation/events.js'
import type { ServingSample } from '../simulation/workloads/workload.js'

export type { Note, ServingSample, TimelineEvent }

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

export interface Patch extends Location {
  kind: string
  namespace?: string
  name: string
  /** RFC 6902, against the object as it was written. */
  patch: JsonPatchOperation[]
}

/** A change that was tried, and worked. */
export interface Fix {
  summary: string
  /** The nodes that it opens. */
  nodes: string[]
  patches: Patch[]
}

export interface PodAnswer extends Location {
  namespace: string
  name: string
  /** `preempts`: it fits only once others have gone. `unknown`: cannot tell, and a note says why. */
  verdict: 'fits' | 'preempts' | 'pending' | 'refused' | 'unknown'
  /** Where it runs now. It was judged as if taken off that node. */
  node?: string
  /** kube-scheduler's message, or the reason for a refusal; `null` if it fits. */
  message: string | null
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
  causes?: CauseGroup[]
  fixes?: Fix[]
}

export interface WhyResult {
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
  message: string
  /** The pods that it is about. */
  pods?: string[]
  /** For Pending pods: what blocks them on each node. */
  causes?: CauseGroup[]
}

export interface WorkloadResult extends Location {
  apiVersion?: string
  kind: string
  namespace: string
  name: string
  desired: number
  /** At the end, old and new revisions together. */
  placed: number
  pending: number
  /** Placed pods of the newest revision. */
  updated: number
  rollout: 'complete' | 'stalled' | null
  verdict: 'ok' | 'short' | 'refused' | 'unknown'
  /** What was done to it: `new` and `changed` by an applied object, `unchanged` by one, or merely `affected`. */
  change: 'new' | 'changed' | 'unchanged' | 'affected' | 'deleted'
  /** It would have been at least as short without the change, so it is no finding. */
  preexisting: boolean
  /** Placed pods by zone. */
  zones: Record<string, number>
  /** The fewest pods that were available at any moment. */
  fewestServing: number
  /** For how many seconds fewer pods were available than desired; `null` if that never ends. */
  shortFor: number | null
  /** Each change in the number of available pods. */
  serving: ServingSample[]
  problems: Problem[]
  fixes: Fix[]
}

export interface PodResult {
  namespace: string
  name: string
  /** `Kind namespace/name` */
  workload: string
  node: string | null
  /** Why it is Pending, or placed and unable to start; else `null`. */
  message: string | null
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
}

export interface SimulationResult {
  /** Whether there is no finding: the command then exits 0. */
  ok: boolean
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
  notes: Note[]
}
