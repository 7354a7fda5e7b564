import type { Pod } from '../../cluster/pod.js'

/**
 * A pod's step in its lifecycle, in rising order. Owners count their pods by stage, so that they need not scan them.
 */
export const Stage = { terminating: 0, pending: 1, cannotStart: 2, starting: 3, ready: 4, available: 5 } as const
export type Stage = (typeof Stage)[keyof typeof Stage]

export function stageOf(pod: Pod): Stage {
  if (pod.terminating) return Stage.terminating
  if (!pod.node) return Stage.pending
  if (pod.waitingReason) return Stage.cannotStart
  if (!pod.ready) return Stage.starting
  return pod.available ? Stage.available : Stage.ready
}
