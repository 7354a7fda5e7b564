import type { Run } from '../questions/simulate.js'
import type { Report } from './document/model.js'
import { drainTable, hungDrainSections } from './parts/drains.js'
import { luckSection } from './parts/luck.js'
import { noteBlocks } from './parts/notes.js'
import { placementSections } from './parts/placements.js'
import { type Owners, preemptionSection } from './parts/preemptions.js'
import { timelineSection } from './parts/timeline.js'
import { alreadyShortSection, troubleSections, workloadTable, worstFirst } from './parts/workloads.js'
import { planVerdict, simulateVerdict, tally } from './sentences/verdicts.js'

function ownersOfDisrupted({ pods, workloads }: Run['sim']): Owners {
  return new Map(pods.disrupted.map(({ pod }) => [pod.key, workloads.ownerOf(pod).root.title]))
}

export function planReport({ result, sim }: Run): Report {
  const workloads = worstFirst(result.workloads)
  return {
    verdict: planVerdict(result),
    blocks: [
      ...workloadTable(workloads),
      ...troubleSections(workloads),
      ...luckSection(result.luck),
      ...preemptionSection(result, ownersOfDisrupted(sim)),
      ...placementSections(result.pods),
      ...alreadyShortSection(result.alreadyShort),
      ...noteBlocks(result.notes),
    ],
    closing: tally(result, 'will run as asked'),
  }
}

export function simulateReport({ result }: Pick<Run, 'result'>): Report {
  const workloads = worstFirst(result.workloads)
  return {
    verdict: simulateVerdict(result),
    blocks: [
      ...drainTable(result.drains),
      ...workloadTable(workloads, { withServing: true }),
      ...hungDrainSections(result.drains),
      ...troubleSections(workloads),
      ...luckSection(result.luck),
      ...timelineSection(result.events),
      ...alreadyShortSection(result.alreadyShort),
      ...noteBlocks(result.notes),
    ],
    closing: result.drains.every(({ completed }) => completed)
      ? tally(result, 'will end up running as asked')
      : undefined,
  }
}
