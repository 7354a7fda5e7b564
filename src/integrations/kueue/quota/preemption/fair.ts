import { type Account, amountIn, type Usage } from '../account.js'
import { ClusterQueue, compareHolders, type Holder } from '../cluster-queue.js'
import type { Ledger } from '../ledger.js'
import type { QuotaNode } from '../node.js'
import { chargedTo, compareShares, type Share, shareOf } from '../shares.js'
import { insertSorted } from '../sorted.js'
import type { PreemptionReason } from '../workload.js'
import { type Candidates, type Claim, candidatesIn, isMet, thoseNeeded, type Victim } from './claim.js'

const FINAL_SHARE = 'LessThanOrEqualToFinalShare'
const INITIAL_SHARE = 'LessThanInitialShare'

/** The next queue to take a victim from, as one child of a cohort offers it. */
interface Offer {
  readonly node: QuotaNode
  readonly share: Share
  readonly rest: Iterator<Candidates, void>
  readonly candidates: Candidates
}

/** The highest share first. Of equals, a cohort goes before a queue, and another queue before the preemptor's. */
function compareOffers(a: Offer, b: Offer, own: ClusterQueue): number {
  const [first, second] = [a.candidates.first as Holder, b.candidates.first as Holder]
  return (
    compareShares(b.share, a.share) ||
    Number(a.node instanceof ClusterQueue) - Number(b.node instanceof ClusterQueue) ||
    Number(second.isEvicted) - Number(first.isEvicted) ||
    Number(a.node === own) - Number(b.node === own) ||
    compareHolders(first, second)
  )
}

/**
 * Yields the queue to take from, again and again while it has candidates: at each level the one with the highest share,
 * if that borrows. Taking changes only the shares on the way to that queue, so only those are worked out again.
 */
function* byShare(
  node: QuotaNode,
  own: ClusterQueue,
  candidatesOf: (queue: ClusterQueue) => Candidates | undefined,
): Generator<Candidates, void> {
  if (node instanceof ClusterQueue) {
    const candidates = candidatesOf(node)
    while (candidates?.first) yield candidates
    return
  }
  const offers: Offer[] = []
  const compare = (a: Offer, b: Offer) => compareOffers(a, b, own)
  const offer = (child: QuotaNode, started?: Offer['rest']) => {
    const share = shareOf(child)
    if (!share.isBorrowing && !child.contains(own)) return
    const rest = started ?? byShare(child, own, candidatesOf)
    const { value: candidates } = rest.next()
    if (candidates) insertSorted(offers, { node: child, share, rest, candidates }, compare)
  }
  for (const child of node.children) offer(child)
  for (let next = offers.pop(); next; next = offers.pop()) {
    yield next.candidates
    offer(next.node, next.rest)
  }
}

/** The node on the way up from `node` whose share is compared with the other's side: a child of their common cohort. */
function sideOf(node: QuotaNode, other: QuotaNode): QuotaNode {
  return !node.parent || node.parent.contains(other) ? node : sideOf(node.parent, other)
}

function shareWithout(usage: Usage, queue: QuotaNode, side: QuotaNode): Share {
  const change = usage.map(({ account, amount }) => ({ account, amount: -amount }))
  return shareOf(side, chargedTo(side, queue, change))
}

function usesAllOf({ usage }: Holder, other: Holder): boolean {
  return other.usage.every(({ account, amount }) => amountIn(usage, account) >= amount)
}

/** The preemptor's usage is charged throughout, since every share must include it. */
function search(claim: Claim, strategies: readonly string[], ledger: Ledger): Victim[] {
  const { queue: own, usage, short } = claim
  const victims: Victim[] = []
  const isMetNow = () => {
    ledger.giveBack(usage)
    const result = isMet(claim, true)
    ledger.take(usage)
    return result
  }
  const take = (candidates: Candidates, reason: PreemptionReason) => {
    const holder = candidates.first as Holder
    candidates.dropFirst()
    ledger.vacate(holder)
    victims.push({ holder, queue: candidates.queue, reason })
    return isMetNow()
  }
  const ownShare = (queue: ClusterQueue) => shareOf(sideOf(own, queue))
  const isBelowInitial = (queue: ClusterQueue) => compareShares(ownShare(queue), shareOf(sideOf(queue, own))) < 0

  /** The first candidate of each queue that the first strategy has passed over. The second takes no more than that. */
  const passedOver = new Map<ClusterQueue, Candidates>()
  const skipUnfair = (candidates: Candidates) => {
    const { queue } = candidates
    const [share, side] = [ownShare(queue), sideOf(queue, own)]
    const byFinal = strategies[0] === FINAL_SHARE
    const isFairWithout = (freed: Usage) => compareShares(share, shareWithout(freed, queue, side)) <= 0
    const leastOf = ({ quota }: Account) => [{ account: queue.account(quota.flavor, quota.resource), amount: 1 }]
    const mayPass = byFinal ? short.some((account) => isFairWithout(leastOf(account))) : isBelowInitial(queue)
    let tooLarge: Holder | undefined
    for (let holder = candidates.first; holder; holder = candidates.first) {
      // If one takes too much from its queue, so does any that is no smaller.
      if (!tooLarge || !usesAllOf(holder, tooLarge)) {
        if (mayPass && (!byFinal || isFairWithout(holder.usage))) return
        tooLarge = holder
      }
      if (!passedOver.has(queue)) passedOver.set(queue, only(queue, holder))
      if (mayPass) candidates.dropFirst()
      else candidates.first = undefined
    }
  }

  ledger.take(usage)
  const isWithinNominal = !own.borrowsAnyOf(short)
  const candidatesOf = (queue: ClusterQueue) =>
    queue === own || queue.borrowsAnyOf(short) ? candidatesIn(queue, claim) : undefined
  for (const candidates of byShare(own.reclaimWithinCohort === 'Never' ? own : own.root, own, candidatesOf)) {
    const isOwn = candidates.queue === own
    if (!isOwn && !isWithinNominal) skipUnfair(candidates)
    const reason = isOwn ? 'InClusterQueue' : isWithinNominal ? 'InCohortReclamation' : 'InCohortFairSharing'
    if (candidates.first && take(candidates, reason)) return thoseNeeded(victims, ledger, isMetNow)
  }
  if (strategies.length < 2 || passedOver.size === 0) return []
  for (const candidates of byShare(own.root, own, (queue) => passedOver.get(queue))) {
    if (!isBelowInitial(candidates.queue)) candidates.dropFirst()
    else if (take(candidates, 'InCohortFairSharing')) return thoseNeeded(victims, ledger, isMetNow)
  }
  return []
}

function only(queue: ClusterQueue, holder: Holder): Candidates {
  return {
    queue,
    first: holder,
    dropFirst() {
      this.first = undefined
    },
  }
}

/** The victims under fair sharing, by the configured `preemptionStrategies`. */
export function fairVictims(claim: Claim, ledger: Ledger, strategies: readonly string[] = []): Victim[] {
  return ledger.trial(() => search(claim, strategies.length > 0 ? strategies : [FINAL_SHARE, INITIAL_SHARE], ledger))
}
