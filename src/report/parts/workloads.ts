import type { Location, WorkloadResult } from '../../questions/results.js'
import { firstOf, tableOf } from '../document/bounded.js'
import { type Block, folded, type Line, paragraph, quiet, type Section, strong } from '../document/model.js'
import { placeOf, workloadLabel } from '../sentences/names.js'
import { describeProblem } from '../sentences/problems.js'
import { describeShortTime, describeZones, outcomeOf } from '../sentences/workload.js'
import { causeTable } from './causes.js'
import { fixBlocks } from './fixes.js'

const MOST_ROWS = 30
const MOST_EXPLAINED = 10
const MOST_UNFOLDED = 3
const MOST_PROBLEMS = 3
const MOST_CAUSES = 6

export function titled(name: string, location: Location = {}): Line {
  const place = placeOf(location)
  return place ? [strong(name), quiet(` (${place})`)] : strong(name)
}

/** Lower comes first: findings, doubts, what was asked for, what had a dip, and the rest. */
function urgency({ verdict, preexisting, change, shortFor }: WorkloadResult): number {
  if (verdict !== 'ok') return preexisting ? 4 : verdict === 'unknown' ? 1 : 0
  return change !== 'affected' && change !== 'unchanged' ? 2 : shortFor ? 3 : 5
}

export function worstFirst(workloads: readonly WorkloadResult[]): WorkloadResult[] {
  return workloads.toSorted((a, b) => urgency(a) - urgency(b))
}

export function workloadTable(workloads: readonly WorkloadResult[], { withServing = false } = {}): Block[] {
  const zones = [...new Set(workloads.flatMap((workload) => Object.keys(workload.zones)))]
  const serving = {
    'FEWEST SERVING': (each: WorkloadResult) => `${each.fewestServing}`,
    'SHORT FOR': describeShortTime,
  }
  return tableOf(workloads, {
    most: MOST_ROWS,
    noun: 'workload',
    columns: {
      WORKLOAD: workloadLabel,
      PODS: ({ placed, desired }) => `${placed}/${desired}`,
      ZONES: (workload) => describeZones(workload.zones, zones),
      ...(withServing && serving),
      RESULT: outcomeOf,
    },
  })
}

function problemBlocks(workload: WorkloadResult): Block[] {
  const { problems, rollout, change, fewestServing, desired } = workload
  const standstill = problems.find(({ code }) => code === 'standstill')
  const others = problems.filter((problem) => problem !== standstill)
  // A standstill follows from the first problem, so the two are told together.
  const told = firstOf(others.length > 0 ? others : problems, MOST_PROBLEMS, 'problem', (problem, position) => {
    const text = describeProblem(problem, workload)
    const sequel = position === 0 && problem !== standstill ? standstill?.message : undefined
    const both = sequel && (/^[a-z]/.test(sequel) ? `${text.slice(0, -1)}, and ${sequel}` : `${text} ${sequel}`)
    return [paragraph(both ?? text), ...causeTable(problem.causes ?? [], MOST_CAUSES)]
  })
  const isUpdating = rollout === 'stalled' && change === 'changed'
  return isUpdating ? [...told, paragraph(`At worst, ${fewestServing} of ${desired} serve.`)] : told
}

export function troubleSection(workload: WorkloadResult, position: number): Section {
  return {
    type: 'section',
    title: titled(workloadLabel(workload), workload),
    blocks: [...problemBlocks(workload), ...fixBlocks(workload)],
    folded: position >= MOST_UNFOLDED,
  }
}

export function troubleSections(workloads: readonly WorkloadResult[]): Block[] {
  const troubled = workloads.filter(({ verdict }) => verdict !== 'ok')
  return firstOf(troubled, MOST_EXPLAINED, 'explanation', troubleSection)
}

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
