import type { Simulation } from '../../simulation/simulation.js'
import type { Edit } from './edits.js'
import type { Original } from './originals.js'

/** How invasive each kind of change is. A fix costs the sum of its parts. */
export const COST = {
  typo: 1,
  strategy: 2,
  countingRule: 3,
  toleration: 4,
  gates: 4,
  uncordon: 5,
  deadNodes: 5,
  widening: 6,
  budget: 6,
  /** And up to `share` more, by how much of the amount is given up. */
  amount: 6,
  share: 10,
  /** The same for a request: to keep less than a quarter of it is worse than to add nodes. */
  requestShare: 18.5,
  moreReplicas: 5,
  preference: 9,
  gangMinimum: 12,
  dropping: 14,
  newNodes: 20,
  specialNodes: 22,
  fewerReplicas: 25,
  /** Offered only if nothing milder works. */
  drastic: 1000,
  /** Offered only if nothing else at all works. */
  unsafe: 1_000_000,
} as const

/** One part of a fix: a change that makes sense by itself, and is not yet known to help. */
export interface Remedy {
  /** What it changes, without the amount. Two fixes that change the same things are not both shown. */
  readonly topic: string
  readonly summary: string
  readonly givesUp?: string | undefined
  readonly cost: number
  /** The amount that the user wrote, for a later remedy on the same topic to tell. */
  readonly from?: number
  readonly patch?: { readonly originals: readonly Original[]; readonly edits: readonly Edit[] }
  /** What the user does to the cluster, and `perform` does to ours unless the patch says it all. */
  readonly action?: string
  perform?(sim: Simulation): void
  /** The same for an action that answers what the steps did, and so has to follow them. */
  performAtRest?(sim: Simulation): void
  /** The same change by smaller amounts, the smallest first. */
  readonly milder?: { readonly count: number; at(position: number): Remedy }
}

/** Remedies that might work together. */
export type Lead = readonly Remedy[]

export function costOf(lead: Lead): number {
  const cost = lead.reduce((sum, remedy) => sum + remedy.cost, 0)
  // Buying nodes is no answer to a mistake in the manifest, so the two are combined only if nothing else works.
  const buysAndPatches =
    lead.some(({ perform, performAtRest }) => perform ?? performAtRest) && lead.some(({ patch }) => patch)
  return buysAndPatches ? cost + 2 * COST.drastic : cost
}

/** A remedy with an amount to choose. It is tried at its furthest, and turned back once it is known to work. */
export function dial(mildest: number, furthest: number, at: (amount: number) => Remedy, step = 1): Remedy {
  const count = Math.floor(Math.abs(furthest - mildest) / step)
  const stride = Math.sign(furthest - mildest) * step
  const milder = { count, at: (position: number) => at(mildest + position * stride) }
  return { ...milder.at(count), cost: milder.at(0).cost, milder }
}

export function eachAlone(remedies: readonly Remedy[]): Lead[] {
  return remedies.map((remedy) => [remedy])
}

const MOST_COMBINATIONS = 8

/** The cheapest ways to take one lead from each list. */
export function combinations(choices: readonly Lead[][]): Lead[] {
  return choices.reduce(
    (sofar, options) =>
      sofar
        .flatMap((lead) => options.map((option) => [...lead, ...option]))
        .sort((a, b) => costOf(a) - costOf(b))
        .slice(0, MOST_COMBINATIONS),
    [[]],
  )
}
