import { eachAlone, type FixHint } from '../../../questions/fixes/fix-change.js'
import type { QueuedContext } from '../../../questions/fixes/trial-context.js'
import { priorityOf } from '../eligibility.js'
import { Kueue } from '../gate.js'
import { topologyHints } from '../topology/fixes.js'
import { otherFlavors, otherPriorities, otherQueues } from './job-changes.js'
import { queueRepairs } from './queue-repairs.js'
import { higherQuotas, policyChanges } from './quota-changes.js'

/** Changes to a job that waits for Kueue, or to its queues, after which it might be admitted. */
export function queueHints(queued: QueuedContext): FixHint[] {
  const { system, workload, owner, wait } = queued
  if (!(system instanceof Kueue)) return []
  const job = system.jobs.ofRoot(workload).find(({ isOver, reservation }) => !isOver && !reservation)
  if (!job) return []
  const { quotas } = system.admissions
  const diagnosis = quotas.diagnosisOf(job.key)
  const priorityHelps = diagnosis !== undefined && (diagnosis.demand.queue.mayPreempt || wait.line?.place !== 1)
  const ofJob = owner && [
    ...otherQueues(owner, job, (queue) => quotas.mightAdmit(queue, job.key)),
    ...otherPriorities(owner, job, priorityHelps),
    ...(diagnosis ? otherFlavors(queued, owner, diagnosis) : []),
  ]
  if (!diagnosis) return eachAlone([...(ofJob ?? []), ...queueRepairs(queued, job)])
  return [
    ...eachAlone([...(ofJob ?? []), ...policyChanges(queued, diagnosis, priorityOf(job))]),
    ...higherQuotas(queued, diagnosis, priorityOf(job)),
    ...topologyHints(queued, diagnosis.misfits),
  ]
}
