import type { Pod } from '../cluster/pod.js'

// The types of the events in a run's timeline.

export type EventType =
  | 'Scheduled'
  | 'Unschedulable'
  | 'Preempted'
  | 'Evicted'
  | 'EvictionBlocked'
  | 'Deleted'
  | 'Tainted'
  | 'Untainted'
  | 'Cordoned'
  | 'Uncordoned'
  | 'DrainStarted'
  | 'Drained'
  | 'DrainGaveUp'
  | 'DrainCutShort'
  | 'NodeFailed'
  | 'NodeRecovered'
  | 'NodeAdded'
  | 'NodeDeleted'
  | 'JobStarted'
  | 'JobCompleted'
  | 'JobFailed'
  | 'JobSkipped'

export interface TimelineEvent {
  /** Seconds from the start. */
  at: number
  type: EventType
  /** `namespace/name` */
  pod?: string
  node?: string
  /** For the events of a job: `Kind namespace/name`. */
  workload?: string
  reason?: string
  /** The reason of the `DisruptionTarget` condition that the pod got. */
  disruption?: string
  /** For `Preempted`: the pod that took the room. */
  by?: string
}

/** Why a pod is terminated. */
export interface Termination {
  readonly type: Extract<EventType, 'Deleted' | 'Evicted' | 'Preempted'>
  readonly reason: string
  /** The reason of the pod's `DisruptionTarget` condition, if it gets one. */
  readonly disruption?: string
  /** For `Deleted`: set if a step deletes the pod, and not a controller. */
  readonly isByUser?: boolean | undefined
  /** For `Preempted`: the preemptor. */
  readonly by?: Pod
}
