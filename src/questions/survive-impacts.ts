import { groupBy, sumOf } from '../kube/collections.js'
import { secondsShort } from '../kube/serving.js'
import type { BudgetViolation } from '../simulation/controllers/disruption-budgets.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { definitionOf } from './integration.js'
import type { Impact, ImpactState } from './results.js'
import type { RunEffects } from './verdict/effects.js'
import { outagesOf, serves } from './verdict/findings.js'

// Tells what a trial of `survive` does to each workload, and for how long.

/** What happens to one workload. */
export type Harm = Pick<Impact, 'state' | 'seconds' | 'shortFor'>

const FOR_GOOD = Number.POSITIVE_INFINITY
export const WORST_STATE_FIRST: readonly ImpactState[] = ['down', 'below-budget', 'degraded', 'moved']

/** Orders by state, and then the longest first. Having no impact comes last. */
export function worseFirst(...pair: (Pick<Impact, 'state' | 'seconds'> | undefined)[]): number {
  const [a, b] = pair
  if (!a || !b) return Number(!a) - Number(!b)
  const byState = WORST_STATE_FIRST.indexOf(a.state) - WORST_STATE_FIRST.indexOf(b.state)
  return byState || (a.seconds === b.seconds ? 0 : Math.sign((b.seconds ?? FOR_GOOD) - (a.seconds ?? FOR_GOOD)))
}

/** The seconds with fewer available pods than before the loss. Pods that the workload lacked even then do not count. */
function secondsWorseOff({ serving: samples }: Workload): number {
  return secondsShort(samples, samples[0]?.serving ?? 0) ?? FOR_GOOD
}

/** The seconds that the violations cover. They are in order of time, and may overlap. */
function secondsBelowBudget(violations: readonly BudgetViolation[]): number {
  let [seconds, countedUpTo] = [0, 0]
  for (const { at, shortfall } of violations) {
    const { endedAt = FOR_GOOD } = shortfall
    if (endedAt <= countedUpTo) continue
    seconds += endedAt - Math.max(at, countedUpTo)
    countedUpTo = endedAt
  }
  return seconds
}

function harmOf(state: ImpactState, seconds: number, shortFor: number): Harm {
  return { state, seconds: seconds === FOR_GOOD ? null : seconds, shortFor: shortFor === FOR_GOOD ? null : shortFor }
}

/** What the run did to each of `workloads` that it touched. Those of `short` end with too few pods. */
export function harmsIn(
  { sim, violations, disrupted }: RunEffects,
  workloads: readonly Workload[],
  short: ReadonlySet<Workload>,
): Map<Workload, Harm> {
  const violationsOf = groupBy(violations, ({ workload }) => workload)
  const lostPods = new Set(disrupted.map((pod) => sim.workloads.ownerOf(pod).root))
  const harmTo = (workload: Workload): Harm | undefined => {
    const isShort = short.has(workload)
    // A daemon serves only its node, and is not missed once that has gone.
    if (!isShort && (definitionOf(workload).isPerNode || workload.deleted || workload.isBeingDeleted)) return undefined
    const shortFor = isShort ? FOR_GOOD : secondsWorseOff(workload)
    const outages = outagesOf(workload)
    if (outages.length > 0)
      return harmOf(
        'down',
        sumOf(outages, ({ seconds = FOR_GOOD }) => seconds),
        shortFor,
      )
    if (isShort && workload.available === 0) return harmOf('down', FOR_GOOD, shortFor)
    const belowBudget = secondsBelowBudget(violationsOf.get(workload) ?? [])
    if (belowBudget > 0) return harmOf('below-budget', belowBudget, shortFor)
    if (shortFor === FOR_GOOD || (shortFor > 0 && serves(workload))) return harmOf('degraded', shortFor, shortFor)
    return shortFor > 0 || lostPods.has(workload) ? harmOf('moved', shortFor, shortFor) : undefined
  }
  const harms = new Map<Workload, Harm>()
  for (const workload of workloads) {
    const harm = harmTo(workload)
    if (harm) harms.set(workload, harm)
  }
  return harms
}

/** Merges the impacts that differ only in their workloads. Findings come first, and then the worst. */
export function mergedImpacts(impacts: readonly Impact[]): Impact[] {
  const keyOf = ({ state, seconds, shortFor, finding, ignored, uncertain }: Impact) =>
    `${state} ${seconds} ${shortFor} ${finding} ${ignored} ${uncertain}`
  return [...groupBy(impacts, keyOf).values()]
    .map((alike): Impact => ({ ...(alike[0] as Impact), workloads: alike.flatMap(({ workloads }) => workloads) }))
    .sort((a, b) => standingOf(a) - standingOf(b) || worseFirst(a, b))
}

/** 0 for a finding, 2 for what is ignored, and 1 for the rest: the order in which they are listed. */
export function standingOf({ finding, ignored }: { finding?: boolean; ignored?: boolean }): number {
  return finding ? 0 : ignored ? 2 : 1
}
