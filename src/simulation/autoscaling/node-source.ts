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
  /** For how many pods it lacks a node. One that has preempted others only waits for them to go. */
  lacks(): number
}

/** Why a node source gives a workload no node. */
export interface NoScaleUp {
  /** Whether a node would help, and the source may have no more. Otherwise none of its nodes would. */
  readonly isFull: boolean
  readonly reason: string
}

/** Where new nodes come from, such as a node pool. It decides, and the `Autoscaler` launches. */
export interface NodeSource {
  /** New nodes are named after it, and reported under it. */
  readonly name: string
  /** Seconds from a pod's finding no node to the new node's being Ready. */
  readonly bootTime: number
  /** The nodes to make for these candidates, each as a template. It may try some in a trial. */
  nodesFor(candidates: readonly ScaleUpCandidate[]): NodeObject[]
  /** For each workload's candidates: why they get no node, or `undefined` if they wait for something other than room. */
  whyNoNodes(groups: readonly (readonly ScaleUpCandidate[])[]): (NoScaleUp | undefined)[]
}

/** For how many pods these candidates lack a node. */
export function podsLacking(candidates: readonly ScaleUpCandidate[]): number {
  return sumOf(candidates, (candidate) => candidate.lacks())
}
