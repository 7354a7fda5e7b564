import type { Pod } from '../cluster/pod.js'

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
  | 'NodeFailed'
  | 'NodeRecovered'
  | 'NodeAdded'
  | 'NodeDeleted'

export interface TimelineEvent {
  /** Seconds from the start. */
  at: number
  type: EventType
  /** `namespace/name` */
  pod?: string
  node?: string
  reason?: string
  /** The reason of the `DisruptionTarget` condition that the pod got. */
  disruption?: string
  /** For `Preempted`: the pod that took the room. */
  by?: string
}

/** Why a pod has to go. */
export interface Termination {
  readonly type: Extract<EventType, 'Deleted' | 'Evicted' | 'Preempted'>
  readonly reason: string
  /** The reason of its `DisruptionTarget` condition, if it gets one. */
  readonly disruption?: string
  readonly by?: Pod
}
