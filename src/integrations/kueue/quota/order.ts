import { groupBy } from '../../../kube/collections.js'
import type { Assignment } from './assignment.js'
import { type ClusterQueue, compareWaiting } from './cluster-queue.js'
import type { QuotaNode } from './node.js'
import { chargedTo, compareShares, type Share, shareOf } from './shares.js'
import { insertSorted } from './sorted.js'
import type { QuotaWorkload } from './workload.js'

/** The head of a queue, with what it would get. */
export interface Nominee {
  readonly workload: QuotaWorkload
  readonly queue: ClusterQueue
  readonly assignment: Assignment
}

export function classicalOrder<N extends Nominee>(nominees: readonly N[]): N[] {
  return [...nominees].sort(
    (a, b) => a.assignment.borrowing - b.assignment.borrowing || compareWaiting(a.workload, b.workload),
  )
}

/** The nominee that one child of a cohort puts forward, and how the child would stand with it admitted. */
interface Contender<N> {
  readonly nominee: N
  readonly borrows: boolean
  readonly share: Share
  readonly child: QuotaNode
  readonly rest: Iterator<N, void>
}

function standingOf({ queue, assignment }: Nominee, child: QuotaNode) {
  const requested = assignment.usage.filter(({ amount }) => amount > 0)
  const usage = chargedTo(child, queue, requested)
  const share = shareOf(child, usage)
  return { share, borrows: share.isBorrowing && usage.some(({ account, amount }) => account.borrowsWith(amount)) }
}

function compareContenders(a: Contender<Nominee>, b: Contender<Nominee>): number {
  return (
    Number(a.borrows) - Number(b.borrows) ||
    compareShares(a.share, b.share) ||
    compareWaiting(a.nominee.workload, b.nominee.workload)
  )
}

/** The child of `cohort` that holds the queue. The roots are the children of no cohort. */
function branchTo(queue: QuotaNode, cohort: QuotaNode | undefined): QuotaNode {
  return queue.parent === cohort || !queue.parent ? queue : branchTo(queue.parent, cohort)
}

/**
 * The order under fair sharing: at each level, the child with the lowest share wins. Serving a nominee changes only the
 * shares on the way to its queue, so only those are worked out again, when the next one is asked for.
 */
export function* fairOrder<N extends Nominee>(nominees: readonly N[], cohort?: QuotaNode): Generator<N, void> {
  const contenders: Contender<N>[] = []
  const enter = (child: QuotaNode, rest: Iterator<N, void>) => {
    const { value: nominee } = rest.next()
    if (!nominee) return
    const { share, borrows } = standingOf(nominee, child)
    insertSorted(contenders, { nominee, share, borrows, child, rest }, compareContenders)
  }
  for (const [child, below] of groupBy(nominees, ({ queue }) => branchTo(queue, cohort))) {
    enter(child, below.length === 1 ? below.values() : fairOrder(below, child))
  }
  for (let next = contenders.pop(); next; next = contenders.pop()) {
    yield next.nominee
    enter(next.child, next.rest)
  }
}
