import type { Pod } from '../../../cluster/pod.js'
import { distinct } from '../../../kube/collections.js'
import { listSome } from '../../../kube/wording.js'
import { remove } from '../../../simulation/remove.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { COST, type FixChange } from '../fix-change.js'
import type { TrialContext } from '../trial-context.js'
import { kubectl } from './commands.js'

/** Deletes Pending pods, so that their controller makes them again. */
function deletePods({ namespace }: Pick<Workload, 'namespace'>, pods: readonly Pod[]): FixChange {
  const names = pods.map(({ name }) => name)
  return {
    topic: `delete pods of ${namespace}`,
    summary: `delete the Pending ${names.length > 1 ? 'pods' : 'pod'} ${listSome(names)}, made from an earlier template`,
    actions: [kubectl('delete', 'pod', '-n', namespace, ...names)],
    cost: COST.stalePod,
    performAfterSteps(sim) {
      for (const name of names) remove(sim, { kind: 'Pod', namespace, name })
    },
  }
}

/**
 * Deletes the Pending pods that were made from an earlier template, of theirs or of their claims. A StatefulSet waits
 * for such a pod to be Ready before it would replace it.
 */
export function deleteStalePods({ changes }: TrialContext, workload: Workload): FixChange[] {
  const patchesClaimTemplate = changes.some(({ patch }) => patch?.originals[0]?.entry.kind === 'ResourceClaimTemplate')
  const withOldClaims = patchesClaimTemplate
    ? workload.allPods.filter(({ stored, shape }) => stored && shape.generatedClaims && !shape.isOwnerless)
    : []
  const stale = distinct([...workload.outdatedPods, ...withOldClaims]).filter(
    ({ node, terminating }) => !node && !terminating,
  )
  const change = stale.length > 0 ? deletePods(workload, stale) : undefined
  // Below a partition, a pod comes back with its old template.
  return change && !changes.some(({ summary }) => summary === change.summary) ? [change] : []
}
