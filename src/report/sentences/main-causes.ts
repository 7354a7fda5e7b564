// The line under the headline of a run, which says in short why it goes wrong.
import { distinct } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { DrainResult, Problem, QueueResult, SimulationResult, WorkloadResult } from '../../questions/results.js'
import { isFinding } from '../../questions/workload-results.js'
import { quiet, type Span, strong } from '../document/model.js'
import { groupsOf } from '../groups.js'
import { withSiblings } from './names.js'
import { mainCause } from './problems.js'
import { describeAwaited, describeFragmentation, describeShort, describeStart, someJobs } from './queues.js'
import { laterProblemOf } from './workload.js'

const MAX_CAUSES = 2
const LONGEST_CAUSE = 170

interface Caused {
  readonly subject: string
  readonly cause: string
  /** Equal for causes that differ only in their names and numbers. */
  readonly kind: string
}

function shortened(text: string): string {
  const [first = ''] = text.split(/(?<=\.) (?=[A-Z])/)
  if (first.length <= LONGEST_CAUSE) return first.replace(/\.$/, '')
  return `${first.slice(0, LONGEST_CAUSE).replace(/\W*\s\S*$/, '')} [...]`
}

function caused(subject: string, cause: string): Caused {
  const kind = cause.replace(/\S*[\d/=]\S*/g, '')
  return { subject, cause: shortened(cause), kind }
}

/** The problem that the others follow from. A standstill is the cause only where there is no other. */
function firstProblemOf({ problems }: WorkloadResult): Problem | undefined {
  return problems.find(({ code }) => code !== 'standstill' && code !== 'cannot-tell') ?? problems[0]
}

/** "queue team-a is 4 nvidia.com/gpu short; it starts in 1h30m, when job ml/sweep ends" */
function describeTurn(workload: WorkloadResult, queue: QueueResult, { message }: Problem): string {
  const [short, start] = [describeShort(queue), describeStart(workload)]
  const lack = short ? `queue ${queue.name} is ${short}` : shortened(message).replace(/^(?=waits |can never )/, 'it ')
  const cause = queue.preemptedBy ? `${someJobs(queue.preemptedBy, 40)} preempts it` : lack
  return start ? `${cause}; it ${start}${describeAwaited(workload, 40)}` : cause
}

function ofWorkload(workload: WorkloadResult): Caused[] {
  const problem = isFinding(workload) ? firstProblemOf(workload) : laterProblemOf(workload)
  if (!problem) return []
  const { queue } = workload
  if (queue?.fragmented) return [caused(keyOf(workload), describeFragmentation(queue.fragmented))]
  if (queue?.waits) return [caused(keyOf(workload), describeTurn(workload, queue, problem))]
  const onNodes = problem.code === 'pending' ? mainCause(problem.causes) : undefined
  return [caused(keyOf(workload), onNodes ?? problem.message)]
}

function ofDrain({ node, stuck: [first] }: DrainResult): Caused[] {
  return first ? [caused(`drain of ${node}`, first.reason)] : []
}

/** "Cause: less than 2 cpu free (shop/web and 3 like it).", for the one or two most common causes. */
export function describeMainCauses({ workloads, drains }: SimulationResult, label = 'Cause'): Span[] {
  const byKind = (all: readonly Caused[]) => groupsOf(all, ({ kind }) => kind).sort((a, b) => b.length - a.length)
  const groups = [...byKind(drains.flatMap(ofDrain)).slice(0, 1), ...byKind(workloads.flatMap(ofWorkload))]
  const isAlone = distinct(groups.flat().map(({ subject }) => subject)).length === 1
  return groups
    .slice(0, MAX_CAUSES)
    .flatMap(([{ subject, cause }, ...alike], position) => [
      strong(position === 0 ? `${label}:` : ' Also:'),
      { text: ` ${cause}` },
      ...(isAlone ? [] : [quiet(` (${withSiblings(subject, alike.length)})`)]),
      { text: '.' },
    ])
}
