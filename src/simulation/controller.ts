import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import type { Entry, ObjectKey } from '../kube/kinds.js'
import type { PendingReason } from '../scheduler/pending-reason.js'

/** One write to an object other than a Node. The store has the new state already. */
export interface ObjectChange {
  readonly key: ObjectKey
  readonly before: Entry | undefined
  /** `undefined` if it was deleted. `before` is too, for an owner that the input lacks. */
  readonly after: Entry | undefined
  /** Whether the user applied it, and no controller wrote it. */
  readonly isApplied: boolean
}

/**
 * A part of the control plane. The hooks tell it what happened; it notes that, and acts in `run`. It keeps its state in
 * journalled containers, so that a trial can undo it.
 */
export interface Controller {
  /** Builds its picture of the cluster as it was loaded, and changes nothing. */
  load?(): void
  /** Notes the work that the loaded cluster holds for it. Not called by `why`, for which no controller runs. */
  start?(): void
  /** Does what is due at this instant, and says whether there was anything. Earlier controllers then run again. */
  run?(): boolean
  /** No controller has anything left to do at this instant. */
  instantEnded?(): void
  /** No timer is left: the last chance to give up on something. `isFinal` if no step of the scenario is left either. */
  idle?(isFinal: boolean): boolean

  podCreated?(pod: Pod): void
  podBound?(pod: Pod): void
  /** It got a node, became ready or unready, or began to terminate. */
  podChanged?(pod: Pod): void
  /** Its labels, tolerations or scheduling gates were edited. */
  podUpdated?(pod: Pod, before: PodShape): void
  podLostReadiness?(pod: Pod): void
  /** It was deleted, and its grace period begins. */
  podTerminating?(pod: Pod): void
  podGone?(pod: Pod, node: Node | undefined): void
  /** It came, went, or changed its taints or labels. `opened` if more pods may fit it now. */
  nodeChanged?(node: Node, opened: boolean): void
  objectChanged?(change: ObjectChange): void

  /** As a finalizer does, keeps a deleted object in the store. The controller deletes it again when it is free. */
  isInUse?(entry: Entry): boolean
  /** Why a pod that has its node cannot start. Asked again after a pod has gone or an object has changed. */
  whyCannotStart?(pod: Pod): string | undefined
  /** For a scheduler: why a pod of its own is Pending. */
  whyPending?(pod: Pod): PendingReason | undefined
}
