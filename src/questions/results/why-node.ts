/** One resource of a node. CPU is in millicores, and the pod count is the resource `pods`. */
export interface NodeResource {
  resource: string
  requested: number
  allocatable: number
  /** How much of `requested` no pod holds yet: the scheduler sets it aside for deferred resizes. */
  forResizes?: number
  /** For a device plugin's resource: how many of its capacity are not allocatable, if any. */
  unhealthy?: number
}

/** The DRA devices that one driver publishes for a node. */
export interface NodeDevices {
  driver: string
  total: number
  /** How many a claim holds. */
  allocated: number
  /** How many have a taint that keeps new claims off. */
  tainted: number
  /** How many are neither. */
  free: number
}

/** What one workload has on a node. */
export interface NodeWorkload {
  /** `Kind namespace/name` */
  workload: string
  pods: number
  /** What those pods request together. */
  requests: Record<string, number>
}

/** Pending pods that fare alike on one node. */
export interface PendingOnNode {
  /**
   * `blocked`: `causes` keep them off. `elsewhere`: the same, but they are not meant for this node, which is of another
   * pool. `unknown`: stowage cannot tell.
   */
  verdict: 'blocked' | 'fits' | 'unknown' | 'elsewhere'
  pods: number
  /** Their workloads, each as `Kind namespace/name`. */
  workloads: string[]
  causes: string[]
  /** The same causes with the numbers and names of the first pod. */
  details: string[]
}

/** A state in which a node takes no ordinary pod. */
export interface NodeTrouble {
  /** `Cordoned`, `NotReady`, `Unreachable`, `Tainted`, or a condition such as `DiskPressure`. */
  state: string
  /** For `Tainted`: a taint that says that the node is out of order, or about to go. */
  taint?: string
  since?: string
  /** From then until the cluster was read. A dump has only its newest timestamp, so it may be longer. */
  seconds?: number
}

/** The answer of `why` for one node. */
export interface NodeAnswer {
  name: string
  zone?: string
  /** Empty if the node is in order. */
  troubles: NodeTrouble[]
  /** Each as `key=value:Effect`. */
  taints: string[]
  resources: NodeResource[]
  /** The resources of which nothing is left. */
  exhausted: string[]
  devices: NodeDevices[]
  /** Every workload with a pod here. The one with the largest share of any resource comes first. */
  workloads: NodeWorkload[]
  /** The cluster's Pending pods, but for those of DaemonSets on other nodes. */
  pending: PendingOnNode[]
}
