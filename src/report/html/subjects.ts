import { groupBy } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { CauseGroup, Concern, DrainResult, Fix, Note, Verdict, WorkloadResult } from '../../questions/results.js'
import type { Span } from '../document/model.js'
import { drainOutcome } from '../parts/drains.js'
import { furtherActions } from '../parts/fixes.js'
import { plainNotes } from '../parts/notes.js'
import { describeConcern, isPassing } from '../sentences/concerns.js'
import { agreeing, placeOf, sentence, someOf } from '../sentences/names.js'
import { describeCauses, describeProblem } from '../sentences/problems.js'
import { describeShortTime, outcomeOf } from '../sentences/workload.js'
import type { Atlas } from './atlas.js'
import type { Block, Finding, Remedy, Report, Subject, Tone } from './report.js'

// What the pages of the different questions have in common.

export const NO_DETAILS = { facts: [], findings: [], remedies: [], marks: [] } satisfies Partial<Subject>

export function outcomeFrom({ text, tone = 'quiet' }: Span): Pick<Subject, 'outcome' | 'tone'> {
  return { outcome: text, tone }
}

export function nodesFigure(value: number) {
  return { value, label: agreeing(value, 'node', 'nodes') }
}

export function titleOf({ kind, namespace, name }: WorkloadResult): string {
  return `${kind} ${namespace}/${name}`
}

export function blocksOf(groups: readonly CauseGroup[] | undefined, atlas: Atlas): Block[] {
  return (groups ?? []).map((group) => ({
    nodes: atlas.nodes(group.nodes),
    causes: describeCauses(group),
    first: group.nodes[0],
  }))
}

export function remediesOf({ fixes = [], noFix }: { fixes?: readonly Fix[]; noFix?: string }) {
  const remedies = fixes.map(
    (fix): Remedy => ({
      summary: fix.summary,
      tried: fix.tried,
      patches: fix.patches.map((patch) => ({
        target: `${patch.kind} ${keyOf(patch)}, in ${placeOf(patch) ?? 'the cluster'}`,
        diff: patch.diff,
      })),
      actions: furtherActions(fix),
      givesUp: fix.givesUp,
    }),
  )
  return { remedies, noFix }
}

export function workloadFindings(workload: WorkloadResult, atlas: Atlas): Finding[] {
  return workload.problems.map((problem) => ({
    message: describeProblem(problem, workload),
    blocks: blocksOf(problem.causes, atlas),
  }))
}

export function drainFindings({ stuck }: DrainResult): Finding[] {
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

export function workloadSubject(workload: WorkloadResult, group: string, atlas: Atlas): Subject {
  return {
    group,
    kind: workload.kind,
    name: keyOf(workload),
    ...outcomeFrom(outcomeOf(workload)),
    tally: `${workload.placed}/${workload.desired}`,
    location: placeOf(workload),
    facts: workloadFacts(workload),
    findings: workloadFindings(workload, atlas),
    ...remediesOf(workload),
    workload: atlas.workload(titleOf(workload)),
    marks: [],
  }
}

export function alreadyShortSubjects(workloads: readonly WorkloadResult[], atlas: Atlas): Subject[] {
  return workloads.map((workload) => workloadSubject(workload, 'Already in trouble', atlas))
}

export function drainSubject(drain: DrainResult, atlas: Atlas): Subject {
  const { node, flags } = drain
  return {
    group: 'Drains',
    kind: 'Drain',
    name: node,
    ...outcomeFrom(drainOutcome(drain)),
    facts: flags.length > 0 ? [['kubectl needs', flags.join(' ')]] : [],
    findings: drainFindings(drain),
    ...remediesOf(drain),
    marks: [{ kind: 'lost', label: 'drained', nodes: atlas.nodes([node]) }],
  }
}

/** The findings that no subject tells of, all that were allowed, and every doubt. */
export function concernsAndNotes(result: Verdict & { notes: Note[] }): Pick<Report, 'concerns' | 'notes'> {
  const toned = (tone: Tone) => (concern: Concern) => ({
    tone: concern.allowed ? 'quiet' : tone,
    text: describeConcern(concern),
  })
  const findings = result.findings.filter((finding) => finding.allowed || isPassing(finding))
  return { concerns: [...result.doubts.map(toned('unsure')), ...findings.map(toned('bad'))], notes: plainNotes(result) }
}
