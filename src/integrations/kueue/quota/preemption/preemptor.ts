import { type Cache, getOrCreate } from '../../../../kube/collections.js'
import type { Account } from '../account.js'
import type { ClusterQueue, Holder } from '../cluster-queue.js'
import type { Ledger } from '../ledger.js'
import { Reach } from '../reach.js'
import type { QuotaSetup } from '../setup.js'
import type { QuotaWorkload } from '../workload.js'
import type { Claim, Victim } from './claim.js'
import { classicalVictims } from './classical.js'
import { fairVictims } from './fair.js'

export interface Rules {
  readonly ledger: Ledger
  readonly fairSharing: QuotaSetup['fairSharing']
  readonly isSpared: Claim['isSpared']
}

/** Finds victims, and evicts nobody. One is valid for as long as no use changes. */
export class Preemptor {
  readonly rules: Rules
  readonly reach: Reach
  readonly #victims: Cache<Account, Map<string, Victim[]>> = new Map()

  constructor(rules: Rules) {
    this.rules = rules
    this.reach = new Reach(rules.fairSharing !== undefined)
  }

  /** Empty if not even all that may be preempted would be enough. */
  victimsFor(wanted: Omit<Claim, 'isSpared'>): Victim[] {
    const { ledger, fairSharing, isSpared } = this.rules
    const { queue, workload, usage, short, hasRoom } = wanted
    if (!queue.mayPreempt) return []
    if (!usage.every(({ account, amount }) => this.reach.covers(queue, workload.priority, account, amount))) return []
    const claim = { queue, workload, usage, short, hasRoom, isSpared }
    return fairSharing ? fairVictims(claim, ledger, fairSharing.preemptionStrategies) : classicalVictims(claim, ledger)
  }

  /** The victims for one flavor and resource. Many workloads differ only in others, and get the same answer. */
  victimsIn(account: Account, amount: number, workload: QuotaWorkload, queue: ClusterQueue): readonly Victim[] {
    if (!queue.mayPreempt || !this.reach.covers(queue, workload.priority, account, amount)) return []
    const age = queue.withinClusterQueue === 'LowerOrNewerEqualPriority' ? workload.queuedAt : ''
    const known = getOrCreate(this.#victims, account, () => new Map<string, Victim[]>())
    return getOrCreate(known, `${amount} ${workload.priority} ${age}`, () =>
      this.victimsFor({ workload, queue, usage: [{ account, amount }], short: [account] }),
    )
  }

  /** What `read` gives once these workloads have left. */
  without<T>(victims: readonly { readonly holder: Holder }[], read: () => T): T {
    const { ledger } = this.rules
    if (victims.length === 0) return read()
    return ledger.trial(() => {
      for (const { holder } of victims) ledger.vacate(holder)
      return read()
    })
  }
}
