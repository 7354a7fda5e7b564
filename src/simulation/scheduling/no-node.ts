import type { PodShape } from '../../cluster/pod-shape.js'
import { type PendingReason, pendingReasonOf } from '../../scheduler/pending-reason.js'
import type { Scheduler } from '../../scheduler/scheduler.js'
import type { ManagedService } from '../managed-service.js'

/** Why a pod fits no node, with a caveat if the cloud may start one for it. */
export function whyNoNode(shape: PodShape, scheduler: Scheduler, service: ManagedService | undefined): PendingReason {
  const plugins = scheduler.pluginsFor(shape)
  const reason = pendingReasonOf(plugins)
  // No new node helps a pod that is turned away as a whole, as for a missing claim.
  const caveat = reason.caveat ?? (plugins.preFilterBlockers.length > 0 ? undefined : service?.newNodeCaveat?.(shape))
  return { ...reason, caveat }
}
