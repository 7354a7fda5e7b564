import type { Note } from '../../kube/notes.js'
import type { Shortened } from './brief.js'
import type { NewNode, Problem, WorkloadResult } from './run.js'
import type { Verdict } from './verdict.js'

/** How long jobs waited from their arrival until all their pods were first placed, in seconds. Percentiles are by nearest rank. */
export interface WaitTimes {
  mean: number
  p50: number
  p90: number
  p95: number
  p99: number
  max: number
}

/** What became of some jobs of the trace. */
export interface ReplayedJobs {
  arrived: number
  started: number
  /** Of those that started, the ones that did not start at once. */
  waited: number
  finished: number
  /** The waits of those that started; `null` if none did. */
  waits: WaitTimes | null
  /** How often one of them lost its place to a preemption. */
  preemptions: number
  /** How often one lost its place in another way, such as a drain or its queue's timeout. */
  evictions: number
}

/** The jobs that name one queue. */
export interface ReplayedQueue extends ReplayedJobs {
  /** As the trace names it; `null` for the jobs that name none. */
  name: string | null
}

/** One job of the trace. */
export interface ReplayedJob {
  /** Its name in the trace, or else the name of its Job, which is made from its position. */
  name: string
  /** Its place among the jobs of the trace as they are written, from 1. */
  position: number
  queue: string | null
  /** When it arrived, in seconds from the start. */
  at: number
  /** For how long it waited, or had waited when the replay ended. */
  wait: number
}

/** Jobs that do not run at the end of the replay, for one cause. */
export interface StuckJobs {
  /** As for a workload's problem. `unexplained` is for the jobs past the limit of those that are looked into. */
  code: Problem['code'] | 'unexplained'
  /** The problem of the first of them. */
  message: string
  jobs: number
  /** The first few. */
  examples: ReplayedJob[]
}

/** Numbers of GPUs, as means over time: `total = used + free` and those of nodes that take no pods. */
export interface GpuMeans {
  total: number
  /** Requested by placed pods, the cluster's own included. */
  used: number
  free: number
  /** The part of `free` that is on nodes where another GPU is in use. */
  scattered: number
  /** `used / total`, from 0 to 1. */
  use: number
  /** `scattered / free`, from 0 to 1. It is 0 if nothing is free. */
  fragmentation: number
}

/** The GPUs over the whole replay. */
export interface GpuUse extends GpuMeans {
  resource: string
  /** The most that were in use at once. */
  peak: number
}

/** The means over one period. All periods but the last are equally long. */
export interface ReplaySample {
  /** When it begins, in seconds from the start. */
  at: number
  seconds: number
  /** Jobs of the trace. */
  running: number
  waiting: number
  gpus?: GpuMeans
}

/** The result of `simulate --arrivals`. */
export interface ReplayResult extends Verdict {
  /** From the start until the last job of the trace has arrived or stopped, or until `--until`. */
  seconds: number
  /** Whether `--until` ended the replay before all was over. */
  cutShort: boolean
  /** How many jobs the trace has, those after `--until` included. */
  jobs: number
  total: ReplayedJobs
  /** By name. */
  queues: ReplayedQueue[]
  /** The ten jobs that waited longest before they started. */
  longestWaits: ReplayedJob[]
  /** The jobs that never start or never start again, or with `cutShort` those that still wait. The largest group is first. */
  stuck: StuckJobs[]
  /** How often a workload that is not of the trace lost pods to a preemption. */
  otherPreemptions: number
  /** `null` if no node has GPUs. */
  gpus: GpuUse | null
  /** At most 120. */
  samples: ReplaySample[]
  /** Every node that an autoscaler launched. */
  newNodes: NewNode[]
  /** The workloads that are not of the trace, and end with a problem which they did not have before. */
  workloads: WorkloadResult[]
  notes: Note[]
}

/** What `simulate --arrivals -o brief` prints. */
export interface BriefReplayResult extends Omit<ReplayResult, 'samples'>, Shortened {}
