import {
  type Cache,
  compareText,
  distinct,
  getOrCreate,
  groupBy,
  positionInDescending,
  sumOf,
} from '../../../kube/collections.js'
import { describeAmount } from '../../../kube/quantity.js'
import { listSome } from '../../../kube/wording.js'
import type { QueueWait, QuotaHolder, QuotaShortage } from '../../../simulation/queues/queue-system.js'
import { type Account, amountIn, type Charge } from './account.js'
import { type ClusterQueue, compareWaiting, queuesIn } from './cluster-queue.js'
import { type Diagnosis, diagnose } from './diagnosis.js'
import type { Forest } from './forest.js'
import { type Batch, firstOf, type Line } from './line.js'
import type { QuotaNode } from './node.js'
import { nominate } from './nominate.js'
import type { Preemptor } from './preemption/preemptor.js'
import type { QuotaWorkload } from './workload.js'

export const NEVER = 'can never be admitted by'

const MOST_NAMED_AHEAD = 5
const MOST_DETAILS = 4

type Reasons = Omit<QueueWait, 'line'>

function isBeyondCapacity({ account, amount }: Charge): boolean {
  return amount > account.capacity
}

function describeShortage(charge: Charge): string {
  const { capacity, available, quota } = charge.account
  const show = (amount: number) => describeAmount(quota.resource, amount)
  const has = isBeyondCapacity(charge)
    ? `can have ${show(capacity)} at most`
    : `has ${show(Math.max(0, available))} available`
  return `it needs ${show(charge.amount)} ${quota.resource} of flavor ${quota.flavor}, and the queue ${has}`
}

/** The lowest node whose own limit stops a charge. Only what is freed in or below it helps. */
function limitingNode(node: QuotaNode, { account, amount }: Charge): QuotaNode {
  if (!node.parent || !account.parent || account.borrowsWith(amount - account.quota.borrowingLimit)) return node
  return limitingNode(node.parent, { account: account.parent, amount: account.passedOn(amount) })
}

/** The shortages in the flavors that suit the pods. */
function shortagesIn({ unmet }: Diagnosis): Charge[] {
  return unmet.flat().flatMap(({ option, short }) => (option.mismatch ? [] : short))
}

/** Why a workload fails, whatever its place in line. */
function describeFailure(diagnosis: Diagnosis): string {
  const { demand, unmet, misfits } = diagnosis
  const where = `ClusterQueue ${demand.queue.name}`
  if (demand.uncovered.length > 0) return `${NEVER} ${where}: it has no quota for ${listSome(demand.uncovered)}`
  const shortages = shortagesIn(diagnosis)
  const details = distinct([
    ...shortages.map(describeShortage),
    ...misfits.map(({ message }) => message),
    ...unmet.flat().flatMap(({ option }) => option.mismatch ?? []),
  ])
  const isNever = unmet.some((lacks) =>
    lacks.every(({ option, short }) => option.mismatch || short.some(isBeyondCapacity)),
  )
  const awaited = shortages.length === 0 && misfits.length > 0 ? 'room' : 'quota'
  const clause = isNever ? `${NEVER} ${where}` : `waits for ${awaited} in ${where}`
  return `${clause}: ${details.slice(0, MOST_DETAILS).join('; ') || 'its pod sets do not fit together'}`
}

/** Why workloads wait. One is valid for as long as nothing changes, and works out once what many have in common. */
export class Explanations {
  readonly #forest: Forest
  readonly #preemptor: Preemptor
  readonly #diagnoses: Cache<Batch, Diagnosis> = new Map()
  readonly #reasons: Cache<Batch, Reasons> = new Map()
  /** From last to first. */
  readonly #orders: Cache<Line, QuotaWorkload[]> = new Map()
  readonly #holders: Cache<Account, QuotaHolder[]> = new Map()

  constructor(forest: Forest, preemptor: Preemptor) {
    this.#forest = forest
    this.#preemptor = preemptor
  }

  diagnosisOf(batch: Batch): Diagnosis {
    return getOrCreate(this.#diagnoses, batch, () => diagnose(firstOf(batch), batch.demand, this.#preemptor))
  }

  waitOf(workload: QuotaWorkload, line: Line, batch: Batch): QueueWait {
    const { queue } = line
    const order = getOrCreate(this.#orders, line, () =>
      line.batches.flatMap(({ members }) => members.firstFew(members.size)).sort((a, b) => compareWaiting(b, a)),
    )
    const place = order.length - positionInDescending(order, workload, compareWaiting)
    const first = order.slice(order.length - Math.min(place - 1, MOST_NAMED_AHEAD)).reverse()
    const ahead = distinct(first.map(({ title }) => title))
    const reasons = getOrCreate(this.#reasons, batch, () => this.#reasonsOf(this.diagnosisOf(batch)))
    const message =
      queue.isStrict && place > 1 && this.diagnosisOf(batch).success
        ? `waits behind ${ahead[0]}: ClusterQueue ${queue.name} is StrictFIFO, and admits its jobs only in order`
        : reasons.message
    return { ...reasons, message, line: { place, length: order.length, ahead } }
  }

  #reasonsOf(diagnosis: Diagnosis): Reasons {
    const { success, demand } = diagnosis
    const { queue } = demand
    const victims = distinct((success?.victims ?? []).map(({ holder }) => holder.workload.title))
    const shortages = shortagesIn(diagnosis).map((charge) => this.#shortage(queue, charge))
    if (!success) return { message: describeFailure(diagnosis), shortages, victims }
    const preempting = `waits to preempt in ClusterQueue ${queue.name}: ${listSome(victims)} must leave first`
    return { message: victims.length > 0 ? preempting : this.#whyPassedOver(queue), shortages, victims }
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
    // Each pod of a Deployment is a workload of its own, under its owner's title.
    return [...groupBy(queue.holders, ({ workload }) => workload.title)].flatMap(([title, parts]) => {
      const amount = sumOf(parts, ({ usage }) => amountIn(usage, account))
      return amount > 0 ? [{ title, queue: queue.name, amount, isBorrowing }] : []
    })
  })
  return holders.sort(
    (a, b) => Number(b.isBorrowing) - Number(a.isBorrowing) || b.amount - a.amount || compareText(a.title, b.title),
  )
}
