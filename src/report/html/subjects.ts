import { groupBy } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import type { CauseGroup, Concern, DrainResult, Fix, Note, Verdict, WorkloadResult } from '../../questions/results.js'
import type { Span } from '../document/model.js'
import { drainOutcome } from '../parts/drains.js'
import { furtherActions } from '../parts/fixes.js'
import { plainNotes } from '../parts/notes.js'
import { describeConcern, lacksOwnSection } from '../sentences/concerns.js'
import { byCount, describeLocation, sentence, someOf } from '../sentences/names.js'
import { describeCauses, describeProblem } from '../sentences/problems.js'
import { queueFacts } from '../sentences/queues.js'
import { describeShortTime, outcomeOf } from '../sentences/workload.js'
import type { MapIndex } from './map-index.js'
import type { BlockedGroup, Explanation, FixDetails, PageData, Subject, Tone } from './page-data.js'

// Turns workloads, drains and fixes into the page's data. The pages of all questions share these.

export const NO_DETAILS = { facts: [], findings: [], remedies: [], marks: [] } satisfies Partial<Subject>

export function outcomeFrom({ text, tone = 'quiet' }: Span): Pick<Subject, 'outcome' | 'tone'> {
  return { outcome: text, tone }
}

export function nodesFigure(value: number) {
  return { value, label: byCount(value, 'node', 'nodes') }
}

export function titleOf({ kind, namespace, name }: WorkloadResult): string {
  return `${kind} ${namespace}/${name}`
}

/** What the page says of the nodes that a group only counts, and that the map therefore cannot mark. */
function unnamedNodesOf({ moreNodes }: CauseGroup): BlockedGroup['causes'] {
  return moreNodes ? [{ cause: `the same on ${plural(moreNodes, 'more node')}, which the map does not mark` }] : []
}

export function blockedGroupsOf(groups: readonly CauseGroup[] | undefined, mapIndex: MapIndex): BlockedGroup[] {
  return (groups ?? []).map((group) => ({
    nodes: mapIndex.nodes(group.nodes),
    causes: [...describeCauses(group), ...unnamedNodesOf(group)],
    first: group.nodes[0],
  }))
}

export function fixesOf({ fixes = [], noFix }: { fixes?: readonly Fix[]; noFix?: string }) {
  const remedies = fixes.map(
    (fix): FixDetails => ({
      summary: fix.summary,
      tried: fix.tried,
      patches: fix.patches.map((patch) => ({
        target: `${patch.kind} ${keyOf(patch)}, in ${describeLocation(patch) ?? 'the cluster'}`,
        diff: patch.diff,
      })),
      actions: furtherActions(fix),
      givesUp: fix.givesUp,
    }),
  )
  return { remedies, noFix }
}

export function explainWorkload(workload: WorkloadResult, mapIndex: MapIndex): Explanation[] {
  return workload.problems.map((problem) => ({
    message: describeProblem(problem, workload),
    blocks: blockedGroupsOf(problem.causes, mapIndex),
  }))
}

export function explainDrain({ stuck }: DrainResult): Explanation[] {
  return [...groupBy(stuck, ({ reason }) => reason)].map(([reason, pods]) => ({
    about: someOf(pods.map(({ pod }) => pod)),
    message: sentence(reason),
    blocks: [],
  }))
}

function workloadFacts(workload: WorkloadResult): Subject['facts'] {
  const { placed, desired, pending, zones, change, fewestServing, shortFor } = workload
  const byZone = Object.entries(zones).map(([zone, count]) => `${count} in ${zone}`)
  const facts: Subject['facts'] = [
    ['Pods', `${placed} of ${desired} placed${pending > 0 ? `, ${pending} Pending` : ''}`],
  ]
  if (byZone.length > 0) facts.push(['Zones', someOf(byZone, 120)])
  if (change === 'new' || change === 'deleted' || shortFor === 0) return facts
  return [...facts, ['Serving', `${fewestServing} at the worst, short ${describeShortTime(workload)}`]]
}

export function workloadSubject(workload: WorkloadResult, group: string, mapIndex: MapIndex): Subject {
  return {
    group,
    kind: workload.kind,
    name: keyOf(workload),
    ...outcomeFrom(outcomeOf(workload)),
    tally: `${workload.placed}/${workload.desired}`,
    location: describeLocation(workload),
    facts: [...workloadFacts(workload), ...queueFacts(workload, true)],
    findings: explainWorkload(workload, mapIndex),
    ...fixesOf(workload),
    workload: mapIndex.workload(titleOf(workload)),
    marks: [],
  }
}

export function alreadyShortSubjects(workloads: readonly WorkloadResult[], mapIndex: MapIndex): Subject[] {
  return workloads.map((workload) => workloadSubject(workload, 'Already in trouble', mapIndex))
}

export function drainSubject(drain: DrainResult, mapIndex: MapIndex): Subject {
  const { node, flags } = drain
  return {
    group: 'Drains',
    kind: 'Drain',
    name: node,
    ...outcomeFrom(drainOutcome(drain)),
    facts: flags.length > 0 ? [['kubectl needs', flags.join(' ')]] : [],
    findings: explainDrain(drain),
    ...fixesOf(drain),
    marks: [{ kind: 'lost', label: 'drained', nodes: mapIndex.nodes([node]) }],
  }
}

/**
 * The page's notes, and its list of concerns: every doubt, and the findings that are allowed or that no subject shows.
 */
export function concernsAndNotes(
  result: Verdict & { notes: Note[] },
  warnings: readonly Concern[] = [],
): Pick<PageData, 'concerns' | 'notes'> {
  const toned = (tone: Tone) => (concern: Concern) => ({
    tone: concern.allowed ? 'quiet' : tone,
    text: describeConcern(concern),
  })
  const findings = result.findings.filter((finding) => finding.allowed || lacksOwnSection(finding))
  return {
    concerns: [...result.doubts.map(toned('unsure')), ...findings.map(toned('bad')), ...warnings.map(toned('unsure'))],
    notes: plainNotes(result),
  }
}
