// The text and Markdown reports of `plan` and `simulate`.
import type { Answer, PlanAnswer } from '../questions/answer.js'
import type { DrainResult, Fix, SimulationResult, TimelineEvent, WorkloadResult } from '../questions/results.js'
import type { Report } from './document/model.js'
import { changeSections, clusterLine } from './parts/changes.js'
import { runConcernSections } from './parts/concerns.js'
import { drainTable, hungDrainSections } from './parts/drains.js'
import { luckSection } from './parts/luck.js'
import { noteBlocks } from './parts/notes.js'
import { placementSections } from './parts/placements.js'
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

export function planReport({ result, clusterFiles, ownersOfDisrupted }: PlanAnswer): Report {
  const workloads = worstFirst(result.workloads)
  const verdict = planVerdict(result)
  return {
    verdict,
    blocks: [
      ...runConcernSections(result, verdict),
      clusterLine(result.cluster, clusterFiles),
      ...workloadTable(workloads),
      ...problemSections(workloads),
      ...changeSections(result.changes),
      ...luckSection(result.luck),
      ...preemptionSection(result, ownersOfDisrupted()),
      ...placementSections(result.pods),
      ...alreadyShortSection(result.alreadyShort),
      ...noteBlocks(result),
    ],
    closing: workloadSummary(result, 'will run as asked'),
  }
}

export function simulateReport({ result }: Answer<SimulationResult>): Report {
  const workloads = worstFirst(result.workloads)
  const verdict = simulateVerdict(result)
  return {
    verdict,
    blocks: [
      ...runConcernSections(result, verdict),
      ...drainTable(result.drains),
      ...workloadTable(workloads, { withServing: true }),
      ...hungDrainSections(result.drains),
      ...problemSections(workloads.map(withoutFixesOf(result.drains))),
      ...luckSection(result.luck),
      ...timelineSection(eventsToShow(result)),
      ...alreadyShortSection(result.alreadyShort),
      ...noteBlocks(result),
    ],
    closing: result.drains.every(({ completed }) => completed)
      ? workloadSummary(result, 'will end up running as asked')
      : undefined,
  }
}
