import type { FindingCode } from '../kube/codes.js'
import { compareText, distinct, groupBy } from '../kube/collections.js'
import { keyOf } from '../kube/objects/meta.js'
import type { Drain } from '../simulation/controllers/drains.js'
import type { Simulation } from '../simulation/simulation.js'
import { Workload } from '../simulation/workloads/workload.js'
import { isStuckTerminating } from './dead-nodes.js'
import type { Problem, SurviveResult } from './results.js'
import type { Raised } from './verdict/verdict.js'

/** One thing that a trial broke. The cause names no pod or node, so that it reads the same in every trial. */
export interface TrialFailure {
  readonly workload: string
  readonly cause: string
}

// Describes what breaks in each trial of `survive`, and ranks the failures across trials.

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

export function failuresOfDrain({ workloads }: Simulation, { remaining, refusals }: Drain): TrialFailure[] {
  return remaining.map((pod) => {
    const budgets = refusals.get(pod)?.budgets.map(({ metadata }) => keyOf(metadata))
    const cause = budgets
      ? `budget ${budgets.join(' and ')} blocks the drain`
      : 'its pod stays Terminating on a dead node'
    return { workload: workloads.ownerOf(pod).root.title, cause }
  })
}

const TEMPORARY_CAUSES: Partial<Record<FindingCode, string>> = {
  outage: 'for a while it has no pod serving',
  budget: 'it falls below its budget',
  degraded: 'for a while it is short of serving pods',
  preemption: 'its pod is preempted',
}

/** The failure for a finding about a workload that recovers, such as an outage. */
export function temporaryFailure({ code, subject }: Raised<FindingCode>, short: readonly Workload[]): TrialFailure[] {
  const cause = TEMPORARY_CAUSES[code]
  return cause && subject instanceof Workload && !short.includes(subject) ? [{ workload: subject.title, cause }] : []
}

/** Groups failures by workload and cause. The failure that occurs in the most trials comes first. */
export function weakest(failures: readonly (TrialFailure & { readonly target: string })[]): SurviveResult['weakest'] {
  return [...groupBy(failures, ({ workload, cause }) => `${workload}\n${cause}`).values()]
    .map((alike) => {
      const { workload, cause } = alike[0] as TrialFailure
      return { workload, cause, targets: distinct(alike.map(({ target }) => target)) }
    })
    .sort(
      (a, b) =>
        b.targets.length - a.targets.length || compareText(a.workload, b.workload) || compareText(a.cause, b.cause),
    )
}
