// The report's table of workloads, and a section for each that has a problem.
import { distinct, groupBy } from '../../kube/collections.js'
import { plural } from '../../kube/wording.js'
import type { Location, WorkloadResult } from '../../questions/results.js'
import { isFinding } from '../../questions/workload-results.js'
import { describeFirst, type Most, tableOf } from '../document/bounded.js'
import { type Block, folded, type Line, paragraph, quiet, strong } from '../document/model.js'
import { narrowOrWide } from '../document/views.js'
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
import { briefFixBlocks, fixBlocks } from './fixes.js'
import { queueBlocks } from './queues.js'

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
  if ((verdict === 'refused' && desired === 0) || hasEndedAsHook(workload) || workload.completed) return '-'
  // A DaemonSet can have more pods than it wants, since its pod stays on a dead node.
  return `${perNode ? Math.min(placed, desired) : placed}/${desired}`
}

/** Whether the run leaves nothing to say of a workload: it is as it was, or a DaemonSet that follows its nodes. */
function isUneventful(workload: WorkloadResult): boolean {
  const { verdict, change, problems, perNode, serving, shortFor, newNodes } = workload
  if (workload.completed) return false
  if (verdict !== 'ok' || problems.length > 0 || (change !== 'unchanged' && change !== 'affected')) return false
  return perNode ? shortFor !== null && serving.at(-1)?.serving !== 0 : shortFor === 0 && !newNodes
}

/** How the line under a table counts the workloads that have no row. */
function categoryOf(workload: WorkloadResult): string {
  if (isUneventful(workload) && workload.change === 'unchanged') return 'unchanged'
  if (workload.verdict === 'unknown') return 'in doubt'
  if (workload.verdict !== 'ok' || laterProblemOf(workload)) return 'in trouble'
  if (workload.change === 'deleted') return 'deleted'
  return hasOutage(workload) ? 'running after an outage' : 'running as asked'
}

/** "... and 14 more workloads (2 in trouble, 12 unchanged); -o wide shows all" */
function countLine(rest: readonly WorkloadResult[], all: number): Block[] {
  if (rest.length === 0) return []
  const groups = [...groupBy(rest, categoryOf)]
  const counts = groups.map(([category, { length }]) => (groups.length > 1 ? `${length} ${category}` : category))
  const noun = rest.every(({ kind }) => kind === 'DaemonSet') ? 'DaemonSet' : 'workload'
  const subject = rest.length < all ? `... and ${plural(rest.length, `more ${noun}`)}` : plural(all, noun)
  return [paragraph(quiet(`${subject} (${counts.join(', ')}); -o wide shows ${all > MAX_ROWS ? 'more' : 'all'}`))]
}

/** The table of workloads, which come worst first. Plain text only counts those of which there is nothing to say. */
export function workloadTable(
  workloads: readonly WorkloadResult[],
  { withServing = false, isCutOff = false, most = MAX_ROWS } = {},
): Block[] {
  const zones = distinct(workloads.flatMap((workload) => Object.keys(workload.zones)))
  const serving = {
    'FEWEST SERVING': (each: WorkloadResult) => `${each.fewestServing}`,
    SHORT: (each: WorkloadResult) => (isCutOff && each.shortFor === null ? 'to the end' : describeShortTime(each)),
  }
  const rowsOf = (some: readonly WorkloadResult[]) =>
    tableOf(some, {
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
  const eventful = workloads.filter((workload) => !isUneventful(workload))
  // A count in place of a single row would save nothing.
  const shown = new Set((workloads.length - eventful.length > 1 ? eventful : workloads).slice(0, most))
  const rest = workloads.filter((workload) => !shown.has(workload))
  if (rest.length === 0) return rowsOf(workloads)
  return narrowOrWide([...rowsOf([...shown]), ...countLine(rest, workloads.length)], rowsOf(workloads))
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

export function problemSections(
  workloads: readonly WorkloadResult[],
  most: Most = MAX_EXPLAINED,
  isTight = false,
): Block[] {
  const podGroups = workloads.filter(({ kind }) => kind === 'PodGroup')
  const withProblems = workloads.filter(
    (workload) =>
      (isFinding(workload) || workload.preexisting || workload.problems.length > 0) &&
      !isExplainedByPodGroup(workload, podGroups),
  )
  return describeFirst(groupsOf(withProblems, groupKey), most, 'explanation', ([workload, ...alike], position) => ({
    type: 'section',
    title: titled(withSiblings(workloadLabel(workload), alike.length), workload),
    blocks: [...problemBlocks(workload), ...queueBlocks(workload), ...(isTight ? briefFixBlocks : fixBlocks)(workload)],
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
