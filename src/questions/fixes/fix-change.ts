import type { Simulation } from '../../simulation/simulation.js'
import type { Edit } from './edits.js'
import type { Original } from './originals.js'

/** How invasive each kind of change is. A fix costs the sum of its changes, and the cheapest is shown first. */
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
  /** The base cost of lowering an amount. */
  amount: 6,
  /** The most that is added, in proportion to how much of an amount is given up. */
  share: 10,
  /** Like `share`, for a resource request. Keeping less than a quarter of one then costs more than adding nodes. */
  requestShare: 18.5,
  moreReplicas: 5,
  preference: 9,
  gangMinimum: 12,
  dropping: 14,
  newNodes: 20,
  specialNodes: 22,
  fewerReplicas: 25,
  /** A drastic change is offered only if nothing cheaper works. */
  drastic: 1000,
  /** An unsafe change is offered only if nothing else works. */
  unsafe: 1_000_000,
} as const

/** One change that a fix could make, such as adding a toleration or a node. Only a trial shows whether it helps. */
export interface FixChange {
  /** Identifies what is changed, without the amount. Two fixes with the same topics are not both shown. */
  readonly topic: string
  readonly summary: string
  /** What the user loses by the change, in words. */
  readonly givesUp?: string | undefined
  readonly cost: number
  /** The amount that the user wrote. A later change on the same topic quotes it in its summary. */
  readonly from?: number
  /** Edits, and the objects to which all of them are made. */
  readonly patch?: { readonly originals: readonly Original[]; readonly edits: readonly Edit[] }
  /** A command or instruction for the user, such as `kubectl uncordon`. */
  readonly action?: string
  /** Does the action in the simulation, before the scenario's steps. Not needed if the patch has the same effect. */
  perform?(sim: Simulation): void
  /** Does the action after the scenario's steps, because it reacts to what they did. */
  performAfterSteps?(sim: Simulation): void
  /** The same change by `count` smaller amounts. Position 0 is the smallest change. */
  readonly smaller?: { readonly count: number; at(position: number): FixChange }
}

/** The downside of a change, in words and as a cost. */
export type Tradeoff = Pick<FixChange, 'givesUp' | 'cost'>

/** A candidate fix: changes that might work together, and have not been tried yet. */
export type FixHint = readonly FixChange[]

export function costOf(hint: FixHint): number {
  const cost = hint.reduce((sum, change) => sum + change.cost, 0)
  // Changing the cluster is a poor answer to a mistake in a manifest, so it is combined with a patch only as a last
  // resort.
  const actsAndPatches =
    hint.some(({ perform, performAfterSteps }) => perform ?? performAfterSteps) && hint.some(({ patch }) => patch)
  return actsAndPatches ? cost + 2 * COST.drastic : cost
}

/**
 * A change whose amount can be anything from `first`, which changes least, to `last`. The search tries `last`, and
 * bisects toward `first` if that works.
 */
export function adjustableChange(first: number, last: number, at: (amount: number) => FixChange, step = 1): FixChange {
  const count = Math.floor(Math.abs(last - first) / step)
  const stride = Math.sign(last - first) * step
  const smaller = { count, at: (position: number) => at(first + position * stride) }
  return { ...smaller.at(count), cost: smaller.at(0).cost, smaller }
}

/** Makes a separate hint of each change. */
export function eachAlone(changes: readonly FixChange[]): FixHint[] {
  return changes.map((change) => [change])
}

const MAX_COMBINATIONS = 8

/** The cheapest ways to combine one hint from each list. */
export function combinations(choices: readonly FixHint[][]): FixHint[] {
  return choices.reduce(
    (sofar, options) =>
      sofar
        .flatMap((hint) => options.map((option) => [...hint, ...option]))
        .sort((a, b) => costOf(a) - costOf(b))
        .slice(0, MAX_COMBINATIONS),
    [[]],
  )
}
