import type { PodShape } from '../../../../cluster/pod-shape.js'
import { getOrCreate, positionInDescending } from '../../../../kube/collections.js'
import type { JobInfo } from './job-info.js'
import type { QueueInfo } from './queue-info.js'

export type JobOrder = (a: JobInfo, b: JobInfo) => number

/** Amounts of resources, each above 0. */
export type Minimum = readonly { readonly resource: string; readonly amount: number }[]

/** Waiting jobs of one queue that need the same, so that one look tells that none of them can go on. */
export interface Line<Needs> {
  readonly key: string
  /** The least that a job needs of its queue's limits, to go on. */
  readonly minimum: Minimum
  readonly needs: Needs
  /** The first job is at the end. */
  readonly jobs: JobInfo[]
}

/** What an admitted job needs: at least `least` of its Pending pods, of which it has so many of each shape. */
export interface PodsNeeded {
  readonly least: number
  readonly shapes: readonly { readonly shape: PodShape; readonly count: number }[]
}

/** For each resource that all of them name, the least amount. */
export function leastOf([first = [], ...others]: readonly Minimum[]): Minimum {
  return first.flatMap(({ resource, amount }) => {
    let least = amount
    for (const other of others) least = Math.min(least, other.find((each) => each.resource === resource)?.amount ?? 0)
    return least > 0 ? { resource, amount: least } : []
  })
}

/** The lines of one queue. */
export interface QueueLines<Needs> {
  readonly byKey: Map<string, Line<Needs>>
  /** No line has a lower minimum. `undefined` until it is asked for. */
  floor: Minimum | undefined
}

export function floorOf(lines: QueueLines<unknown>): Minimum {
  lines.floor ??= leastOf([...lines.byKey.values()].map(({ minimum }) => minimum))
  return lines.floor
}

/** Each queue's lines. */
export class Lines<Needs> {
  readonly byQueue = new Map<QueueInfo, QueueLines<Needs>>()
  readonly #byJob = new Map<JobInfo, Line<Needs>>()
  readonly #order: JobOrder

  constructor(order: JobOrder) {
    this.#order = order
  }

  lineOf(job: JobInfo): Line<Needs> | undefined {
    return this.#byJob.get(job)
  }

  /** Jobs with the same key must need the same, and keep their order for as long as they wait. */
  add(job: JobInfo, key: string, minimum: Minimum, needs: Needs): void {
    const lines = getOrCreate(
      this.byQueue,
      job.queue,
      (): QueueLines<Needs> => ({ byKey: new Map(), floor: undefined }),
    )
    const line = getOrCreate(lines.byKey, key, () => {
      lines.floor &&= leastOf([lines.floor, minimum])
      return { key, minimum, needs, jobs: [] }
    })
    line.jobs.splice(positionInDescending(line.jobs, job, this.#order), 0, job)
    this.#byJob.set(job, line)
  }

  remove(job: JobInfo): void {
    const line = this.#byJob.get(job)
    const lines = line && this.byQueue.get(job.queue)
    if (!lines) return
    this.#byJob.delete(job)
    line.jobs.splice(line.jobs.lastIndexOf(job), 1)
    if (line.jobs.length > 0) return
    lines.byKey.delete(line.key)
    lines.floor = undefined
    if (lines.byKey.size === 0) this.byQueue.delete(job.queue)
  }
}

/** What is left of a line in a `Lineup`. */
interface Rest<Needs> {
  readonly line: Line<Needs> | undefined
  readonly jobs: JobInfo[]
}

/** The jobs of one queue's lines in their order, for one action. A line that cannot go on is dropped as a whole. */
export class Lineup<Needs> {
  /** The one with the first job is at the end. */
  readonly #rests: Rest<Needs>[] = []
  readonly #order: (a: Rest<Needs>, b: Rest<Needs>) => number
  readonly #mayGoOn: (line: Line<Needs>) => boolean

  constructor(lines: Iterable<Line<Needs>>, order: JobOrder, mayGoOn: (line: Line<Needs>) => boolean) {
    this.#order = (a, b) => order(a.jobs.at(-1) as JobInfo, b.jobs.at(-1) as JobInfo)
    this.#mayGoOn = mayGoOn
    for (const line of lines) if (mayGoOn(line)) this.#rests.push({ line, jobs: line.jobs.slice() })
    this.#rests.sort((a, b) => this.#order(b, a))
  }

  get isEmpty(): boolean {
    return this.#rests.length === 0
  }

  #insert(rest: Rest<Needs>): void {
    this.#rests.splice(positionInDescending(this.#rests, rest, this.#order), 0, rest)
  }

  next(): JobInfo | undefined {
    for (let rest = this.#rests.pop(); rest; rest = this.#rests.pop()) {
      if (rest.line && !this.#mayGoOn(rest.line)) continue
      const job = rest.jobs.pop()
      if (rest.jobs.length > 0) this.#insert(rest)
      return job
    }
    return undefined
  }

  *[Symbol.iterator](): Generator<JobInfo> {
    for (let job = this.next(); job; job = this.next()) yield job
  }

  /** Gives a job another turn, in its present place. */
  putBack(job: JobInfo): void {
    this.#insert({ line: undefined, jobs: [job] })
  }
}
