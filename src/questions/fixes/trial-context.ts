import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { ObjectKey } from '../../kube/kinds.js'
import type { ApiExtension } from '../../kube/registry.js'
import type { QueueSystem, QueueWait } from '../../simulation/queues/queue-system.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { FixHint } from './fix-change.js'
import type { PatchedObject } from './patched-object.js'
import type { PatchedTemplate } from './patched-template.js'
import type { WorkBudget } from './work-budget.js'

/**
 * What hints are made from: the simulated cluster during a trial, and the input's objects with that trial's patches.
 */
export interface TrialContext {
  readonly sim: Simulation
  readonly work: WorkBudget
  /** The changes that the trial has made. */
  readonly changes: FixHint
  /** The object with the trial's patches, or `undefined` if it is neither in the dump nor applied. */
  patchedObjectOf(key: ObjectKey): PatchedObject | undefined
}

/** A trial's context, with the Pending pod that needs a node. */
export interface PendingPodContext extends TrialContext {
  readonly shape: PodShape
  /** How many such pods are wanted. For a single pod, the blockers give each amount exactly. */
  readonly wanted: number
}

/** A Pending pod whose spec a fix can patch: the context, with its template and its workload's object. */
export interface PatchTarget extends PendingPodContext {
  readonly template: PatchedTemplate
  readonly owner: PatchedObject
}

/** The part of an integration that knows what keeps its autoscaler from adding a node. */
export interface ScaleUpFixes extends ApiExtension {
  /** Changes to a Pending pod or to a pool after which it might add one. */
  scaleUpHints?(pending: PendingPodContext): FixHint[]
}

/** A trial's context, with a top owner that waits in a queue. It may have no pods. */
export interface QueuedContext extends TrialContext {
  readonly workload: Workload
  /** The workload's object. `undefined` if the input lacks it. */
  readonly owner: PatchedObject | undefined
  /** The system that holds the workload. */
  readonly system: QueueSystem
  readonly wait: QueueWait
}

/** The part of an integration that knows what would get a job through its queues. */
export interface QueueFixes extends ApiExtension {
  /** Changes to the job or to its queues after which it might start. Every integration is asked, whichever holds it. */
  queueHints?(queued: QueuedContext): FixHint[]
}

export function pendingPodsOf({ pods }: Simulation): Pod[] {
  return pods.newOrPending.items.filter(({ node, gone }) => !node && !gone)
}
