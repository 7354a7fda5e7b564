// The text and Markdown reports of `plan` and `simulate`.

import type { Answer, PlanAnswer } from '../questions/answer.js'
import { isStuck } from '../questions/maintenance/drains.js'
import type { DrainResult, Fix, SimulationResult, TimelineEvent, WorkloadResult } from '../questions/results.js'
import { atMost } from './document/bounded.js'
import type { Block, Report } from './document/model.js'
import { fullestThatFits, TWO_SCREENS } from './document/screens.js'
import { narrowOrWide } from './document/views.js'
import { mainCauseBlocks } from './parts/causes.js'
import { changeSections, clusterLine, describeCounts, describeRequests, objectSection } from './parts/changes.js'
import { runConcernSections } from './parts/concerns.js'
import { alreadyShortInShort, digest, eventsInShort, preemptionsInShort } from './parts/digest.js'
import { drainTable, hungDrainSections } from './parts/drains.js'
import { driftSections } from './parts/drift.js'
import { luckSection } from './parts/luck.js'
import { maintenanceSections } from './parts/maintenance.js'
import { nodeChangeSection } from './parts/node-change.js'
import { noteBlocks } from './parts/notes.js'
import { placementSections, placementsInShort } from './parts/placements.js'
import { preemptionSection } from './parts/preemptions.js'
import { timelineSection } from './parts/timeline.js'
import { alreadyShortSection, problemSections, workloadTable, worstFirst } from './parts/workloads.js'
import { planVerdict, simulateVerdict, workloadSummary } from './sentences/verdicts.js'

/** Removes a workload's fixes that are already shown for a drain. A drain often hangs on the workload's Pending pod. */
function withoutFixesOf(drains: readonly DrainResult[]): (workload: WorkloadResult) => WorkloadResult {
  const changeOf = ({ patches, actions }: Fix) => JSON.stringify([patches, actions])
  const drainWith = (fix: Fix) => drains.find(({ fixes }) => fixes.some((each) => changeOf(each) === changeOf(fix)))
  return (workload) => {
    const drain = workload.fixes.map(drainWith).find(Boolean)
    if (!drain) return workload
    const fixes = workload.fixes.filter((fix) => drainWith(fix) !== drain)
    return { ...workload, fixes, noFix: `For fixes, see the drain of ${drain.node}${fixes.length > 0 ? ' too' : ''}.` }
  }
}

/** The events to show: all but those that say that a pod which was already Pending still is. */
function eventsToShow({ events, alreadyShort }: SimulationResult): TimelineEvent[] {
  const stuck = new Set(alreadyShort.flatMap(({ problems }) => problems.flatMap(({ pods = [] }) => pods)))
  return events.filter(({ type, pod = '' }) => type !== 'Unschedulable' || !stuck.has(pod))
}

/** How much plain text shows of each part. `details` are the sections that tell of no problem. */
interface Limits {
  readonly rows: number
  readonly explanations: number
  readonly concerns: number
  readonly notes: number
  readonly details: 'all' | 'some' | 'none'
  readonly briefFixes?: boolean
}

const ROOMY: Limits = { rows: 30, explanations: 10, concerns: 10, notes: 6, details: 'all' }

/** The details give way first, and the explanations last. */
const TIGHTER: readonly Limits[] = [
  { rows: 12, explanations: 10, concerns: 5, notes: 6, details: 'some' },
  { rows: 8, explanations: 3, concerns: 3, notes: 4, details: 'none' },
  { rows: 6, explanations: 2, concerns: 2, notes: 3, details: 'none' },
  { rows: 6, explanations: 1, concerns: 2, notes: 3, details: 'none' },
  { rows: 3, explanations: 1, concerns: 1, notes: 2, details: 'none' },
  { rows: 2, explanations: 1, concerns: 1, notes: 1, details: 'none' },
  { rows: 2, explanations: 1, concerns: 1, notes: 1, details: 'none', briefFixes: true },
]

/** Whether the cluster is so small that its report is never cut to fit two screens. Queued jobs have no pods to count. */
export function isSmall({ cluster, workloads, alreadyShort }: SimulationResult): boolean {
  const queued = [...workloads, ...alreadyShort].filter(({ queue }) => queue?.waits)
  return cluster.nodes <= 20 && cluster.pods <= 200 && queued.length <= 3
}

/** A report whose plain text is the fullest that fits the room. `-o wide` and Markdown have the roomy form. */
function fitted(
  result: SimulationResult,
  frame: Omit<Report, 'blocks'>,
  bodyOf: (limits: Limits) => Block[],
  room: number,
): Report {
  const causes = mainCauseBlocks(result)
  const roomy = bodyOf(ROOMY)
  const withBody = (body: readonly Block[]) => ({ ...frame, blocks: [...causes, ...body] })
  const tighter = TIGHTER.map((limits) => () => withBody(narrowOrWide(bodyOf(limits), roomy)))
  return fullestThatFits([() => withBody(roomy), ...(isSmall(result) ? [] : tighter)], room)
}

/** Where not all can be explained, those that have a fix come first. */
function fixableFirst(workloads: readonly WorkloadResult[], limits: Limits): readonly WorkloadResult[] {
  if (limits.explanations === ROOMY.explanations) return workloads
  return workloads.toSorted((a, b) => Number(b.fixes.length > 0) - Number(a.fixes.length > 0))
}

function explanations(workloads: readonly WorkloadResult[], limits: Limits): Block[] {
  const most = atMost(limits.explanations, ROOMY.explanations)
  return problemSections(fixableFirst(workloads, limits), most, limits.briefFixes)
}

function nodeSection({ nodeChange }: SimulationResult, { rows }: Limits): Block[] {
  return nodeChangeSection(nodeChange, rows > 3 ? Math.min(8, rows / 2) : 0)
}

function planDetails({ result, ownersOfDisrupted }: PlanAnswer, { details }: Limits): Block[] {
  const { changes, pods, events, alreadyShort } = result
  if (details === 'all') {
    return [
      ...preemptionSection(result, ownersOfDisrupted()),
      ...changeSections(changes),
      ...placementSections(pods),
      ...alreadyShortSection(alreadyShort),
    ]
  }
  return [
    ...(details === 'some' ? objectSection(changes, 5) : []),
    ...digest({
      Preempted: preemptionsInShort(events, ownersOfDisrupted()),
      Changes: details === 'some' ? undefined : describeCounts(changes),
      Requests: describeRequests(changes),
      Placed: placementsInShort(pods),
      'Already in trouble': alreadyShortInShort(alreadyShort),
    }),
  ]
}

export function planReport(answer: PlanAnswer, room = TWO_SCREENS): Report {
  const { result, clusterFiles } = answer
  const workloads = worstFirst(result.workloads)
  const verdict = planVerdict(result)
  const bodyOf = (limits: Limits) => [
    ...runConcernSections(result, verdict, limits.concerns),
    clusterLine(result.cluster, clusterFiles),
    ...workloadTable(workloads, { most: limits.rows }),
    ...driftSections(result, Math.ceil(limits.rows / 2)),
    ...nodeSection(result, limits),
    ...explanations(workloads, limits),
    ...luckSection(result.luck, limits.rows),
    ...planDetails(answer, limits),
    ...noteBlocks(result, workloads, limits.notes),
  ]
  return fitted(result, { verdict, closing: workloadSummary(result, 'will run as asked') }, bodyOf, room)
}

function simulateDetails(
  events: readonly TimelineEvent[],
  { alreadyShort }: SimulationResult,
  { details }: Limits,
): Block[] {
  if (details === 'all') return [...timelineSection(events), ...alreadyShortSection(alreadyShort)]
  return [
    ...(details === 'some' ? timelineSection(events, 12) : []),
    ...digest({
      Timeline: details === 'some' ? undefined : eventsInShort(events),
      'Already in trouble': alreadyShortInShort(alreadyShort),
    }),
  ]
}

export function simulateReport({ result }: Answer<SimulationResult>): Report {
  const { drains } = result
  const workloads = worstFirst(result.workloads)
  const explained = workloads.map(withoutFixesOf(drains))
  const events = eventsToShow(result)
  const verdict = simulateVerdict(result)
  const hasHung = drains.some(isStuck)
  const bodyOf = (limits: Limits) => [
    ...runConcernSections(result, verdict, limits.concerns),
    ...maintenanceSections(result, limits.concerns),
    ...drainTable(result, Math.ceil(limits.rows / 2)),
    ...workloadTable(workloads, { withServing: true, isCutOff: result.until !== undefined, most: limits.rows }),
    ...driftSections(result, Math.ceil(limits.rows / 2)),
    ...nodeSection(result, limits),
    ...hungDrainSections(drains, limits.explanations, Math.ceil(limits.rows / 2)),
    // A hung drain has the first claim on the room for explanations.
    ...explanations(explained, {
      ...limits,
      explanations: limits.explanations - Number(hasHung && limits.details === 'none'),
    }),
    ...luckSection(result.luck, limits.rows),
    ...simulateDetails(events, result, limits),
    ...noteBlocks(result, workloads, limits.notes),
  ]
  const closing = hasHung ? undefined : workloadSummary(result, 'will end up running as asked')
  return fitted(result, { verdict, closing }, bodyOf, TWO_SCREENS)
}
