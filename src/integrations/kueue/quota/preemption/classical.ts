import { passedOn } from '../account.js'
import { type ClusterQueue, compareHolders, type Holder, queuesIn } from '../cluster-queue.js'
import type { Ledger } from '../ledger.js'
import type { QuotaNode } from '../node.js'
import { insertSorted } from '../sorted.js'
import type { PreemptionReason } from '../workload.js'
import { type Candidates, type Claim, candidatesIn, isMet, thoseNeeded, type Victim } from './claim.js'

/** On what grounds a queue's workloads are preempted, in the order in which they are tried. */
const Grounds = { hierarchy: 0, priority: 1, ownQueue: 2 } as const

interface Source {
  readonly queue: ClusterQueue
  /** The lowest node that holds both it and the preemptor's queue. */
  readonly common: QuotaNode
  readonly grounds: (typeof Grounds)[keyof typeof Grounds]
}

/**
 * The queues that borrow what is short. Once a subtree's own quota would hold the preemptor, it has the better right to
 * that quota than anything outside it.
 */
function borrowersOf(claim: Claim): Source[] {
  const sources: Source[] = []
  if (claim.queue.reclaimWithinCohort === 'Never') return sources
  let { usage } = claim
  let grounds: Source['grounds'] = Grounds.priority
  for (let node: QuotaNode = claim.queue; node.parent; node = node.parent) {
    if (!usage.some(({ account, amount }) => account.borrowsWith(amount))) grounds = Grounds.hierarchy
    const common = node.parent
    const isEntered = (other: QuotaNode) => other === common || (other !== node && other.borrowsAnyOf(claim.short))
    for (const queue of queuesIn(common, isEntered)) {
      if (candidatesIn(queue, claim).first) sources.push({ queue, common, grounds })
    }
    usage = passedOn(usage)
  }
  return sources
}

function stillBorrows(node: QuotaNode, common: QuotaNode, claim: Claim): boolean {
  return node === common || (node.borrowsAnyOf(claim.short) && stillBorrows(node.parent ?? common, common, claim))
}

interface Offer {
  readonly source: Source
  readonly candidates: Candidates
  readonly holder: Holder
}

function compareOffers(a: Offer, b: Offer): number {
  return (
    Number(b.holder.isEvicted) - Number(a.holder.isEvicted) ||
    a.source.grounds - b.source.grounds ||
    compareHolders(a.holder, b.holder)
  )
}

function attempt(claim: Claim, sources: readonly Source[], mayBorrow: boolean, ledger: Ledger): Victim[] | undefined {
  const highestWhileBorrowing = claim.queue.highestWhileBorrowing(claim.workload.priority)
  const reasonFor = ({ source: { grounds }, holder }: Offer): PreemptionReason => {
    if (grounds === Grounds.ownQueue) return 'InClusterQueue'
    const whileBorrowing = grounds === Grounds.priority && holder.workload.priority <= highestWhileBorrowing
    return whileBorrowing ? 'InCohortReclaimWhileBorrowing' : 'InCohortReclamation'
  }
  /** Each queue's first candidate, with the first of all last. */
  const offers: Offer[] = []
  const offer = (source: Source, candidates: Candidates) => {
    if (candidates.first) insertSorted(offers, { source, candidates, holder: candidates.first }, compareOffers)
  }
  for (const source of sources) {
    const most = mayBorrow && source.grounds === Grounds.priority ? highestWhileBorrowing : Infinity
    offer(source, candidatesIn(source.queue, claim, most))
  }
  const victims: Victim[] = []
  for (let next = offers.pop(); next; next = offers.pop()) {
    const { source, candidates, holder } = next
    if (!stillBorrows(source.queue, source.common, claim)) continue
    ledger.vacate(holder)
    victims.push({ holder, queue: source.queue, reason: reasonFor(next) })
    if (isMet(claim, mayBorrow)) return thoseNeeded(victims, ledger, () => isMet(claim, mayBorrow))
    candidates.dropFirst()
    offer(source, candidates)
  }
  return undefined
}

/** The victims without fair sharing. A preemptor that does not borrow has more candidates, so both ways may be tried. */
export function classicalVictims(claim: Claim, ledger: Ledger): Victim[] {
  const { queue, short } = claim
  const borrowers = borrowersOf(claim)
  const sources = [...borrowers, { queue, common: queue, grounds: Grounds.ownQueue }]
  const isFull = short.some(({ used, quota }) => used >= quota.nominal)
  const hasNoRight = !queue.mayPreemptWhileBorrowing && borrowers.every(({ grounds }) => grounds === Grounds.priority)
  const mustBorrow = borrowers.length === 0 || (isFull && !queue.mayPreemptWhileBorrowing)
  for (const mayBorrow of mustBorrow ? [true] : [!hasNoRight, hasNoRight]) {
    const victims = ledger.trial(() => attempt(claim, sources, mayBorrow, ledger))
    if (victims) return victims
  }
  return []
}
