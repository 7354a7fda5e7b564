import type { Holder } from '../cluster-queue.js'
import type { Ledger } from '../ledger.js'
import { Reach } from '../reach.js'
import type { QuotaSetup } from '../setup.js'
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

  constructor(rules: Rules) {
    this.rules = rules
    this.reach = new Reach(rules.fairSharing !== undefined)
  }

  /** Empty if not even all that may be preempted would be enough. */
  victimsFor(wanted: Omit<Claim, 'isSpared'>): Victim[] {
    const { ledger, fairSharing, isSpared } = this.rules
    const { queue, workload, usage, short, hasRoom } = wanted
    if (queue.withinClusterQueue === 'Never' && queue.reclaimWithinCohort === 'Never') return []
    if (!usage.every(({ account, amount }) => this.reach.covers(queue, workload.priority, account, amount))) return []
    const claim = { queue, workload, usage, short, hasRoom, isSpared }
    return fairSharing ? fairVictims(claim, ledger, fairSharing.preemptionStrategies) : classicalVictims(claim, ledger)
  }

  /** What `read` gives once these workloads have left. */
  without<T>(victims: Iterable<{ readonly holder: Holder }>, read: () => T): T {
    const { ledger } = this.rules
    return ledger.trial(() => {
      for (const { holder } of victims) ledger.vacate(holder)
      return read()
    })
  }
}
