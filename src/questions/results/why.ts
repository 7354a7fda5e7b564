import type { Note } from '../../kube/notes.js'
import type { CauseGroup } from './causes.js'
import type { Fix } from './fixes.js'
import type { Location } from './location.js'
import type { Verdict } from './verdict.js'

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
