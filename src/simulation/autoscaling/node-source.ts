import type { Pod } from '../../cluster/pod.js'
import { sumOf } from '../../kube/collections.js'
import type { Caveat } from '../../kube/notes.js'
import type { NodeObject } from '../../kube/objects/node.js'
import type { Workload } from '../workloads/workload.js'

/** Something that a new node might help: a Pending pod, or a gang that has no pods until its scheduler admits it. */
export interface ScaleUpCandidate {
  readonly workload: Workload
  readonly pod?: Pod
  /** Set if a real autoscaler might not see it. */
  readonly caveat?: Caveat
  /** How many of the candidate's pods need a node. A pod with a nominated node needs none. */
  lacks(): number
}

/** Why a node source gives a workload no node. */
export interface NoScaleUp {
  /** True if a node would help but the source is at its maximum. False if none of its nodes would help. */
  readonly isFull: boolean
  readonly reason: string
}

/** A provider of new nodes, such as a node pool. It chooses the nodes, and the `Autoscaler` launches them. */
export interface NodeSource {
  /** The prefix of the new nodes' names, and the name under which they are reported. */
  readonly name: string
  /** Seconds from when a pod is found unschedulable until the new node is Ready. */
  readonly bootTime: number
  /** The nodes to add for these candidates, each as a template. The source may launch nodes in a trial to decide. */
  nodesFor(candidates: readonly ScaleUpCandidate[]): NodeObject[]
  /** For each workload's candidates, why they get no node. `undefined` if a lack of room is not why they wait. */
  whyNoNodes(groups: readonly (readonly ScaleUpCandidate[])[]): (NoScaleUp | undefined)[]
}

/** How many pods of these candidates need a node. */
export function podsLacking(candidates: readonly ScaleUpCandidate[]): number {
  return sumOf(candidates, (candidate) => candidate.lacks())
}
