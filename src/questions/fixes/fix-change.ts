import { groupBy, sumOf } from '../../kube/collections.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Edit } from './edits.js'
import type { Original } from './originals.js'

/**
 * How much of the author's intent each kind of change gives up. A fix costs the sum of its changes, and the cheapest is
 * shown first.
 */
export const COST = {
  // These keep all that the pods ask for.
  typo: 1,
  stalePod: 1,
  strategy: 2,
  countingRule: 3,
  priority: 3,
  spreading: 3,
  otherQueue: 4,
  uncordon: 5,
  deadNodes: 5,
  moreReplicas: 5,
  skew: 6,
  budget: 6,
  quota: 6,
  newNodes: 7,
  otherNodes: 8,
  /** The base cost of lowering a request. Only a trim of a few percent costs less than room. */
  request: 6,
  // These run the pods in another place or form than their author chose.
  otherFlavor: 8,
  toleration: 9,
  gates: 9,
  widening: 10,
  softerTopology: 10,
  preference: 11,
  /** A higher priority in a queue, which other jobs pay for. */
  queuePriority: 11,
  gangMinimum: 12,
  dropping: 14,
  specialNodes: 22,
  fewerReplicas: 25,
  /** A quota, weight or limit of a queue. Other teams depend on it, so any change to the job itself comes first. */
  sharedQuota: 30,
  /** The most that is added, in proportion to how much of an amount is given up. */
  share: 20,
  /** A drastic change is offered only if nothing cheaper works. */
  drastic: 1000,
  /** A change that defeats the workload's purpose, or a health taint, is neither tried nor offered. */
  never: 1_000_000,
} as const

/** The least that a fix keeps of a request, or of a number of replicas. */
export function leastKeptOf(amount: number): number {
  return Math.ceil(amount / 2)
}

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
  /** Whether a stored object must be made again for the patch, where that differs from its kind's `mutableFields`. */
  readonly recreates?: boolean | undefined
  /** The commands or instructions for the user, such as `kubectl uncordon`. */
  readonly actions?: readonly string[]
  /** Does the action in the simulation, before the scenario's steps. Not needed if the patch has the same effect. */
  perform?(sim: Simulation): void
  /** Does the action after the scenario's steps, because it reacts to what they did. */
  performAfterSteps?(sim: Simulation): void
  /** For new nodes: what they are like, and how many. A later change that adds more like those takes this one's place. */
  readonly adds?: { readonly like: string; readonly count: number }
  /** Set if the change works by letting the pods preempt others. */
  readonly preempts?: true
  /** Set if the change goes as far as a fix may, so that no later one may go on from it. */
  readonly isFurthest?: true
  /** Set if a trial without the change can pass by luck, so that it must not be dropped as needless. */
  readonly rulesOutLuck?: true
  /** The same change by `count` smaller amounts. Position 0 is the smallest change. */
  readonly smaller?: { readonly count: number; at(position: number): FixChange }
}

/** The downside of a change, in words and as a cost. */
export type Tradeoff = Pick<FixChange, 'givesUp' | 'cost'>

/** A candidate fix: changes that might work together, and have not been tried yet. */
export type FixHint = readonly FixChange[]

/** Changes on one topic, such as new nodes in two zones, count as the costliest of them. */
export function costOf(hint: FixHint): number {
  return sumOf(groupBy(hint, ({ topic }) => topic).values(), (alike) => Math.max(...alike.map(({ cost }) => cost)))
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

/** Lowers a number of pods from `now`, to no less than `least` and half of it. */
export function fewerPods(now: number, at: (count: number) => FixChange, least = 1): FixChange[] {
  const last = Math.max(least, leastKeptOf(now))
  return now > last ? [{ ...adjustableChange(now - 1, last, at), isFurthest: true }] : []
}

/** A change that is never offered. It only tells the user why not. */
export function withheld(summary: string, reason: string): FixChange {
  return { topic: summary, summary, givesUp: reason, cost: COST.never }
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
