import type { Journal } from '../../../cluster/journal.js'
import { positionInDescending } from '../../../kube/collections.js'
import type { Placement } from '../topology/assignment.js'
import type { TopologyRoom } from '../topology/room.js'
import { addCharge, type Charge, type Usage } from './account.js'
import { type ClusterQueue, compareHolders, type Holder } from './cluster-queue.js'
import type { Admission } from './workload.js'

/** What admission asks of topology-aware scheduling. */
export type Room = Pick<TopologyRoom, 'place' | 'fits' | 'reserve' | 'release'>

export function usageOf({ podSets }: Admission, queue: ClusterQueue): Usage {
  const charges: Charge[] = []
  for (const { flavors, usage } of podSets) {
    for (const [resource, flavor] of flavors)
      addCharge(charges, queue.account(flavor, resource), usage.get(resource) ?? 0)
  }
  return charges
}

/** The one way to take and give back quota and room. What is only tried out is done in a `trial`. */
export class Ledger {
  readonly room: Room
  readonly #journal: Journal

  constructor(journal: Journal, room: Room) {
    this.#journal = journal
    this.room = room
  }

  trial<T>(attempt: () => T): T {
    return this.#journal.trial(attempt)
  }

  take(usage: Usage, placement?: Placement): void {
    for (const { account, amount } of usage) account.charge(this.#journal, amount)
    if (placement) this.room.reserve(placement)
  }

  giveBack(usage: Usage, placement?: Placement): void {
    for (const { account, amount } of usage) account.charge(this.#journal, -amount)
    if (placement) this.room.release(placement)
  }

  /** Gives back what a holder has, and leaves it on its queue's list. */
  vacate({ usage, admission }: Holder): void {
    this.giveBack(usage, admission.placement)
  }

  occupy({ usage, admission }: Holder): void {
    this.take(usage, admission.placement)
  }

  /** The room of a workload whose queue is gone stays taken. */
  addHolder(queue: ClusterQueue | undefined, holder: Holder): void {
    this.occupy(holder)
    this.#countHeld(holder, 1)
    if (queue) this.#journal.insert(queue.holders, positionInDescending(queue.holders, holder, compareHolders), holder)
  }

  removeHolder(queue: ClusterQueue | undefined, holder: Holder): void {
    this.vacate(holder)
    this.#countHeld(holder, -1)
    if (queue) this.#journal.remove(queue.holders, holder)
  }

  #countHeld({ usage, workload }: Holder, sign: 1 | -1): void {
    for (const { account, amount } of usage) account.countHeld(this.#journal, workload.priority, sign * amount)
  }
}
