import type { Pod } from '../cluster/pod.js'
import type { FindingCode } from '../kube/codes.js'
import { compareText } from '../kube/collections.js'
import { keyOf } from '../kube/objects/meta.js'
import type { Drain } from '../simulation/controllers/drains.js'
import { describeFinalizers } from '../simulation/maintenance/finalizers.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { isStuckTerminating } from './dead-nodes.js'
import type { Problem } from './results.js'

// Says why a workload breaks in a trial of `survive`. No cause names a pod or node, so it reads the same in every trial.

const CAUSES: Record<Problem['code'], string> = {
  pending: 'no other node fits',
  'cannot-tell': 'stowage cannot tell where its pods go',
  'cannot-start': 'its new pod cannot start',
  standstill: 'its controller goes no further',
  refused: 'its new pods are refused',
  quota: 'a quota stops its new pods',
  lost: 'it has no owner to replace it',
  failed: 'the job fails',
  'eviction-loop': 'its pod is evicted again and again',
  gang: 'the gang cannot start again',
  queued: 'it waits in its queue',
  'no-pool': 'no node pool can grow for it',
}

/** The scheduler's reasons without their counts. Taints and cordons are included only if there is no other reason. */
function reasonsIn(message: string, lostNodes: number): string[] {
  const counted = message.replace(/^0\/\d+ nodes are available: |\.$/g, '').split(/, (?=\d)/)
  const ofOpenNodes = counted.filter((reason) => !/untolerated taint|unschedulable/.test(reason))
  const reported =
    ofOpenNodes.length > 0 ? ofOpenNodes : counted.filter((reason) => Number.parseInt(reason, 10) > lostNodes)
  return reported.map((reason) => reason.replace(/^\d+ /, '')).sort(compareText)
}

export function causeOf(workload: Workload, [problem]: readonly Problem[], lostNodes: number): string {
  const { allPods } = workload
  if (problem?.code === 'pending') {
    const reasons = reasonsIn(problem.message, lostNodes)
    return reasons.length > 0 ? `${CAUSES.pending}: ${reasons.join(', ')}` : CAUSES.pending
  }
  if (problem && problem.code !== 'standstill' && problem.code !== 'cannot-start') return CAUSES[problem.code]
  if (allPods.some((pod) => !pod.terminating && pod.node?.alive === false))
    return 'its pod is never evicted from the dead node'
  if (allPods.some(isStuckTerminating)) return 'its pod stays Terminating on the dead node'
  return CAUSES[problem?.code ?? 'standstill']
}

export function causeOfHang({ refusals, finalizers }: Drain, pod: Pod): string {
  const holding = finalizers.get(pod)
  if (holding) return `nothing removes its pod's ${describeFinalizers(holding)}`
  const refusal = refusals.get(pod)
  if (!refusal) return 'its pod stays Terminating on a dead node'
  const budgets = refusal.budgets.map(({ metadata }) => keyOf(metadata))
  return budgets.length > 0 ? `budget ${budgets.join(' and ')} blocks the drain` : refusal.reason
}

export const TEMPORARY_OUTAGE = 'for a while it has no pod serving'

/** The causes for findings about a workload that recovers. */
export const TEMPORARY_CAUSES: Partial<Record<FindingCode, string>> = {
  outage: TEMPORARY_OUTAGE,
  budget: 'it falls below its budget',
  degraded: 'for a while it is short of serving pods',
  preemption: 'its pod is preempted',
}
