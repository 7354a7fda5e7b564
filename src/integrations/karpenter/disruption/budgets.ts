// A NodePool's disruption budgets: how many of its nodes Karpenter may take away at once.
import { getOrCreate } from '../../../kube/collections.js'
import { type NextRun, parseCron } from '../../../kube/cron.js'
import { parseDuration } from '../../../kube/duration.js'
import { scaleIntOrPercent } from '../../../kube/quantity.js'
import type { NodePoolBudget, NodePoolObject } from '../objects.js'

export type DisruptionReason = 'Empty' | 'Underutilized' | 'Drifted'

const DEFAULT_NODES = '10%'
/** How many schedules' ends `reopensAt` follows before it takes the budgets to be closed for good. */
const MAX_WINDOWS = 400

const schedules = new WeakMap<NodePoolBudget, NextRun | null>()

function cronOf(budget: NodePoolBudget): NextRun | null | undefined {
  const { schedule } = budget
  return schedule === undefined ? undefined : getOrCreate(schedules, budget, () => parseCron(schedule) ?? null)
}

/** The API server takes any five words as a schedule. With one that is no cron, Karpenter disrupts nothing. */
export function isBroken(budget: NodePoolBudget): boolean {
  return cronOf(budget) === null
}

/** When a budget that is active at this time stops being so, unless its schedule fires again. Else `undefined`. */
function activeUntil(budget: NodePoolBudget, now: number): number | undefined {
  const nextRun = cronOf(budget)
  if (!nextRun) return Number.POSITIVE_INFINITY
  const duration = parseDuration(budget.duration ?? 0) ?? 0
  const start = nextRun(now - duration)
  return start <= now ? start + duration : undefined
}

export function budgetsOf({ spec }: NodePoolObject): readonly NodePoolBudget[] {
  return spec?.disruption?.budgets ?? [{ nodes: DEFAULT_NODES }]
}

function nodesAllowedBy(budget: NodePoolBudget, size: number): number {
  const { nodes = DEFAULT_NODES } = budget
  if (isBroken(budget)) return 0
  return scaleIntOrPercent(String(nodes).endsWith('%') ? nodes : Number(nodes), size, 'up')
}

/** The budget that allows the fewest nodes, and how many. With no budget active there is no limit. */
export interface Limit {
  readonly nodes: number
  readonly budget?: NodePoolBudget
}

/** The limit on a pool of `size` initialized nodes at a time, in seconds since 1970. */
export function limitOf(
  budgets: readonly NodePoolBudget[],
  reason: DisruptionReason,
  size: number,
  now: number,
): Limit {
  return budgets
    .filter((budget) => isBroken(budget) || (budget.reasons?.includes(reason) ?? true))
    .filter((budget) => activeUntil(budget, now) !== undefined)
    .map((budget): Limit => ({ nodes: nodesAllowedBy(budget, size), budget }))
    .reduce((least, each) => (each.nodes < least.nodes ? each : least), { nodes: Number.POSITIVE_INFINITY })
}

/** The first time from `now` at which the budgets allow a node. `undefined` if there is none in sight. */
export function reopensAt(
  budgets: readonly NodePoolBudget[],
  reason: DisruptionReason,
  now: number,
): number | undefined {
  let time = now
  for (let windows = 0; windows < MAX_WINDOWS && Number.isFinite(time); windows++) {
    const { nodes, budget } = limitOf(budgets, reason, 1, time)
    if (nodes > 0 || !budget) return time
    time = activeUntil(budget, time) ?? time
  }
  return undefined
}
