// The brief form of each result, for scripts and AI agents: verdicts, causes and fixes, in a few kilobytes.
import { groupBy } from '../../kube/collections.js'
import type { ClustersResult } from '../clusters.js'
import type {
  BriefAlreadyShort,
  BriefClustersResult,
  BriefFitResult,
  BriefSimulationResult,
  BriefSurviveResult,
  BriefWhyResult,
} from '../results/brief.js'
import type {
  Concern,
  FitResult,
  SimulationResult,
  SurviveResult,
  Verdict,
  WhyResult,
  WorkloadResult,
} from '../results.js'
import { WORST_FIRST } from '../verdict/exit-code.js'
import { answerKeyOf } from '../why-groups.js'
import { isFinding } from '../workload-results.js'
import { fullestBrief, type Limits, shortened } from './shorten.js'

const MAX_CLUSTERS = 50

function firstThose<T>(items: readonly T[], comesFirst: (item: T) => boolean): T[] {
  return items.toSorted((a, b) => Number(comesFirst(b)) - Number(comesFirst(a)))
}

function countsOf(subjects: readonly { verdict: string }[]): Record<string, number> {
  return Object.fromEntries(
    [...groupBy(subjects, ({ verdict }) => verdict)].map(([verdict, { length }]) => [verdict, length]),
  )
}

/** The findings and doubts, led by one of each code that is not allowed, and how many to keep so that no such code is lost. */
function concernsOf({ findings, doubts }: Verdict, { others }: Limits) {
  const ordered = (concerns: readonly Concern[]) => {
    const open = concerns.filter(({ allowed }) => !allowed)
    const leading = new Set([...groupBy(open, ({ code }) => code).values()].map(([first]) => first))
    const all = firstThose(
      firstThose(concerns, ({ allowed }) => !allowed),
      (concern) => leading.has(concern),
    )
    return { all, most: Math.max(others, leading.size) }
  }
  const [found, doubted] = [ordered(findings), ordered(doubts)]
  return { lists: { findings: found.all, doubts: doubted.all }, most: { findings: found.most, doubts: doubted.most } }
}

/** Shortens a whole result. `subjects` names the lists that are its answer. */
export function briefOf<Brief extends object>(
  result: Verdict & Pick<WhyResult, 'notes'>,
  limits: Limits,
  subjects: Readonly<Record<string, number>>,
  leftOut?: Readonly<Record<string, number>>,
): Brief {
  const { lists, most } = concernsOf(result, limits)
  // A doubt is a note too, and need not be said twice.
  const doubted = new Set(result.doubts.map(({ message }) => message))
  const notes = result.notes.filter(({ message }) => !doubted.has(message))
  return shortened({ ...result, ...lists, notes }, limits, {
    most: { ...most, ...subjects },
    leftOut: { ...leftOut, notes: result.notes.length - notes.length },
  })
}

function inShort({ kind, namespace, name, desired, placed, preexisting }: WorkloadResult): BriefAlreadyShort {
  return { kind, namespace, name, desired, placed, preexisting }
}

/** What `why -o brief` prints. */
export function briefWhy(result: WhyResult): BriefWhyResult {
  const groups = groupBy(result.pods, answerKeyOf)
  const distinctPods = [...groups.values()].flatMap((alike) => {
    const pod = alike.find(({ sameAs }) => !sameAs) ?? alike[0]
    return pod ? [{ ...pod, morePods: alike.length - 1 || undefined }] : []
  })
  const pods = firstThose(distinctPods, ({ verdict }) => verdict !== 'fits')
  const whole = { ...result, counts: countsOf(result.pods), pods }
  return fullestBrief((limits) => briefOf(whole, limits, { pods: limits.subjects, nodeAnswers: limits.subjects }))
}

/** Sorts a run's result once, and returns its brief form under any limits. */
function briefsOfRun({
  changes,
  pods,
  events,
  ...result
}: SimulationResult): (limits: Limits) => BriefSimulationResult {
  const troubled = result.workloads.filter(({ verdict, problems }) => verdict !== 'ok' || problems.length > 0)
  const workloads = firstThose(
    firstThose(troubled, ({ fixes }) => fixes.length > 0),
    isFinding,
  )
  const whole = {
    ...result,
    counts: countsOf(result.workloads),
    workloads,
    alreadyShort: result.alreadyShort.map(inShort),
    drains: firstThose(result.drains, ({ completed }) => !completed),
  }
  const leftOut = {
    workloads: result.workloads.length - workloads.length,
    changes: changes.objects.length,
    pods: pods.length,
    events: events.length,
  }
  return (limits) => briefOf(whole, limits, { workloads: limits.subjects }, leftOut)
}

/** What `plan -o brief` and `simulate -o brief` print. */
export function briefSimulation(result: SimulationResult): BriefSimulationResult {
  return fullestBrief(briefsOfRun(result))
}

/** What `survive -o brief` prints. */
export function briefSurvive(result: SurviveResult): BriefSurviveResult {
  const all = result.trials
  const trials = all.filter(({ survived, doubts }) => !survived || doubts.length > 0)
  const counts = { trials: all.length, survived: all.filter(({ survived }) => survived).length }
  const whole = { ...result, counts, trials, alreadyShort: result.alreadyShort.map(inShort) }
  return fullestBrief((limits) =>
    briefOf(
      whole,
      limits,
      { weakest: limits.subjects, withoutFinding: limits.subjects },
      { trials: all.length - trials.length },
    ),
  )
}

/** What `fit -o brief` prints. */
export function briefFit({ nodes, ...result }: FitResult): BriefFitResult {
  return fullestBrief((limits) => briefOf(result, limits, {}, { nodes: Object.keys(nodes).length }))
}

/** What `plan --clusters -o brief` prints. */
export function briefClusters({ clusters, ...rest }: ClustersResult): BriefClustersResult {
  const worstFirst = clusters.toSorted((a, b) => WORST_FIRST.indexOf(a.exitCode) - WORST_FIRST.indexOf(b.exitCode))
  const listed = worstFirst.slice(0, MAX_CLUSTERS).map(({ result, ...cluster }) => ({
    cluster,
    briefWith: result && !result.ok ? briefsOfRun(result) : undefined,
  }))
  return fullestBrief((limits) => {
    const explained = listed.filter(({ briefWith }) => briefWith).slice(0, limits.others)
    const leftOut = {
      clusters: clusters.length - listed.length,
      results: clusters.filter(({ result }) => result).length - explained.length,
    }
    return {
      ...shortened<Omit<BriefClustersResult, 'clusters'>>(rest, limits, { leftOut }),
      clusters: listed.map((each) => ({
        ...each.cluster,
        result: explained.includes(each) ? each.briefWith?.(limits) : undefined,
      })),
    }
  })
}
