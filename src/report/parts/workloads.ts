// The report's table of workloads, and a section for each that has a problem.
import { distinct } from '../../kube/collections.js'
import type { Location, WorkloadResult } from '../../questions/results.js'
import { isFinding } from '../../questions/workload-results.js'
import { firstOf, tableOf } from '../document/bounded.js'
import { type Block, folded, type Line, paragraph, quiet, strong } from '../document/model.js'
import { groupsOf } from '../groups.js'
import { describeLocation, followedBy, withSiblings, workloadLabel } from '../sentences/names.js'
import { describeProblem } from '../sentences/problems.js'
import { describeShortTime, describeWorstMoment, describeZones, hasOutage, outcomeOf } from '../sentences/workload.js'
import { causeTable } from './causes.js'
import { fixBlocks } from './fixes.js'

const MOST_ROWS = 30
const MOST_EXPLAINED = 10
const MOST_UNFOLDED = 3
const MOST_PROBLEMS = 3
const MOST_CAUSES = 6

/** A section's title: a name, and where the object was written. */
export function titled(name: string, location: Location = {}): Line {
  const place = describeLocation(location)
  return place ? [strong(name), quiet(` (${place})`)] : strong(name)
}

/**
 * The sort order of workloads: findings, doubts, outages, applied changes, brief shortages, earlier problems, the rest.
 */
function urgency(workload: WorkloadResult): number {
  const { verdict, preexisting, change, shortFor } = workload
  if (verdict !== 'ok') return preexisting ? 5 : verdict === 'unknown' ? 1 : 0
  if (hasOutage(workload)) return 2
  return change !== 'affected' && change !== 'unchanged' ? 3 : shortFor ? 4 : 6
}

export function worstFirst(workloads: readonly WorkloadResult[]): WorkloadResult[] {
  return workloads.toSorted((a, b) => urgency(a) - urgency(b))
}

function podCount({ perNode, placed, desired, verdict }: WorkloadResult): string {
  if (verdict === 'refused' && desired === 0) return '-'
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
    most: MOST_ROWS,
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
  const blocks = firstOf(others.length > 0 ? others : problems, MOST_PROBLEMS, 'problem', (problem, position) => {
    const text = describeProblem(problem, workload)
    // A standstill follows from the first problem, so the two share a paragraph.
    const consequence = position === 0 && problem !== standstill ? standstill?.message : undefined
    return [
      paragraph(consequence ? followedBy(text, consequence) : text),
      ...causeTable(problem.causes ?? [], MOST_CAUSES),
    ]
  })
  return rollout === 'stalled' && change === 'changed' ? [...blocks, paragraph(describeWorstMoment(workload))] : blocks
}

/** A key that is equal for workloads whose pods were lost in the same way, which are explained once. */
function groupKey(workload: WorkloadResult): unknown {
  const [problem] = workload.problems
  return problem?.code === 'lost' && workload.fixes.length === 0 ? problem.message : workload
}

/** Whether a workload's only problem is its PodGroup's, whose section already has the fixes for both. */
function isExplainedByPodGroup(workload: WorkloadResult, groups: readonly WorkloadResult[]): boolean {
  const [{ code, pods: [pod] = [] } = {}, other] = workload.problems
  if (workload.kind === 'PodGroup' || code !== 'gang' || pod === undefined || other) return false
  const group = groups.find(({ problems }) => problems.some(({ pods }) => pods?.includes(pod)))
  return group !== undefined && (group.fixes.length > 0 || workload.fixes.length === 0)
}

export function problemSections(workloads: readonly WorkloadResult[], most = MOST_EXPLAINED): Block[] {
  const groups = workloads.filter(({ kind }) => kind === 'PodGroup')
  const withProblems = workloads.filter(
    (workload) =>
      (isFinding(workload) || workload.preexisting || workload.problems.length > 0) &&
      !isExplainedByPodGroup(workload, groups),
  )
  return firstOf(groupsOf(withProblems, groupKey), most, 'explanation', ([workload, ...alike], position) => ({
    type: 'section',
    title: titled(withSiblings(workloadLabel(workload), alike.length), workload),
    blocks: [...problemBlocks(workload), ...fixBlocks(workload)],
    folded: position >= MOST_UNFOLDED,
  }))
}

/** The table of workloads that lacked pods before the change. */
export function alreadyShortSection(workloads: readonly WorkloadResult[]): Block[] {
  const table = tableOf(workloads, {
    most: MOST_EXPLAINED,
    noun: 'workload',
    plain: true,
    columns: {
      WORKLOAD: workloadLabel,
      PODS: ({ placed, desired }) => `${placed}/${desired}`,
      RESULT: (workload) => outcomeOf({ ...workload, preexisting: false }).text,
    },
  })
  return folded([strong('Already in trouble'), quiet(' (no finding; stowage why explains a Pending pod)')], table)
}
