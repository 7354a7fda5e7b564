/** A job that uses quota which another waits for. */
export interface QueueHolder {
  /** `Kind namespace/name` */
  workload: string
  queue: string
  amount: number
  /** Whether its queue uses more of the resource than it deserves. */
  borrowing: boolean
}

/** A resource of which a queue has too little for a job. CPU is in millicores, and memory in bytes. */
export interface QueueShortage {
  queue: string
  flavor?: string
  resource: string
  requested: number
  /** What the queue could give now, with all that it may borrow. */
  available: number
  /** What all the holders use together. */
  held: number
  /** The first few: borrowers first, and then the largest. */
  holders: QueueHolder[]
  /** How many more holders there are. */
  moreHolders?: number
}

/** Room that would hold a job's Pending pods in sum, and is in pieces too small for them. */
export interface Fragmentation {
  resource: string
  /** What one pod asks for. */
  requested: number
  /** What is free on the nodes that the pods may use: in all, and on the one with most. */
  free: number
  largest: number
}

/** Where a workload stands with its queue. Other workloads are named `Kind namespace/name`. */
export interface QueueResult {
  /** The add-on that has the queue, such as `Kueue`. */
  system: string
  name: string
  /** Whether the queue holds back the workload, or a part of it. */
  waits: boolean
  /** Its place among the queue's waiting jobs, from 1, and the first few before it. */
  line?: { place: number; length: number; ahead: string[] }
  shortages?: QueueShortage[]
  /** The jobs that it would preempt, once it may. */
  wouldPreempt?: string[]
  /** The workloads that are preempted so that it can start. */
  preempts?: string[]
  /** Those of them that are left short of pods. */
  leftWaiting?: string[]
  /** The workloads for which it is preempted. */
  preemptedBy?: string[]
  /** Set if it is admitted, and its pods stay Pending only because the free room is fragmented. */
  fragmented?: Fragmentation
}
