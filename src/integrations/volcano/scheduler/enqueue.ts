import { getOrCreate, sumOf } from '../../../kube/collections.js'
import { isGated } from '../../../scheduler/gangs/gang.js'
import type { VolcanoGang } from '../gang.js'
import { askedFor, exceeds, ResourceSum, totalRequestsOf } from './amounts.js'
import type { QueueShare } from './queues.js'
import { byQueueThenJob, type JobInfo, type Session } from './session.js'

/** The overcommit plugin's default factor: gangs are admitted up to this multiple of the cluster's resources. */
export const OVERCOMMIT = 1.2

/** A limit on one resource that keeps a gang from being admitted: `needed + used + claimed` is above `limit`. */
export interface Excess {
  /** Whose limit it is. */
  readonly by: 'cluster' | 'queue'
  readonly resource: string
  readonly needed: number
  readonly limit: number
  readonly used: number
  /** The amount reserved for admitted gangs that do not use it yet. */
  readonly claimed: number
  /** The gangs that have such a reservation and have not started. */
  claimants(): VolcanoGang[]
}

/** The resources of the cluster, or of one queue, that are in use or reserved for admitted gangs. */
class Reservations {
  readonly used = new ResourceSum()
  readonly claimed = new ResourceSum()
  readonly #waiting = new Map<VolcanoGang, ResourceSum>()

  claim(gang: VolcanoGang, amounts: ResourceSum): void {
    this.claimed.add(amounts)
    if (gang.phase === 'Inqueue') this.#waiting.set(gang, amounts)
  }

  excessOver(by: Excess['by'], resource: string, needed: number, limit: number): Excess[] {
    const [used, claimed] = [this.used.of(resource), this.claimed.of(resource)]
    const claimants = () => [...this.#waiting].filter(([, amounts]) => amounts.of(resource) > 0).map(([gang]) => gang)
    return exceeds(needed + used + claimed, limit) ? [{ by, resource, needed, limit, used, claimed, claimants }] : []
  }
}

/** Volcano's enqueue action: a gang's `minResources` must fit the overcommitted cluster and its queue's ceiling. */
export class Enqueue {
  readonly #session: Session
  readonly #cluster = new Reservations()
  readonly #queues = new Map<QueueShare, Reservations>()

  constructor(session: Session) {
    this.#session = session
    for (const job of session.jobs.values()) {
      const { gang, held, queue, spec } = job
      // What a gang holds beyond its minimum is not counted against its queue.
      this.#reservationsOf(queue)
        .used.add(held)
        .add(held.beyond(spec.minResources ?? new ResourceSum()), -1)
      const hasStarted = gang.phase === 'Running' && gang.placed.length >= spec.minMember
      if (hasStarted || gang.phase === 'Inqueue') this.#claim(job)
    }
  }

  #reservationsOf(queue: QueueShare): Reservations {
    return getOrCreate(this.#queues, queue, () => new Reservations())
  }

  #claim({ gang, held, queue, spec }: JobInfo): void {
    const whole = new ResourceSum(spec.minResources).beyond(totalRequestsOf(gang.waiting.filter(isGated)))
    this.#cluster.claim(gang, gang.phase === 'Inqueue' ? whole : whole.beyond(held))
    this.#reservationsOf(queue).claim(gang, whole.beyond(held))
  }

  excessesOf({ queue, spec }: JobInfo): Excess[] {
    const { resources } = this.#session.cluster.index
    return askedFor(spec.minResources ?? new ResourceSum()).flatMap(([resource, needed]) => {
      getOrCreate(this.#cluster.used, resource, () => sumOf(resources.of(resource).requested, (amount) => amount))
      return [
        ...this.#cluster.excessOver('cluster', resource, needed, OVERCOMMIT * this.#session.total(resource)),
        ...this.#reservationsOf(queue).excessOver('queue', resource, needed, queue.ceiling(resource)),
      ]
    })
  }

  /** Admits each gang that fits, and returns those gangs. One that does not fit blocks no later one. */
  admit(jobs: readonly JobInfo[]): VolcanoGang[] {
    const admitted: VolcanoGang[] = []
    for (const job of jobs.toSorted(byQueueThenJob)) {
      const { gang, queue, spec } = job
      if (spec.minResources && (!queue.isOpen || this.excessesOf(job).length > 0)) continue
      this.#session.cluster.journal.set(gang, 'phase', 'Inqueue')
      this.#claim(job)
      admitted.push(gang)
    }
    return admitted
  }
}
