import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import type { Entry, ObjectKey } from '../kube/kinds.js'
import type { PendingReason } from '../scheduler/pending-reason.js'

/** One write to an object other than a Node. The store has the new state already. */
export interface ObjectChange {
  readonly key: ObjectKey
  readonly before: Entry | undefined
  /** `undefined` if the object was deleted. Deleting an owner that the input lacks has no `before` either. */
  readonly after: Entry | undefined
  /** True if the user applied the object, false if a controller wrote it. */
  readonly isApplied: boolean
}

/**
 * A part of the control plane. Its hooks are called on changes and queue work, which it does in `run`. It keeps its
 * state in journalled containers, so that a trial can undo it.
 */
export interface Controller {
  /** Builds the controller's own state from the loaded cluster, and changes nothing in the cluster. */
  load?(): void
  /** Queues the work that the loaded cluster needs. Not called by `why`, for which no controller runs. */
  start?(): void
  /** Does the work that is due at this instant. Returns whether there was any; earlier controllers then run again. */
  run?(): boolean
  /** Called when no controller has anything left to do at this instant. */
  instantEnded?(): void
  /**
   * Called when no timer is left, so that the controller can give up on what it waits for. `isFinal` is set if no
   * scenario step is left either. Returns whether it did anything.
   */
  idle?(isFinal: boolean): boolean

  /** Called now and then in a run that keeps no history. Drops what it has of the pods and workloads that are gone. */
  forgetGone?(): void

  podCreated?(pod: Pod): void
  podBound?(pod: Pod): void
  /** The pod was bound, became Ready or unready, began to terminate, or was edited. */
  podChanged?(pod: Pod): void
  /** The pod's labels, annotations, images, tolerations or scheduling gates were edited. */
  podUpdated?(pod: Pod, before: PodShape): void
  podLostReadiness?(pod: Pod): void
  /** The pod was deleted, and its grace period begins. */
  podTerminating?(pod: Pod): void
  podGone?(pod: Pod, node: Node | undefined): void
  /** The node was added, deleted or updated. `opened` is set if the change may let more pods fit it. */
  nodeChanged?(node: Node, opened: boolean): void
  objectChanged?(change: ObjectChange): void

  /** Whether a deleted object must stay in the store, as with a finalizer. The controller deletes it again later. */
  isInUse?(entry: Entry): boolean
  /** Why a bound pod cannot start. Asked again after a pod has gone or an object has changed. */
  whyCannotStart?(pod: Pod): string | undefined
  /** Why a pod is Pending, if this controller is the scheduler or kubelet that is responsible for it. */
  whyPending?(pod: Pod): PendingReason | undefined
}
