import { getOrCreate, sumOf } from '../../../kube/collections.js'
import { isGated } from '../../../scheduler/gangs/gang.js'
import type { VolcanoGang } from '../gang.js'
import { askedFor, exceeds, requestsOf, Sum } from './amounts.js'
import type { QueueShare } from './queues.js'
import { byQueueThenJob, type Session, type Standing } from './session.js'

export const OVERCOMMIT = 1.2

/** `needed + used + claimed` is more than `limit`. */
export interface Objection {
  readonly by: 'cluster' | 'queue'
  readonly resource: string
  readonly needed: number
  readonly limit: number
  readonly used: number
  /** By gangs that were admitted and have yet to take it. */
  readonly claimed: number
  /** Those of them that have not started. */
  claimants(): VolcanoGang[]
}

class Ledger {
  readonly used = new Sum()
  readonly claimed = new Sum()
  readonly #waiting = new Map<VolcanoGang, Sum>()

  claim(gang: VolcanoGang, amounts: Sum): void {
    this.claimed.add(amounts)
    if (gang.phase === 'Inqueue') this.#waiting.set(gang, amounts)
  }

  objectionTo(by: Objection['by'], resource: string, needed: number, limit: number): Objection[] {
    const [used, claimed] = [this.used.of(resource), this.claimed.of(resource)]
    const claimants = () => [...this.#waiting].filter(([, amounts]) => amounts.of(resource) > 0).map(([gang]) => gang)
    return exceeds(needed + used + claimed, limit) ? [{ by, resource, needed, limit, used, claimed, claimants }] : []
  }
}

/** Volcano's admission: a gang's `minResources` must fit the overcommitted cluster, and its queue's ceiling. */
export class Gate {
  readonly #session: Session
  readonly #cluster = new Ledger()
  readonly #queues = new Map<QueueShare, Ledger>()

  constructor(session: Session) {
    this.#session = session
    for (const standing of session.standings.values()) {
      const { gang, held, queue, spec } = standing
      // What a gang holds beyond its minimum is not counted against its queue.
      this.#ledgerOf(queue)
        .used.add(held)
        .add(held.beyond(spec.minResources ?? new Sum()), -1)
      const hasStarted = gang.phase === 'Running' && gang.placed.length >= spec.minMember
      if (hasStarted || gang.phase === 'Inqueue') this.#claim(standing)
    }
  }

  #ledgerOf(queue: QueueShare): Ledger {
    return getOrCreate(this.#queues, queue, () => new Ledger())
  }

  #claim({ gang, held, queue, spec }: Standing): void {
    const whole = new Sum(spec.minResources).beyond(requestsOf(gang.waiting.filter(isGated)))
    this.#cluster.claim(gang, gang.phase === 'Inqueue' ? whole : whole.beyond(held))
    this.#ledgerOf(queue).claim(gang, whole.beyond(held))
  }

  objectionsTo({ queue, spec }: Standing): Objection[] {
    const { resources } = this.#session.cluster.index
    return askedFor(spec.minResources ?? new Sum()).flatMap(([resource, needed]) => {
      getOrCreate(this.#cluster.used, resource, () => sumOf(resources.of(resource).requested, (amount) => amount))
      return [
        ...this.#cluster.objectionTo('cluster', resource, needed, OVERCOMMIT * this.#session.total(resource)),
        ...this.#ledgerOf(queue).objectionTo('queue', resource, needed, queue.ceiling(resource)),
      ]
    })
  }

  /** A gang that is turned away holds up no later one. Gives those that got in. */
  admit(standings: readonly Standing[]): VolcanoGang[] {
    const admitted: VolcanoGang[] = []
    for (const standing of standings.toSorted(byQueueThenJob)) {
      const { gang, queue, spec } = standing
      if (spec.minResources && (!queue.isOpen || this.objectionsTo(standing).length > 0)) continue
      this.#session.cluster.journal.set(gang, 'phase', 'Inqueue')
      this.#claim(standing)
      admitted.push(gang)
    }
    return admitted
  }
}
