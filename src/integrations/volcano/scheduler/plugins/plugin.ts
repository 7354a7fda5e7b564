import type { Amounts } from '../../../../kube/requests.js'
import type { Arguments } from '../../config/config.js'
import type { ResourceSum } from '../amounts.js'
import type { JobInfo, Task } from '../cache/job-info.js'
import type { NodeUsage } from '../cache/node-usage.js'
import type { QueueInfo, QueueTree } from '../cache/queue-info.js'

// The contract between Volcano's actions and its plugins for jobs and queues. Those for nodes are in the profile.

/** The most of a resource that a queue, or the cluster, lets jobs have. */
export interface Limit {
  /** Absent for the cluster's. */
  readonly queue?: QueueInfo | undefined
  readonly resource: string
  readonly limit: number
  readonly used: number
  /** What is reserved for admitted jobs that do not use it yet. */
  readonly claimed: number
  /** Whether it is a share that changes with other queues' demand. */
  readonly isShare?: boolean
  /** Where the limit comes from, as a phrase. */
  basis(): string
}

/** A limit that a job would pass with what it needs. */
export interface Excess extends Limit {
  readonly needed: number
}

/** The pods that a rule might give as victims, whatever else is evicted. Equal keys stand for the same pods. */
export interface Suspects {
  readonly key: string
  has(task: Task): boolean
}

/** One plugin's say in who may be evicted. */
export interface VictimRule {
  /** The candidates are on one node, and come in the order in which they would be evicted. */
  victims(preemptor: Task, candidates: readonly Task[]): Task[]
  /** A shortcut, to pass over nodes. It may read only the job's queue and priority. By default every pod is one. */
  suspects?(preemptor: JobInfo): Suspects
}

/** A plugin has only the members for what it has a say in. Each is asked only if its switch is on. */
export interface JobPlugin {
  /** Called before each cycle. */
  open?(): void
  jobOrder?(a: JobInfo, b: JobInfo): number
  queueOrder?(a: QueueInfo, b: QueueInfo): number
  /** Which of two queues loses pods first. */
  victimQueueOrder?(a: QueueInfo, b: QueueInfo, preemptor: QueueInfo): number

  /** The limits that a job's `minResources` must keep, for it to be admitted. */
  admissionLimits?(queue: QueueInfo, resource: string): Limit[]
  /** The limits that each pod must keep, for it to be placed. */
  placementLimits?(queue: QueueInfo, resource: string): Limit[]
  /** Why the queue may have neither jobs admitted nor pods placed. */
  whyShut?(queue: QueueInfo): string | undefined
  isOverused?(queue: QueueInfo): boolean
  /** What the queue deserves, for reports. */
  deservedBy?(queue: QueueInfo): ResourceSum
  /** Whether the job gets past the plugins of later tiers: it is admitted, and keeps what room it finds. */
  exempts?(job: JobInfo): boolean
  /** Whether the job may keep the room that its pods have been given in this cycle. */
  isPipelined?(job: JobInfo): boolean

  /** Whether the job may evict for more pods. */
  isStarving?(job: JobInfo): boolean
  /** Whether the queue may take room from others for a pod with these requests. */
  mayReclaim?(queue: QueueInfo, requests: Amounts): boolean
  /** A shortcut: false if `mayReclaim` is for all requests. */
  isOwedAnything?(queue: QueueInfo): boolean
  readonly preemptable?: VictimRule
  readonly reclaimable?: VictimRule
}

/** What plugins read of the scheduler's cache. */
export interface ClusterSums {
  readonly nodes: NodeUsage
  readonly queues: QueueTree
  readonly claimed: ResourceSum
  readonly demandRevision: number
}

export type PluginMaker = (sums: ClusterSums, args: Arguments) => JobPlugin
