import { sumOf } from '../../../kube/collections.js'
import { keyOf } from '../../../kube/objects/meta.js'
import { formatAmount } from '../../../kube/quantity.js'
import { quotaExceededBy } from '../../../simulation/admission/object-policy.js'
import { claimsRuling } from '../../../simulation/admission/pod-claims.js'
import { Quotas } from '../../../simulation/admission/quota.js'
import { type QuotaDemand, roomFor } from '../../../simulation/admission/quota-rules.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { set } from '../edits.js'
import { adjustableChange, COST, type FixChange, type FixHint } from '../fix-change.js'
import type { TrialContext } from '../trial-context.js'

/** Raises one amount of a quota, until it has room for up to `wanted` more pods or objects. */
function raise({ patchedObjectOf }: TrialContext, demand: QuotaDemand, wanted: number): FixChange[] {
  const { quota, name, resource, needed, used } = demand
  const patched = patchedObjectOf({ ...quota.metadata, kind: 'ResourceQuota' })
  const room = Math.max(0, roomFor(demand))
  if (!patched || room >= wanted) return []
  const raiseFor = (count: number) => {
    const hard = formatAmount(resource, used + count * needed)
    const description = {
      topic: name,
      summary: `raise ${name} to ${hard} in quota ${keyOf(quota.metadata)}`,
      givesUp: `namespace ${quota.metadata.namespace} may then take more of the cluster`,
      cost: COST.quota,
    }
    return patched.propose(description, set(['spec', 'hard', name], hard))
  }
  return [adjustableChange(room + 1, wanted, raiseFor)]
}

/** What the workload's object, its next pods and their claims need of the quotas of their namespace. */
function demandsOf({ sim, patchedObjectOf }: TrialContext, workload: Workload): QuotaDemand[] {
  const { cluster, workloadSync } = sim
  const entry = workload.refusal === undefined ? undefined : patchedObjectOf(workload.key)?.decode(cluster.registry)
  const ofObject = entry && quotaExceededBy(entry, cluster)
  if (ofObject) return [ofObject]
  // A Pod that was refused has left a workload without one.
  const maker =
    entry?.kind === 'Pod' ? workloadSync.build(entry) : workload.problem?.code === 'quota' ? workload : undefined
  return (maker?.samplePods() ?? []).flatMap(({ name, admitted }) => {
    if (admitted.refusal !== undefined) return []
    const { exceeded } = claimsRuling(admitted.shape, cluster, name)
    return [...(exceeded ? [exceeded] : []), ...cluster.part(Quotas).demandsOf(admitted.shape)]
  })
}

/** A hint that raises every amount that may be in the workload's way. The search drops those that are not. */
export function quotaHints(context: TrialContext, workload: Workload): FixHint[] {
  const demands = demandsOf(context, workload)
  if (demands.every((demand) => roomFor(demand) > 0)) return []
  // Other workloads of the namespace may take the new room first.
  const { involved, withBaseline } = context.sim.workloads
  const others = [...new Set([...involved, ...withBaseline.value])].filter(
    (other) => other !== workload && other.namespace === workload.namespace,
  )
  const wanted = Math.max(1, workload.desired) + sumOf(others, ({ missing }) => missing)
  const changes = demands.flatMap((demand) => raise(context, demand, wanted))
  return changes.length > 0 ? [changes] : []
}
