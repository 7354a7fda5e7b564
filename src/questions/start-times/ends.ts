import type { Node } from '../../cluster/node.js'
import { distinct, getOrCreate } from '../../kube/collections.js'

/** A workload, with where it ran. Two that share a node or a queue may be in each other's way. */
export interface Located {
  /** The title of the top owner. */
  readonly title: string
  /** Its nodes, and the name of its queue if it has one. */
  readonly places: readonly (Node | string)[]
}

/** The end of one job. */
export interface End extends Located {
  readonly at: number
}

/** A time in which a workload lacks pods. */
export interface Period extends Located {
  readonly since: number
  readonly until: number
}

function fallsIn(end: End, { title, since, until }: Period): boolean {
  return end.at >= since && end.at <= until && end.title !== title
}

/** Of ends in order of time, those at the last instant of the period that has any. */
function lastIn(period: Period, ends: readonly End[] = []): End[] {
  const last = ends.findLastIndex((end) => fallsIn(end, period))
  let first = last
  while (first > 0 && ends[first - 1]?.at === ends[last]?.at) first--
  return ends.slice(Math.max(0, first), last + 1).filter((end) => fallsIn(end, period))
}

const titlesOf = (ends: readonly End[]) => distinct(ends.map(({ title }) => title))

/** The ends of the jobs in one look-ahead. Each answer has the titles of other jobs, in the order of their ends. */
export class Ends {
  readonly #all: End[] = []
  readonly #byPlace = new Map<Node | string, End[]>()

  add(end: End): void {
    this.#all.push(end)
    for (const place of end.places) getOrCreate(this.#byPlace, place, () => []).push(end)
  }

  during(period: Period): string[] {
    return titlesOf(this.#all.filter((end) => fallsIn(end, period)))
  }

  /** The jobs that end last on each of the workload's nodes and in its queue or, if none does, last anywhere. */
  likelyAwaited(period: Period): string[] {
    const near = period.places.flatMap((place) => lastIn(period, this.#byPlace.get(place)))
    return titlesOf(near.length > 0 ? near.sort((a, b) => a.at - b.at) : lastIn(period, this.#all))
  }
}
