import type { Cluster } from '../cluster/cluster.js'
import { compareText, getOrCreate } from '../kube/collections.js'
import type { SurviveResult, Weakness } from './results.js'
import { standingOf, worseFirst } from './survive-impacts.js'

/** One thing that one trial broke. */
export type TrialFailure = Omit<Weakness, 'targets' | 'fixes' | 'noFix'>

/** How many of the first weaknesses a report explains. They get their causes by node on a cluster of any size. */
export const MAX_WEAKNESSES_EXPLAINED = 10
/** How many nodes may be checked to explain the rest. Explaining one Pending pod checks and names every node. */
const MAX_NODES_EXPLAINED = 400_000

function weakestFirst(a: Weakness, b: Weakness): number {
  return (
    standingOf(a) - standingOf(b) ||
    b.targets.length - a.targets.length ||
    worseFirst(a.worst, b.worst) ||
    compareText(a.workload, b.workload) ||
    compareText(a.cause, b.cause)
  )
}

/** All weaknesses of a result, in the order of their rank. */
export function weaknessesOf({ weakest, withoutFinding }: SurviveResult): Weakness[] {
  return [...weakest, ...withoutFinding]
}

/** Gathers the failures of the trials of `survive` by workload and cause, and decides which get causes by node. */
export class Weaknesses {
  readonly #cluster: Cluster
  readonly #byKey = new Map<string, Weakness>()
  readonly #explained = new Set<Weakness>()
  #explanationsLeft: number

  constructor(cluster: Cluster) {
    this.#cluster = cluster
    this.#explanationsLeft = Math.ceil(MAX_NODES_EXPLAINED / cluster.nodes.length)
  }

  /** Adds a failure of the trial that is under way, and returns the weakness that it is part of. */
  add(target: string, failure: TrialFailure): Weakness {
    const { workload, cause, finding, ignored, worst } = failure
    const create = (): Weakness => ({ workload, cause, targets: [], finding, ignored, worst, fixes: [] })
    const weakness = getOrCreate(this.#byKey, `${workload}\n${cause}\n${finding}`, create)
    if (weakness.targets.at(-1) !== target) weakness.targets.push(target)
    if (worseFirst(worst, weakness.worst) < 0) weakness.worst = worst
    return weakness
  }

  /**
   * Picks the workloads that get causes by node in the trial that is under way, once all its failures are added. Past
   * the limit, those are the ones that rank first so far. That misses none that ranks first in the end, since a
   * weakness can only fall after its last trial.
   */
  toExplain<T>(pending: readonly T[], weaknessOf: (workload: T) => Weakness | undefined): T[] {
    const leading = new Set(
      pending.length > this.#explanationsLeft ? this.ranked().slice(0, MAX_WEAKNESSES_EXPLAINED) : [],
    )
    const chosen = pending.filter((workload) => {
      const weakness = weaknessOf(workload)
      const isOwed = weakness !== undefined && leading.has(weakness) && !this.#explained.has(weakness)
      if (this.#explanationsLeft <= 0 && !isOwed) return false
      this.#explanationsLeft--
      if (weakness) this.#explained.add(weakness)
      return true
    })
    if (chosen.length < pending.length) this.#cluster.notes.add('causes-left-out', CAUSES_LEFT_OUT)
    return chosen
  }

  ranked(): Weakness[] {
    return [...this.#byKey.values()].sort(weakestFirst)
  }
}

const CAUSES_LEFT_OUT = `So many pods stay Pending that some have the scheduler's message but no causes by node. The ${MAX_WEAKNESSES_EXPLAINED} weakest workloads have them. For others, narrow the question with -n or -l.`
