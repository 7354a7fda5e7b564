import { type Cache, compareText, distinct, getOrCreate, positionInDescending } from '../../../kube/collections.js'
import { describeAmount } from '../../../kube/quantity.js'
import { listSome } from '../../../kube/wording.js'
import type { QueueWait, QuotaHolder, QuotaShortage } from '../../../simulation/queues/queue-system.js'
import { type Account, addCharge, amountIn, type Charge } from './account.js'
import type { Assignment } from './assignment.js'
import { type ClusterQueue, compareWaiting, queuesIn } from './cluster-queue.js'
import type { Demand } from './demand.js'
import type { Forest } from './forest.js'
import { type Batch, firstOf, type Line } from './line.js'
import type { QuotaNode } from './node.js'
import { attemptsOf, nominate, succeeds } from './nominate.js'
import type { Preemptor } from './preemption/preemptor.js'
import type { QuotaWorkload } from './workload.js'

const MOST_NAMED_AHEAD = 5
const MOST_DETAILS = 4

type Reasons = Omit<QueueWait, 'line'>

/** The needs that no flavor meets without preemption, each flavor with what it is short of. */
function unmetNeeds({ needs }: Demand) {
  const taken: Charge[] = []
  return needs.flatMap(({ options, least }) => {
    const suitable = options.filter(({ mismatch }) => !mismatch)
    const short = suitable.map(({ accounts }) =>
      accounts
        .map((account, at) => ({ account, amount: (least[at] ?? 0) + amountIn(taken, account) }))
        .filter(({ account, amount }) => !account.fits(amount)),
    )
    const fitting = suitable[short.findIndex((charges) => charges.length === 0)]
    for (const [at, account] of (fitting ?? suitable[0])?.accounts.entries() ?? [])
      addCharge(taken, account, least[at] ?? 0)
    return fitting ? [] : [{ short, mismatches: options.flatMap(({ mismatch }) => mismatch ?? []) }]
  })
}

function isBeyondCapacity({ account, amount }: Charge): boolean {
  return amount > account.capacity
}

function describeShortage(charge: Charge): string {
  const { capacity, available, quota } = charge.account
  const show = (amount: number) => describeAmount(quota.resource, amount)
  const has = isBeyondCapacity(charge)
    ? `the queue can have ${show(capacity)} at most`
    : `has ${show(Math.max(0, available))} available`
  return `needs ${show(charge.amount)} ${quota.resource} of flavor ${quota.flavor}, and ${has}`
}

/** The lowest node whose own limit stops a charge. Only what is freed in or below it helps. */
function limitingNode(node: QuotaNode, { account, amount }: Charge): QuotaNode {
  if (!node.parent || !account.parent || account.borrowsWith(amount - account.quota.borrowingLimit)) return node
  return limitingNode(node.parent, { account: account.parent, amount: account.passedOn(amount) })
}

/** Why workloads wait. One is valid for as long as nothing changes, and works out once what many have in common. */
export class Explanations {
  readonly #forest: Forest
  readonly #preemptor: Preemptor
  readonly #reasons: Cache<Batch, Reasons> = new Map()
  /** From last to first. */
  readonly #orders: Cache<Line, QuotaWorkload[]> = new Map()
  readonly #holders: Cache<Account, QuotaHolder[]> = new Map()

  constructor(forest: Forest, preemptor: Preemptor) {
    this.#forest = forest
    this.#preemptor = preemptor
  }

  of(workload: QuotaWorkload, line: Line, batch: Batch): QueueWait {
    const { queue } = line
    const order = getOrCreate(this.#orders, line, () =>
      line.batches.flatMap(({ members }) => members.firstFew(members.size)).sort((a, b) => compareWaiting(b, a)),
    )
    const place = order.length - positionInDescending(order, workload, compareWaiting)
    const ahead = order.slice(order.length - Math.min(place - 1, MOST_NAMED_AHEAD)).map(({ title }) => title)
    const reasons = getOrCreate(this.#reasons, batch, () => this.#reasonsOf(batch))
    const isOnlyBehind = queue.isStrict && place > 1 && (reasons.shortages.length === 0 || reasons.victims.length > 0)
    const message =
      isOnlyBehind && this.#wouldSucceed(batch)
        ? `waits behind ${ahead.at(-1)}: ClusterQueue ${queue.name} is StrictFIFO, and admits its jobs only in order`
        : reasons.message
    return { ...reasons, message, line: { place, length: order.length, ahead: ahead.reverse() } }
  }

  #attempts(batch: Batch): Assignment[] {
    return attemptsOf({ workload: firstOf(batch), queue: batch.demand.queue, preemptor: this.#preemptor }, batch.demand)
  }

  #wouldSucceed(batch: Batch): boolean {
    return this.#attempts(batch).some(succeeds)
  }

  #reasonsOf(batch: Batch): Reasons {
    const { queue, uncovered } = batch.demand
    const attempts = this.#attempts(batch)
    const success = attempts.find(succeeds)
    const unmet = success?.outcome === 'fits' ? [] : unmetNeeds(batch.demand)
    const charges = unmet.flatMap(({ short }) => short.flat())
    const victims = (success?.victims ?? []).map(({ holder }) => holder.workload.title)
    const misfits = attempts.flatMap(({ misfit }) => misfit ?? [])
    const details = distinct([
      ...charges.map(describeShortage),
      ...misfits,
      ...unmet.flatMap((need) => need.mismatches),
    ])
    const isNever = unmet.some(({ short }) => short.every((ofFlavor) => ofFlavor.some(isBeyondCapacity)))
    const where = `ClusterQueue ${queue.name}`
    const say = (clause: string) =>
      `${clause}: ${details.slice(0, MOST_DETAILS).join('; ') || 'its pod sets do not fit together'}`
    let message = say(`waits for ${charges.length > 0 || misfits.length === 0 ? 'quota' : 'room'} in ${where}`)
    if (uncovered.length > 0) message = `can never be admitted by ${where}: it has no quota for ${listSome(uncovered)}`
    else if (isNever) message = say(`can never be admitted by ${where}`)
    else if (victims.length > 0) message = `waits to preempt in ${where}: ${listSome(victims)} must leave first`
    else if (success) message = this.#whyPassedOver(queue)
    return { message, shortages: charges.map((charge) => this.#shortage(queue, charge)), victims }
  }

  /** Why a workload that fits has not been admitted. */
  #whyPassedOver(queue: ClusterQueue): string {
    for (const { head, queue: other } of this.#forest.linesBeside(queue)) {
      if (!head || other === queue || !other.isStrict || other.reclaimWithinCohort === 'Any') continue
      const workload = firstOf(head)
      if (nominate({ workload, queue: other, preemptor: this.#preemptor }, head.demand).outcome === 'waits')
        return `waits for quota in ClusterQueue ${queue.name}: what is free is kept for ${workload.title}, the first in StrictFIFO ClusterQueue ${other.name}`
    }
    return `waits for its turn in ClusterQueue ${queue.name}: it has the quota, but other jobs go first`
  }

  #shortage(queue: ClusterQueue, charge: Charge): QuotaShortage {
    const { account, amount: requested } = charge
    const { flavor, resource } = account.quota
    const scope = limitingNode(queue, charge)
    const holders = getOrCreate(this.#holders, scope.account(flavor, resource), () => holdersIn(scope, account))
    return { queue: queue.name, flavor, resource, requested, available: Math.max(0, account.available), holders }
  }
}

function holdersIn(scope: QuotaNode, like: Account): QuotaHolder[] {
  const holders = queuesIn(scope).flatMap((queue) => {
    const account = queue.counterpartOf(like)
    if (!account) return []
    const isBorrowing = account.parent !== undefined && account.borrowsWith(0)
    return queue.holders.flatMap(({ workload: { title }, usage }) => {
      const amount = amountIn(usage, account)
      return amount > 0 ? [{ title, queue: queue.name, amount, isBorrowing }] : []
    })
  })
  return holders.sort(
    (a, b) => Number(b.isBorrowing) - Number(a.isBorrowing) || b.amount - a.amount || compareText(a.title, b.title),
  )
}
