import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { Entry } from '../kube/kinds.js'
import type { PendingReason } from '../scheduler/pending-reason.js'

/**
 * A part of the control plane. The hooks tell it what happened; it notes that, and acts in `run`. All of its state
 * must go through the cluster's journal.
 */
export interface Controller {
  /** Takes stock of the cluster as it was loaded. Not called by `why`, for which no controller runs. */
  start?(): void
  /** Does what is due at this instant, and says whether there was anything. Earlier controllers then run again. */
  run?(): boolean
  /** No timer is left: the last chance to give up on something. `isFinal` if no step of the scenario is left either. */
  idle?(isFinal: boolean): boolean

  podCreated?(pod: Pod): void
  podBound?(pod: Pod): void
  /** It got a node, became ready or unready, or began to terminate. */
  podChanged?(pod: Pod): void
  podGone?(pod: Pod, node: Node | undefined): void
  /** It came, went, or changed its taints or labels. `opened` if more pods may fit it now. */
  nodeChanged?(node: Node, opened: boolean): void
  /** An object was applied (`after`) or deleted. The store has the new state. */
  objectChanged?(before: Entry | undefined, after: Entry | undefined): void

  /** Admission for other objects than pods: gives what is stored in place of an applied object. */
  admit?(applied: Entry, stored: Entry | undefined): Entry | undefined
  /** Why a pod that has its node cannot start. Asked again after a pod has gone or an object has changed. */
  obstacleTo?(pod: Pod): string | undefined
  /** For a scheduler: why a pod of its own is Pending. */
  whyPending?(pod: Pod): PendingReason | undefined
}
