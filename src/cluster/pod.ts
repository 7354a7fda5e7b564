import { own } from '../kube/collections.js'
import type { PodObject } from '../kube/objects/pod.js'
import { MIRROR_POD_ANNOTATION } from '../kube/well-known.js'
import type { Node } from './node.js'
import type { PodShape } from './pod-shape.js'

/** A pod that has not finished. Changed only through `Cluster` and the journal. Times are seconds since 1970. */
export class Pod {
  /** Grows in order of creation. */
  readonly id: number
  readonly name: string
  /** `namespace/name` */
  readonly key: string
  readonly shape: PodShape
  readonly createdAt: number
  /** The object that the pod was read from, if it was in the input cluster. */
  readonly stored: PodObject | undefined
  /** The workload that has the pod. Its type is the simulation's, and `Workloads.ownerOf` gives it. */
  readonly owner: object | undefined = undefined
  node: Node | undefined = undefined
  readonly nominatedNode: Node | undefined = undefined
  readonly startedAt: number | undefined = undefined
  readonly ready: boolean = false
  /** Whether the pod has been Ready for as long as its owner's `minReadySeconds` asks. */
  readonly available: boolean = false
  /** Why the pod does not run although it has a node: the node is dead, or something that the pod needs is missing. */
  readonly waitingReason: string | undefined = undefined
  readonly terminating: boolean = false
  /** The reason of the pod's `DisruptionTarget` condition. */
  readonly disruption: string | undefined = undefined
  /** Whether the pod has been removed from the cluster. */
  readonly gone: boolean = false

  constructor(id: number, name: string, shape: PodShape, createdAt: number, stored?: PodObject) {
    this.id = id
    this.name = name
    this.key = `${shape.namespace}/${name}`
    this.shape = shape
    this.createdAt = createdAt
    this.stored = stored
  }
}

/** Whether it is a static pod, which its kubelet runs from a file. */
export function isMirror({ shape }: Pod): boolean {
  return own(shape.annotations, MIRROR_POD_ANNOTATION) !== undefined || shape.controller?.kind === 'Node'
}
