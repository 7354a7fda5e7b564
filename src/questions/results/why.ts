import type { Note } from '../../kube/notes.js'
import type { CauseGroup } from './causes.js'
import type { Fix } from './fixes.js'
import type { Location } from './location.js'
import type { ScaleUp } from './nodes.js'
import type { WorkloadResult } from './run.js'
import type { Verdict } from './verdict.js'
import type { NodeAnswer } from './why-node.js'

export type * from './why-node.js'

/** How long something has waited, and what the real cluster says of it. */
export interface Wait {
  /** When the wait began. */
  since?: string
  /** From then until the cluster was read. A dump has only its newest timestamp, so the wait may be longer. */
  seconds?: number
  /** The stored condition's reason, such as `Unschedulable` or `Deferred`. Absent if there is no condition. */
  reason?: string
  /** The stored condition's message: the words of the real scheduler or kubelet. */
  message?: string
}

/** One resource of an in-place resize. CPU is in millicores, and memory in bytes. */
export interface ResizedResource {
  resource: string
  /** What the pod has. */
  held: number
  asked: number
  /** The node's allocatable amount. Absent, like `free`, if the input lacks the node. */
  allocatable?: number
  /** What no pod on the node holds. */
  free?: number
}

/** An in-place resize that the kubelet has not granted. */
export interface PendingResize extends Wait {
  /** `Deferred`: the kubelet tries again when there is room. `Infeasible`: it never will. */
  reason: 'Deferred' | 'Infeasible'
  /** The requests that change. */
  resources: ResizedResource[]
  /** What would give the pod more, as alternatives. */
  remedies: string[]
}

/**
 * The answer of `why` for one pod, or for a queued job that has none. The fields about its queue and its start are those
 * of its workload in a plan.
 */
export interface PodAnswer
  extends Location,
    Partial<Pick<WorkloadResult, 'admitted' | 'flavors' | 'queue' | 'startsAt' | 'waitsFor'>> {
  namespace: string
  name: string
  /**
   * `preempts`: the pod fits only by preempting others. `unknown`: stowage cannot tell, and a doubt says why. A running
   * pod with a `resize` is `pending`, and so is one that is `unreplaced`.
   */
  verdict: 'fits' | 'preempts' | 'pending' | 'refused' | 'unknown'
  /** The node that the pod runs on. The pod was judged as if taken off that node. */
  node?: string
  /** Set if the pod has a node, but does not simply run. `stuck-terminating` is Terminating on a node that is down. */
  state?: 'not-started' | 'terminating' | 'node-down' | 'stuck-terminating'
  /** Set if its node is down and no running pod will replace it. `message` and `causes` then say why. */
  unreplaced?: true
  /** kube-scheduler's message, or the reason for a refusal; `null` if the pod fits. */
  message: string | null
  /** For a Pending pod of the cluster: its `PodScheduled` condition, or else the time since it was made. */
  waiting?: Wait
  /** Set if an in-place resize is held up. The fields about nodes are then for a new pod of the size that is asked. */
  resize?: PendingResize
  /** `namespace/name` of the gang's workload or group, if the pod's whole gang cannot start. */
  gang?: string
  /** `Kind namespace/name`, if the answer is for a whole job, which its queue holds or has yet to admit. */
  workload?: string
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
  /** For a pod that fits no node, in a cluster with a node autoscaler. */
  scaleUp?: ScaleUp
  fixes?: Fix[]
  /** Set if there is no fix: what was tried in vain, or why nothing was. */
  noFix?: string
}

/** The result of `why`. */
export interface WhyResult extends Verdict {
  /** How many nodes the cluster has. */
  nodes: number
  pods: PodAnswer[]
  /** Set if nodes were asked about. */
  nodeAnswers?: NodeAnswer[]
  /** Set if a type, selector or namespace chose the pods: those words, and how many pods match, Pending or not. */
  selection?: { description: string; pods: number }
  notes: Note[]
}
