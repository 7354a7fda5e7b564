import type { Note } from '../../kube/notes.js'
import type { QueueUsage } from '../../simulation/queues/queue-system.js'
import type { Verdict } from './verdict.js'

export type { QueueUsage, QuotaUsage } from '../../simulation/queues/queue-system.js'

/** What names a resource. Its amounts are millicores of CPU, and whole units of everything else. */
export interface NamedResource {
  /** `cpu`, `memory`, `pods`, an extended resource such as `nvidia.com/gpu`, or the name of a DRA driver. */
  resource: string
  /** Set if it counts the devices of a DRA driver. */
  devices?: true
}

/** The amounts of one resource: `allocatable + overcommitted = requested + free + unavailable`. */
export interface ResourceAmounts {
  allocatable: number
  /** By the pods that have a node, terminating ones included. */
  requested: number
  /** What a new pod could have, `stranded` included. */
  free: number
  /** The part of `free` whose node has run out of something else that a pod would need. */
  stranded: number
  /** Not requested, and not free either: its node is cordoned or down, or it is a device that cannot be allocated. */
  unavailable: number
  /** What pods request beyond their node's allocatable, as after a device has failed. */
  overcommitted: number
}

/** All that is free on one node: a pod may ask for this much at once. */
export interface LargestPod {
  node: string
  /** By resource. Those of a DRA driver are devices to claim. */
  requests: Record<string, number>
  /** The node's taints, which the pod must tolerate. */
  taints: string[]
}

/** One resource of some nodes. */
export interface ResourceCapacity extends NamedResource, ResourceAmounts {
  /** With changes: what was requested before them. */
  requestedBefore?: number
  /**
   * The pod that fits with the most of this resource. For CPU and memory it is on a node without taints, if one has
   * room. Absent for `pods`, and if no pod fits.
   */
  largestPod?: LargestPod
  /** A still larger one, on a node with taints. */
  largestWithTolerations?: LargestPod
  /** For GPUs, other extended resources and devices: what is free on nodes where one pod could have all, and on the others. */
  wholeNodes?: { nodes: number; free: number }
  scattered?: { nodes: number; free: number }
}

/** The capacity of some nodes. */
export interface NodesCapacity {
  nodeCount: number
  /** Those that are cordoned or down. */
  unavailableNodes: string[]
  /** For each resource that has run out on some of the other nodes: on how many. */
  ranOut: Record<string, number>
  resources: ResourceCapacity[]
  /** Of all these nodes, for an hour. `null` unless that of each is known. */
  price: number | null
}

/** The nodes of one pool or zone, those with one value of a label, or one node. */
export interface NodeGroupCapacity extends NodesCapacity {
  /** `null` for the nodes that have no such label. */
  name: string | null
}

/** What the pods of one namespace, or with one value of a label, request. What is free belongs to none of them. */
export interface RequestShare {
  /** `null` for the pods that have no such label. */
  name: string | null
  /** `quota` is the least that a ResourceQuota without scopes allows the namespace. */
  resources: (NamedResource & { requested: number; requestedBefore?: number; quota?: number })[]
}

/** The queues of one add-on. */
export interface QueueTrees {
  /** `Kueue` or `Volcano`. */
  system: string
  roots: QueueUsage[]
}

/** The result of `capacity`. */
export interface CapacityResult extends Verdict {
  /** `node`, `zone`, `pool`, `namespace` or the key of a label. */
  by: string
  total: NodesCapacity
  /** In order of name. Empty if `by` groups pods. */
  groups: NodeGroupCapacity[]
  /** The largest first. Empty if `by` groups nodes. */
  shares: RequestShare[]
  /** Set if `by` is `queue`. Quota is the whole cluster's, whichever nodes are selected. */
  queues?: QueueTrees[]
  /** The DRA devices that belong to no one node. They are in neither `total` nor `groups`. */
  sharedDevices: ResourceCapacity[]
  /** The pods of the whole cluster that have no node, and what they ask for together. */
  pending: { pods: number; requests: Record<string, number> }
  notes: Note[]
}
