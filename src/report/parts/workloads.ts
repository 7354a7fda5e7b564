// The report's table of workloads, and a section for each that has a problem.
import { distinct } from '../../kube/collections.js'
import type { Location, WorkloadResult } from '../../questions/results.js'
import { isFinding } from '../../questions/workload-results.js'
import { describeFirst, tableOf } from '../document/bounded.js'
import { type Block, folded, type Line, paragraph, quiet, strong } from '../document/model.js'
import { groupsOf } from '../groups.js'
import { describeLocation, followedBy, withSiblings, workloadLabel } from '../sentences/names.js'
import { describeProblem } from '../sentences/problems.js'
import {
  describeShortTime,
  describeWorstMoment,
  describeZones,
  hasEndedAsHook,
  hasOutage,
  laterProblemOf,
  outcomeOf,
} from '../sentences/workload.js'
import { causeTable } from './causes.js'
import { fixBlocks } from './fixes.js'

const MAX_ROWS = 30
const MAX_EXPLAINED = 10
const MAX_UNFOLDED = 3
const MAX_PROBLEMS = 3
const MAX_CAUSES = 6

/** A section's title: a name, and where the object was written. */
export function titled(name: string, location: Location = {}): Line {
  const place = describeLocation(location)
  return place ? [strong(name), quiet(` (${place})`)] : strong(name)
}

/** The order in which workloads are listed. `shortage` is a time with too few pods, and `preexisting` an earlier problem. */
const URGENCY = { finding: 0, doubt: 1, outage: 2, changed: 3, shortage: 4, preexisting: 5, other: 6 }

function urgency(workload: WorkloadResult): number {
  const { verdict, preexisting, change, shortFor } = workload
  if (laterProblemOf(workload)) return URGENCY.finding
  if (verdict !== 'ok')
    return preexisting ? URGENCY.preexisting : verdict === 'unknown' ? URGENCY.doubt : URGENCY.finding
  if (hasOutage(workload)) return URGENCY.outage
  if (change !== 'affected' && change !== 'unchanged') return URGENCY.changed
  return shortFor ? URGENCY.shortage : URGENCY.other
}

export function worstFirst(workloads: readonly WorkloadResult[]): WorkloadResult[] {
  return workloads.toSorted((a, b) => urgency(a) - urgency(b))
}

function podCount(workload: WorkloadResult): string {
  const { perNode, placed, desired, verdict } = workload
  if ((verdict === 'refused' && desired === 0) || hasEndedAsHook(workload)) return '-'
  // A DaemonSet can have more pods than it wants, since its pod stays on a dead node.
  return `${perNode ? Math.min(placed, desired) : placed}/${desired}`
}

export function workloadTable(workloads: readonly WorkloadResult[], { withServing = false } = {}): Block[] {
  const zones = distinct(workloads.flatMap((workload) => Object.keys(workload.zones)))
  const serving = {
    'FEWEST SERVING': (each: WorkloadResult) => `${each.fewestServing}`,
    SHORT: describeShortTime,
  }
  return tableOf(workloads, {
    most: MAX_ROWS,
    noun: 'workload',
    columns: {
      WORKLOAD: workloadLabel,
      PODS: podCount,
      ZONES: (workload) => describeZones(workload.zones, zones),
      ...(withServing && serving),
      RESULT: outcomeOf,
    },
  })
}

function problemBlocks(workload: WorkloadResult): Block[] {
  const { problems, rollout, change } = workload
  const standstill = problems.find(({ code }) => code === 'standstill')
  const others = problems.filter((problem) => problem !== standstill)
  const blocks = describeFirst(others.length > 0 ? others : problems, MAX_PROBLEMS, 'problem', (problem, position) => {
    const text = describeProblem(problem, workload)
    // A standstill follows from the first problem, so the two share a paragraph.
    const consequence = position === 0 && problem !== standstill ? standstill?.message : undefined
    return [
      paragraph(consequence ? followedBy(text, consequence) : text),
      ...causeTable(problem.causes ?? [], MAX_CAUSES),
    ]
  })
  return rollout === 'stalled' && change === 'changed' ? [...blocks, paragraph(describeWorstMoment(workload))] : blocks
}

/** A key that is equal for workloads whose pods were lost, or would not come back, in the same way, which are explained once. */
function groupKey(workload: WorkloadResult): unknown {
  const [problem] = workload.problems
  if (problem?.when && !problem.causes) return problem.message
  return problem?.code === 'lost' && workload.fixes.length === 0 ? problem.message : workload
}

/** Whether a workload's only problem is its PodGroup's, whose section already has the fixes for both. */
function isExplainedByPodGroup(workload: WorkloadResult, podGroups: readonly WorkloadResult[]): boolean {
  const [problem, other] = workload.problems
  const pod = problem?.code === 'gang' && !other ? problem.pods?.[0] : undefined
  if (workload.kind === 'PodGroup' || pod === undefined) return false
  const group = podGroups.find(({ problems }) => problems.some(({ pods }) => pods?.includes(pod)))
  return group !== undefined && (group.fixes.length > 0 || workload.fixes.length === 0)
}

export function problemSections(workloads: readonly WorkloadResult[], most = MAX_EXPLAINED): Block[] {
  const podGroups = workloads.filter(({ kind }) => kind === 'PodGroup')
  const withProblems = workloads.filter(
    (workload) =>
      (isFinding(workload) || workload.preexisting || workload.problems.length > 0) &&
      !isExplainedByPodGroup(workload, podGroups),
  )
  return describeFirst(groupsOf(withProblems, groupKey), most, 'explanation', ([workload, ...alike], position) => ({
    type: 'section',
    title: titled(withSiblings(workloadLabel(workload), alike.length), workload),
    blocks: [...problemBlocks(workload), ...fixBlocks(workload)],
    folded: position >= MAX_UNFOLDED,
  }))
}

/** The table of workloads that lacked pods before the change. */
export function alreadyShortSection(workloads: readonly WorkloadResult[]): Block[] {
  const table = tableOf(workloads, {
    most: MAX_EXPLAINED,
    noun: 'workload',
    plain: true,
    columns: {
      WORKLOAD: workloadLabel,
      PODS: ({ placed, desired }) => `${placed}/${desired}`,
      // The section's title already says that the problem was there before.
      RESULT: (workload) => outcomeOf({ ...workload, preexisting: false }).text,
    },
  })
  return folded([strong('Already in trouble'), quiet(' (no finding; stowage why explains a Pending pod)')], table)
}
