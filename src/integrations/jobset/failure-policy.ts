import { sumOf } from '../../kube/collections.js'
import type { FailureRule, JobSetObject, JobSetSpec } from './objects.js'

/** A Job that has failed, by its replicated job and the reason in its condition. */
export interface Failure {
  readonly replicatedJob: string
  readonly reason: string
}

/** What a JobSet does about a failed Job. */
export interface Response<F extends Failure> {
  readonly failure: F
  /** What is made again. Absent if the JobSet fails. */
  readonly restart?: { readonly isOfAll: boolean; readonly counts: boolean }
  /** Why the JobSet fails. */
  readonly reason?: string
  /** Whether a rule was passed over that matches by the Job's message, which is not known. */
  readonly isUnsure: boolean
}

const isCounted = (action = '') => !action.endsWith('AndIgnoreMaxRestarts')

/** How many restarts of a stored JobSet have counted towards `maxRestarts`. Early releases only record their total. */
export function countedRestartsOf({ spec, status = {} }: JobSetObject): number {
  const doAllCount = spec?.failurePolicy?.rules?.every(({ action }) => isCounted(action)) ?? true
  const ofSet = status.restartsCountTowardsMax ?? (doAllCount ? (status.restarts ?? 0) : 0)
  const ofJobs = status.replicatedJobsStatus?.flatMap((each) => each.jobRestartsCountTowardsMax ?? []) ?? []
  return ofSet + sumOf(ofJobs, (count) => count)
}

function matches({ onJobFailureReasons = [], targetReplicatedJobs = [] }: FailureRule, failure: Failure): boolean {
  const allows = (list: readonly string[], value: string) => list.length === 0 || list.includes(value)
  return allows(onJobFailureReasons, failure.reason) && allows(targetReplicatedJobs, failure.replicatedJob)
}

/** The first rule that any failure matches decides. `counted` is the number of restarts that have counted so far. */
export function respondTo<F extends Failure>(
  failures: readonly [F, ...F[]],
  policy: JobSetSpec['failurePolicy'],
  counted: number,
): Response<F> {
  if (!policy) return { failure: failures[0], reason: 'it has no failurePolicy', isUnsure: false }
  const { maxRestarts = 0, rules = [] } = policy
  const matching = rules.filter((rule) => failures.some((each) => matches(rule, each)))
  const rule = matching.find(({ onJobFailureMessagePatterns = [] }) => onJobFailureMessagePatterns.length === 0)
  const failure = (rule && failures.find((each) => matches(rule, each))) ?? failures[0]
  const isUnsure = matching[0] !== rule
  const action = rule?.action ?? 'RestartJobSet'
  if (action === 'FailJobSet') return { failure, isUnsure, reason: 'a rule of its failurePolicy says so' }
  const counts = isCounted(action)
  if (counts && counted >= maxRestarts)
    return { failure, isUnsure, reason: `it has reached maxRestarts ${maxRestarts}` }
  return { failure, isUnsure, restart: { isOfAll: action.startsWith('RestartJobSet'), counts } }
}
